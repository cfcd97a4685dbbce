#include "mom/copy.h"

#include "lib/base/descriptors.h"
#include "live/removal.h"
#include "mom/files.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#define COPY_MARK "user.pbsgrid.copy"
#define IN_THE_WAY "another file has that name, and staging overwrites none"

static int refuse(const char *from, const char *to, const char *cause, struct error *err)
{
    return error_set(err, ERR_SYSTEM, "Unable to copy file %s to %s: %s", from, to, cause);
}

/* NULL if it cannot be read. */
static char *digest(int fd)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    guchar block[1 << 16];
    ssize_t got;

    for (off_t at = 0; (got = pread(fd, block, sizeof block, at)) > 0; at += got)
        g_checksum_update(sum, block, got);
    return got == 0 ? g_strdup(g_checksum_get_string(sum)) : NULL;
}

/* Returns the cause of a failure, or NULL. */
static const char *fill(int source, int target, const struct stat *status)
{
    if (!copy_to_end(source, target) || fchmod(target, status->st_mode & ACCESSPERMS) < 0 ||
        futimens(target, (struct timespec[]){ status->st_atim, status->st_mtim }) < 0)
        return g_strerror(errno);

    g_autofree char *expected = digest(source);
    g_autofree char *found = expected ? digest(target) : NULL;
    if (!found)
        return g_strerror(errno);
    return strcmp(expected, found) == 0 ? NULL : "the copy's SHA-256 is not the original's";
}

static bool has_content(const char *path, int source, const struct stat *status)
{
    struct stat present;

    if (lstat(path, &present) < 0 || !S_ISREG(present.st_mode) ||
        present.st_size != status->st_size)
        return false;

    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;

    g_autofree char *found = digest(fd);
    g_autofree char *expected = digest(source);
    close(fd);
    return found && g_strcmp0(found, expected) == 0;
}

bool has_same_content(const char *path, const char *other)
{
    const int fd = open(other, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    struct stat status;
    const bool same = fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
                      has_content(path, fd, &status);

    if (fd >= 0)
        close(fd);
    return same;
}

bool displace(const char *path, GString *notes)
{
    for (;;) {
        g_autofree char *name = free_name(path);

        if (rename_to_new(path, name)) {
            g_string_append_printf(notes, "PBS: the earlier %s is now %s\n", path, name);
            return true;
        }
        if (errno != EEXIST)
            return errno == ENOENT;
    }
}

/* After a failure to make path. Returns NULL if that can be tried again, or else the cause. */
static const char *make_way(const char *path, struct copying how)
{
    if (errno == EEXIST && !how.displaced)
        return IN_THE_WAY;
    return errno == EEXIST && displace(path, how.displaced) ? NULL : g_strerror(errno);
}

static const char *create(int source, const char *path, const struct stat *status,
                          struct copying how)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *draft = g_build_filename(folder, STAGING_PREFIX "XXXXXX", NULL);
    const int target = mkostemp(draft, O_CLOEXEC);

    if (target < 0)
        return g_strerror(errno);

    const char *cause = fill(source, target, status);
    if (close(target) < 0)
        cause = g_strerror(errno);
    if (!cause && has_content(path, source, status))
        cause = rename(draft, path) < 0 ? g_strerror(errno) : NULL;
    else
        while (!cause && !rename_to_new(draft, path))
            cause = make_way(path, how);
    if (cause)
        unlink(draft);
    else
        ledger_note(how.ledger, path);
    return cause;
}

static int copy_file(const char *from, const char *to, const struct stat *status,
                     struct copying how, struct error *err)
{
    g_autofree char *resolved = realpath(to, NULL); /* a link is followed, and stays */
    const char *path = resolved ? resolved : to;
    const char *cause = NULL;
    struct stat present;

    if (!S_ISREG(status->st_mode) || (stat(to, &present) == 0 && !S_ISREG(present.st_mode)))
        return refuse(from, to, "one of them is not a regular file", err);

