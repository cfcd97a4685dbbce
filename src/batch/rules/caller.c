#include "batch/rules/caller.h"

#include "lib/base/pbs_error.h"

#include <grp.h>
#include <inttypes.h>
#include <pwd.h>
#include <unistd.h>

bool uid_owns_system(int64_t uid)
{
    return uid == 0 || uid == geteuid();
}

bool user_belongs(const char *user, const char *group)
{
    const struct passwd *account = getpwnam(user);
    const struct group *entry = getgrnam(group);

    return entry && ((account && account->pw_gid == entry->gr_gid) ||
                     g_strv_contains((const char *const *)entry->gr_mem, user));
}

struct local_hosts local_hosts(const struct batch *batch)
{
    return (struct local_hosts){ { batch->terms.name, batch->terms.short_name, "localhost",
                                   g_get_host_name(), NULL } };
}

static void name_or_number(char *out, size_t size, const char *name, uint32_t number)
{
    if (name)
        g_strlcpy(out, name, size);
    else
        g_snprintf(out, size, "%" PRIu32, number);
}

/* The look-ups would cost as much as the rest of a submission, so the last stands for a second. */
static const struct caller *named_caller(uid_t uid, gid_t gid)
{
    static struct caller last;
    static int64_t expires;
    const int64_t now = g_get_monotonic_time();

    if (now < expires && last.uid == uid && last.gid == gid)
        return &last;

    const struct passwd *account = getpwuid(uid);
    const struct group *group = getgrgid(gid);

    last = (struct caller){ .uid = uid, .gid = gid, .rank = RANK_USER };
    name_or_number(last.name, sizeof last.name, account ? account->pw_name : NULL, uid);
    name_or_number(last.group, sizeof last.group, group ? group->gr_name : NULL, gid);
    expires = now + SECOND;
    return &last;
}

int caller_identify(struct caller *caller, const struct batch *batch, uid_t uid, gid_t gid,
                    struct error *err)
{
    const struct attribute_list *server = &batch->config->server;
    const struct local_hosts hosts = local_hosts(batch);
    const struct person person = { .user = caller->name, .hosts = hosts.names };

    *caller = *named_caller(uid, gid);
    g_snprintf(caller->address, sizeof caller->address, "%s@%s", caller->name, batch->terms.name);
    if (uid_owns_system(uid) || access_allows(server, "managers", ACCESS_USER, &person))
        caller->rank = RANK_MANAGER;
    else if (access_allows(server, "operators", ACCESS_USER, &person))
        caller->rank = RANK_OPERATOR;
    else if (list_flag(server, "acl_user_enable") &&
             !access_allows(server, "acl_users", ACCESS_USER, &person))
        return error_set_pbs(err, PBSE_PERM, "the server's acl_users refuses %s", caller->address);
    return 0;
}

int caller_require(const struct caller *caller, enum rank rank, const char *detail,
                   struct error *err)
{
    return caller->rank >= rank ? 0 : error_set_pbs(err, PBSE_PERM, "%s", detail);
}

int caller_require_job(const struct caller *caller, const struct family *family, struct error *err)
{
    if (family->uid == caller->uid)
        return 0;
    return caller_require(caller, RANK_OPERATOR, "operation not permitted", err);
}

int caller_require_holds(const struct caller *caller, int64_t holds, struct error *err)
{
    if (holds & HOLD_SYSTEM)
        return caller_require(caller, RANK_MANAGER, "", err);
    return caller_require(caller, holds & HOLD_OTHER ? RANK_OPERATOR : RANK_USER, "", err);
}

bool caller_may_see(const struct caller *caller, const struct batch *batch,
                    const struct family *family)
{
    return caller_require_job(caller, family, NULL) == 0 ||
           list_flag(&batch->config->server, "query_other_jobs");
}
