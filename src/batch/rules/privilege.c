#include "batch/rules/privilege.h"

#include "batch/rules/account.h"
#include "lib/base/pbs_error.h"
#include "lib/base/units.h"
#include "lib/script/job_values.h"

#include <string.h>
#include <unistd.h>

/* These say when and where a job runs. Any other, and so any new one, is for its owner. */
#define SCHEDULING_ATTRIBUTES \
    RESOURCE_LIST " Account_Name Checkpoint checkpoint_interval checkpoint_size comment depend " \
                  "description Execution_Time fault_tolerant file_sizes Hold_Types " \
                  "node_exclusive Priority project Rerunable sched_hint user_kill_delay x"

#define PROGRAM_RESOURCES "prologue epilogue"
#define PROGRAM_SETTINGS "sendmail_path mail_from default_qsub_arguments"

static bool is_among(const char *words, const char *name)
{
    g_autofree char *plain = name ? g_strstrip(g_ascii_strdown(name, -1)) : NULL;

    return plain && word_listed(words, plain);
}

/* A partner may run what this system only simulates, and the output then comes back. Another server
 * may speak for a user called root, but never with a rank. */
static bool is_unbound(const struct batch *batch, const struct caller *caller)
{
    return (!batch->terms.execute && batch->config->partners->len == 0) ||
           (caller->rank == RANK_MANAGER && uid_owns_system(caller->uid));
}

int privilege_to_submit(const struct batch *batch, const struct caller *caller, struct error *err)
{
    g_auto(account_t) account = { 0 };

    if (!batch->terms.execute || caller->uid == geteuid())
        return 0;
    /* Root too, whose script would run as someone else. */
    if (geteuid() != 0)
        return error_set_pbs(err, PBSE_BADUSER,
                             "a system with --execute takes jobs from its owner alone, unless "
                             "root has started it");
    /* A mom goes by the name. */
    if (account_find(&account, caller->name, NULL, NULL) < 0 || account.uid != caller->uid)
        return error_set_pbs(err, PBSE_BADUSER, "the name %.64s is another account's too",
                             caller->name);
    return 0;
}

int privilege_to_alter(const struct batch *batch, const struct caller *caller, const char *user,
                       const char *name, const char *resource, struct error *err)
{
    if (is_unbound(batch, caller) || strcmp(caller->name, user) == 0 ||
        (word_listed(SCHEDULING_ATTRIBUTES, name) && !is_among(PROGRAM_RESOURCES, resource)))
        return 0;
    return error_set_pbs(err, PBSE_PERM, "only the job's owner and root may change %s%s%.64s", name,
                         resource ? "." : "", resource ? resource : "");
}

bool privilege_of_any_group(const struct batch *batch, const struct caller *caller,
                            const char *user)
{
    if (!batch->terms.execute)
        return caller->rank == RANK_MANAGER;
    return is_unbound(batch, caller) && strcmp(caller->name, user) == 0;
}

int privilege_to_set(const struct batch *batch, const struct caller *caller,
                     const struct attribute_list *changes, struct error *err)
{
    for (size_t i = 0; !is_unbound(batch, caller) && i < changes->count; i++) {
        const struct attribute *item = &changes->items[i];
        const bool by_name = is_among(PROGRAM_SETTINGS, item->name);

        if (by_name || is_among(PROGRAM_RESOURCES, item->resource))
            return error_set_pbs(err, PBSE_PERM,
                                 "only root may set %.64s, for it decides what other users run",
                                 by_name ? item->name : item->resource);
    }
    return 0;
}