    const int source = open(from, O_RDONLY | O_CLOEXEC);
    if (source < 0)
        return refuse(from, to, g_strerror(errno), err);
    if (how.consumes && rename_to_new(from, path))
        ledger_note(how.ledger, path);
    else if (how.displaced || !file_exists(path))
        cause = create(source, path, status, how);
    else if (!has_content(path, source, status))
        cause = IN_THE_WAY;
    close(source);
    snapshot_add(how.inputs, path, ORIGIN_INPUT);
    return cause ? refuse(from, to, cause, err) : 0;
}

static int copy_link(const char *from, const char *to, struct copying how, struct error *err)
{
    g_autofree char *present = g_file_read_link(to, NULL);
    g_autofree char *target = g_file_read_link(from, NULL);
    const char *cause = target ? NULL : "the link cannot be read";

    if (target && g_strcmp0(target, present) == 0)
        return 0;
    while (!cause && symlink(target, to) < 0)
        cause = make_way(to, how);
    if (cause)
        return refuse(from, to, cause, err);
    ledger_note(how.ledger, to);
    return 0;
}

/* One that is there is filled, and keeps its mode. */
static const char *make_folder(const char *path, const struct stat *status, struct copying how)
{
    while (mkdir(path, S_IRWXU) < 0) {
        struct stat present;

        if (errno == EEXIST && stat(path, &present) == 0 && S_ISDIR(present.st_mode))
            return NULL;

        const char *cause = make_way(path, how);
        if (cause)
            return cause;
    }
    chmod(path, (status->st_mode & ACCESSPERMS) | S_IRWXU);
    ledger_note(how.ledger, path);
    return NULL;
}

/* root is the top of the copy, which may lie inside the original. */
static int copy_tree(const char *from, const char *to, const char *root, struct copying how,
                     struct error *err)
{
    struct stat status;

    if (stat(from, &status) < 0)
        return refuse(from, to, g_strerror(errno), err);
    if (!S_ISDIR(status.st_mode))
        return copy_file(from, to, &status, how, err);

    g_autoptr(GDir) folder = g_dir_open(from, 0, NULL);
    const char *cause = folder ? make_folder(to, &status, how) : g_strerror(errno);
    if (cause)
        return refuse(from, to, cause, err);
    for (const char *name; (name = g_dir_read_name(folder));) {
        g_autofree char *source = g_build_filename(from, name, NULL);
        g_autofree char *target = g_build_filename(to, name, NULL);

        if (g_str_has_prefix(name, STAGING_PREFIX) ||
            (how.earlier && snapshot_is_earlier(how.earlier, source)))
            continue;
        if (g_file_test(source, G_FILE_TEST_IS_SYMLINK)
                ? copy_link(source, target, how, err) < 0
                : !is_same_file(source, root) && copy_tree(source, target, root, how, err) < 0)
            return -1;
    }
    return 0;
}

int copy_checked(const char *from, const char *to, struct copying how, struct error *err)
{
    if (is_same_file(from, to)) {
        snapshot_add(how.inputs, to, ORIGIN_INPUT);
        return 0;
    }

    const bool is_new = !file_exists(to);
    const int result = copy_tree(from, to, to, how, err);
    if (is_new && is_real_folder(to))
        mark_copied_folder(to);
    return result;
}

void mark_copied_folder(const char *path)
{
    setxattr(path, COPY_MARK, "", 0, 0);
}

bool is_copied_folder(const char *path)
{
    return getxattr(path, COPY_MARK, NULL, 0) >= 0;
}

int move_checked(const char *from, const char *to, struct error *err)
{
    const struct copying plainly = { 0 };

    if (rename_to_new(from, to))
        return 0;
    if (errno != EXDEV)
        return refuse(from, to, g_strerror(errno), err);
    if (file_exists(to))
        return refuse(from, to, IN_THE_WAY, err);

    const int result = g_file_test(from, G_FILE_TEST_IS_SYMLINK)
                           ? copy_link(from, to, plainly, err)
                           : copy_tree(from, to, to, plainly, err);
    if (result == 0)
        remove_tree(from, NULL, NULL);
    else if (is_real_folder(to))
        remove_tree(to, NULL, NULL); /* a part of it may be what fills that disk */
    return result;
}
