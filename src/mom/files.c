#include "mom/files.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool file_exists(const char *path)
{
    struct stat status;

    return lstat(path, &status) == 0;
}

bool is_real_folder(const char *path)
{
    struct stat status;

    return lstat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool is_same_file(const char *first, const char *second)
{
    struct stat a;
    struct stat b;

    return stat(first, &a) == 0 && stat(second, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

bool is_within(const char *path, const char *folder)
{
    return g_str_has_prefix(path, folder) && strchr("/", path[strlen(folder)]);
}

char *settled_path(const char *path)
{
    g_autofree char *named = g_path_get_dirname(path);
    g_autofree char *folder = realpath(named, NULL);
    g_autofree char *name = g_path_get_basename(path);

    return folder ? g_canonicalize_filename(name, folder) : g_canonicalize_filename(path, "/");
}

char *free_name(const char *path)
{
    char *name = g_strdup(path);

    for (unsigned number = 1; file_exists(name); number++) {
        g_free(name);
        name = g_strdup_printf("%s.~%u~", path, number);
    }
    return name;
}

bool rename_to_new(const char *from, const char *to)
{
    if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0)
        return true;
    /* NFS does not know the flag. */
    if (errno != EINVAL)
        return false;
    if (!file_exists(to))
        return rename(from, to) == 0;
    errno = EEXIST;
    return false;
}
