#include "courier/settle.h"

#include "mom/copy.h"
#include "mom/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>

static int refuse(const char *path, struct error *err)
{
    return error_set(err, ERR_SYSTEM, "%s: %s", path, g_strerror(errno));
}

/* What is there then looks as new as a fresh copy would. */
static bool stands_for(const char *present, const char *arrived)
{
    g_autofree char *target = g_file_read_link(arrived, NULL);
    g_autofree char *present_target = target ? g_file_read_link(present, NULL) : NULL;
    struct stat status;

    if (target)
        return g_strcmp0(target, present_target) == 0;
    if (!has_same_content(present, arrived) || stat(arrived, &status) < 0)
        return false;
    chmod(present, status.st_mode & ACCESSPERMS);
    utimensat(AT_FDCWD, present, (struct timespec[]){ { .tv_nsec = UTIME_OMIT }, status.st_mtim },
              AT_SYMLINK_NOFOLLOW);
    return true;
}

static int merge(const char *from, const char *to, GString *displaced, bool *was_there,
                 struct error *err)
{
    if (is_real_folder(from) && is_real_folder(to)) {
        g_autoptr(GDir) folder = g_dir_open(from, 0, NULL);

        for (const char *name; folder && (name = g_dir_read_name(folder));) {
            g_autofree char *source = g_build_filename(from, name, NULL);
            g_autofree char *target = g_build_filename(to, name, NULL);

            if (merge(source, target, displaced, was_there, err) < 0)
                return -1;
        }
        return folder ? 0 : refuse(from, err);
    }
    if (stands_for(to, from)) {
        *was_there = true;
        return 0;
    }
    while (!rename_to_new(from, to)) {
        if (errno == EXDEV && !file_exists(to))
            return move_checked(from, to, err);
        if ((errno != EEXIST && errno != EXDEV) || !displace(to, displaced))
            return refuse(to, err);
    }
    return 0;
}

int settle(const char *from, const char *to, GString *displaced, bool *was_there, struct error *err)
{
    g_autofree char *source = realpath(from, NULL);
    g_autofree char *resolved = realpath(to, NULL);
    const bool is_folder = is_real_folder(from);
    struct stat present;

    if (!is_folder && stat(to, &present) == 0 && !S_ISREG(present.st_mode))
        return error_set(err, ERR_STATE, "one of them is not a regular file");
    if (merge(source ? source : from, resolved ? resolved : to, displaced, was_there, err) < 0)
        return -1;
    if (is_folder && !resolved)
        mark_copied_folder(to);
    return 0;
}
