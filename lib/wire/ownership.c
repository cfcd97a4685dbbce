#include "lib/wire/ownership.h"

#include <errno.h>
#include <grp.h>
#include <libgen.h>
#include <limits.h>
#include <pwd.h>
#include <stdbool.h>
#include <stdio.h>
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

struct judge {
    const char *system;
    enum trust purpose;
};

/* excuse is the bit of its mode, if any, that makes writing by others harmless. */
static int check_one(const char *path, struct judge judge, mode_t excuse, struct error *err)
{
    struct stat status;

    if (lstat(path, &status) < 0)
        return error_set(err, ERR_SYSTEM, "cannot examine %s: %s", path, strerror(errno));
    if (!trust_user(status.st_uid, judge.system, judge.purpose))
        return error_set(err, ERR_STATE, "%s belongs to another user", path);
    if (!S_ISLNK(status.st_mode) && !(status.st_mode & excuse) &&
        (status.st_mode & S_IWOTH || (status.st_mode & S_IWGRP && !is_own_group(status.st_gid))))
        return error_set(err, ERR_STATE, "other users can write %s", path);
    return 0;
}

static int check_with_folder(const char *path, struct judge judge, struct error *err)
{
    char copy[PATH_MAX];
    char folder[PATH_MAX];

    snprintf(copy, sizeof copy, "%s", path);

    const char *named = dirname(copy);

    if (check_one(path, judge, 0, err) < 0)
        return -1;
    return check_one(realpath(named, folder) ? folder : named, judge, S_ISVTX, err);
}

int ownership_check(const char *path, const char *system, enum trust purpose, struct error *err)
{
    const struct judge judge = { system, purpose };
    char resolved[PATH_MAX];

    if (check_with_folder(path, judge, err) < 0)
        return -1;
    return realpath(path, resolved) ? check_with_folder(resolved, judge, err) : 0;
}

int ownership_check_program(const char *path, struct error *err)
{
    struct stat status;

    if (ownership_check(path, path, TRUST_TO_SERVE, err) < 0)
        return -1;
    /* By its mode, for on a noexec disk access() refuses every file. */
    if (stat(path, &status) < 0 || !S_ISREG(status.st_mode) || !(status.st_mode & S_IXUSR))
        return error_set(err, ERR_STATE, "%s is not an executable file", path);
    return 0;
}
