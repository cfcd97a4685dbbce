#include "batch/rules/account.h"

#include "lib/base/units.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

bool account_is_other(const char *user)
{
    if (geteuid() != 0)
        return false;

    const struct passwd *own = getpwuid(0);
    return strcmp(user, own ? own->pw_name : "0") != 0;
}

static int find_by_number(struct account *account, const char *user, struct error *err)
{
    int64_t uid;

    if (parse_integer(user, 1, UINT32_MAX - 1, &uid, NULL) < 0 || getpwuid((uid_t)uid))
        return error_set(err, ERR_STATE, "there is no account %.64s", user);
    *account =
        (struct account){ (uid_t)uid, NO_GROUP, .home = g_strdup(""), .shell = g_strdup("") };
    return 0;
}

int account_find(struct account *account, const char *user, const char *group, struct error *err)
{
    const struct passwd *entry = getpwnam(user);

    if (!entry)
        return find_by_number(account, user, err);
    *account = (struct account){ entry->pw_uid, entry->pw_gid, .home = g_strdup(entry->pw_dir),
                                 .shell = g_strdup(entry->pw_shell) };

    gid_t *groups = NULL;
    int count = 32;

    do
        groups = g_renew(gid_t, groups, (gsize)count);
    while (getgrouplist(user, account->gid, groups, &count) < 0);
    account->groups = groups;
    account->group_count = count;

    const struct group *wanted = group ? getgrnam(group) : NULL;
    for (int i = 0; wanted && i < account->group_count; i++)
        if (account->groups[i] == wanted->gr_gid)
            account->gid = wanted->gr_gid;
    return 0;
}

void account_clear(struct account *account)
{
    g_free(account->groups);
    g_free(account->home);
    g_free(account->shell);
    *account = (struct account){ 0 };
}

int account_become(const struct account *account, struct error *err)
{
    const uid_t uid = account->uid;

    if (chdir("/") < 0 || setgroups((size_t)account->group_count, account->groups) < 0 ||
        setresgid(account->gid, account->gid, account->gid) < 0 || setresuid(uid, uid, uid) < 0 ||
        prctl(PR_SET_DUMPABLE, 0) < 0)
        return error_set(err, ERR_SYSTEM, "cannot become the user %u: %s", uid, g_strerror(errno));
    /* Secure bits that were inherited can leave a process its powers. */
    if (uid != 0 && setuid(0) == 0)
        return error_set(err, ERR_SYSTEM, "cannot give up the powers of root");
    return 0;
}

bool account_look(const struct account *account, void (*look)(void *context), void *context)
{
    const uid_t own_user = geteuid();
    const gid_t own_group = getegid();
    const int room = getgroups(0, NULL);
    g_autofree gid_t *own = g_new(gid_t, (gsize)MAX(room, 1));
    const int count = getgroups(room, own);

    if (count < 0 || setgroups((size_t)account->group_count, account->groups) < 0)
        return false;

    const bool changed = setegid(account->gid) == 0 && seteuid(account->uid) == 0;
    if (changed)
        look(context);
    if (seteuid(own_user) < 0 || setegid(own_group) < 0 || setgroups((size_t)count, own) < 0)
        g_error("cannot be root again: %s", g_strerror(errno));
    return changed;
}

bool account_act(const char *user, const char *group, void (*act)(void *context), void *context)
{
    if (!account_is_other(user)) {
        act(context);
        return true;
    }

    struct account account = { 0 };
    const bool acted =
        account_find(&account, user, group, NULL) == 0 && account_look(&account, act, context);

    account_clear(&account);
    return acted;
}

struct measurement {
    const char *path;
    int64_t size;
};

static void measure(void *context)
{
    struct measurement *file = context;
    struct stat status;

    if (stat(file->path, &status) == 0 && S_ISREG(status.st_mode))
        file->size = status.st_size;
}

int64_t account_file_size(const struct account *account, const char *path)
{
    struct measurement file = { path, -1 };

    if (*path == '/')
        account_look(account, measure, &file);
    return file.size;
}
