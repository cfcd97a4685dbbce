#include "mom/copy.h"

#include "lib/base/descriptors.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int refuse(const char *from, const char *to, const char *cause, struct error *err)
{
    return error_set(err, ERR_SYSTEM, "Unable to copy file %s to %s: %s", from, to, cause);
}

bool is_same_file(const char *first, const char *second)
{
    struct stat a;
    struct stat b;

    return stat(first, &a) == 0 && stat(second, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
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

static const char *replace(int source, const char *to, const struct stat *status)
{
    g_autofree char *resolved = realpath(to, NULL); /* a link is followed, and stays */
    const char *path = resolved ? resolved : to;
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *draft = g_build_filename(folder, ".pbsgrid-XXXXXX", NULL);
    const int target = mkostemp(draft, O_CLOEXEC);

    if (target < 0)
        return g_strerror(errno);

    const char *cause = fill(source, target, status);
    if (close(target) < 0 || (!cause && rename(draft, path) < 0))
        cause = g_strerror(errno);
    if (cause)
        unlink(draft);
    return cause;
}

static int copy_file(const char *from, const char *to, const struct stat *status, struct error *err)
{
    struct stat present;

    if (!S_ISREG(status->st_mode) || (stat(to, &present) == 0 && !S_ISREG(present.st_mode)))
        return refuse(from, to, "one of them is not a regular file", err);

    const int source = open(from, O_RDONLY | O_CLOEXEC);
    if (source < 0)
        return refuse(from, to, g_strerror(errno), err);

    const char *cause = replace(source, to, status);
    close(source);
    return cause ? refuse(from, to, cause, err) : 0;
}

static int copy_link(const char *from, const char *to, struct error *err)
{
    g_autofree char *target = g_file_read_link(from, NULL);

    unlink(to);
    return target && symlink(target, to) == 0 ? 0 : refuse(from, to, g_strerror(errno), err);
}

/* root is the top of the copy, which may lie inside the original. */
static int copy_tree(const char *from, const char *to, const char *root, struct error *err)
{
    struct stat status;

    if (stat(from, &status) < 0)
        return refuse(from, to, g_strerror(errno), err);
    if (!S_ISDIR(status.st_mode))
        return copy_file(from, to, &status, err);

    g_autoptr(GDir) folder = g_dir_open(from, 0, NULL);
    if (!folder || (mkdir(to, S_IRWXU) < 0 && errno != EEXIST))
        return refuse(from, to, g_strerror(errno), err);
    for (const char *name; (name = g_dir_read_name(folder));) {
        g_autofree char *source = g_build_filename(from, name, NULL);
        g_autofree char *target = g_build_filename(to, name, NULL);

        if (g_file_test(source, G_FILE_TEST_IS_SYMLINK)
                ? copy_link(source, target, err) < 0
                : !is_same_file(source, root) && copy_tree(source, target, root, err) < 0)
            return -1;
    }
    chmod(to, (status.st_mode & ACCESSPERMS) | S_IRWXU);
    return 0;
}

int copy_checked(const char *from, const char *to, struct error *err)
{
    return is_same_file(from, to) ? 0 : copy_tree(from, to, to, err);
}
