#include "lib/wire/trust.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool trust_user(uid_t uid, const char *folder, enum trust purpose)
{
    const uid_t self = geteuid();
    struct stat status;

    if (uid == self || uid == 0)
        return true;
    return (purpose == TRUST_TO_READ || (purpose == TRUST_TO_USE && self == 0)) &&
           stat(folder, &status) == 0 && status.st_uid == uid;
}

static int trust_entry(const char *path, const char *folder, enum trust purpose, struct error *err)
{
    struct stat status;

    if (lstat(path, &status) < 0)
        return 0;
    if (S_ISLNK(status.st_mode) && trust_user(status.st_uid, folder, purpose) &&
        stat(path, &status) < 0)
        return 0;
    if (trust_user(status.st_uid, folder, purpose))
        return 1;
    error_set(err, ERR_STATE, "%s belongs to another user", path);
    errno = EACCES;
    return -1;
}

int trust_path(const char *folder, const char *name, enum trust purpose, struct error *err)
{
    char path[PATH_MAX];

    for (const char *end = name;; end++) {
        end += strcspn(end, "/");
        if (snprintf(path, sizeof path, "%s/%.*s", folder, (int)(end - name), name) >= PATH_MAX) {
            errno = ENAMETOOLONG;
            return 0;
        }

        const int trusted = trust_entry(path, folder, purpose, err);
        if (trusted <= 0 || !*end)
            return trusted;
    }
}
