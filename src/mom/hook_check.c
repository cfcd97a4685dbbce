#include "mom/hook_check.h"

#include "lib/wire/trust.h"

#include <errno.h>
#include <glib.h>
#include <grp.h>
#include <pwd.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Many systems give each user a group of the same name, and a umask that lets it write. */
static bool is_own_group(gid_t id)
{
    const struct passwd *account = getpwuid(geteuid());
    const struct group *group = account && account->pw_gid == id ? getgrgid(id) : NULL;

    if (!group || strcmp(group->gr_name, account->pw_name) != 0)
        return false;
    for (char **member = group->gr_mem; *member; member++)
        if (strcmp(*member, account->pw_name) != 0)
            return false;
    return true;
}

/* excuse is the bit of its mode, if any, that makes writing by others harmless. */
static int check_one(const char *path, mode_t excuse, struct error *err)
{
    struct stat status;

    if (lstat(path, &status) < 0)
        return error_set(err, ERR_SYSTEM, "cannot examine %s: %s", path, g_strerror(errno));
    if (!trust_user(status.st_uid, path, TRUST_TO_SERVE))
        return error_set(err, ERR_STATE, "%s belongs to another user", path);
    if (!S_ISLNK(status.st_mode) && !(status.st_mode & excuse) &&
        (status.st_mode & S_IWOTH || (status.st_mode & S_IWGRP && !is_own_group(status.st_gid))))
        return error_set(err, ERR_STATE, "other users can write %s", path);
    return 0;
}

static int check_with_folder(const char *path, struct error *err)
{
    g_autofree char *named = g_path_get_dirname(path);
    g_autofree char *folder = realpath(named, NULL);

    return check_one(path, 0, err) < 0 ? -1 : check_one(folder ? folder : named, S_ISVTX, err);
}

int hook_check(const char *path, struct error *err)
{
    g_autofree char *resolved = realpath(path, NULL);
    struct stat status;

    if (check_with_folder(path, err) < 0 || (resolved && check_with_folder(resolved, err) < 0))
        return -1;
    /* By its mode, for on a noexec disk access() refuses every file. */
    if (stat(path, &status) < 0 || !S_ISREG(status.st_mode) || !(status.st_mode & S_IXUSR))
        return error_set(err, ERR_STATE, "%s is not an executable file", path);
    return 0;
}
