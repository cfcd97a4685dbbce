#include "grid/policy/accounts.h"

void policy_ledger_open(struct policy_ledger *ledger, const struct run_queue *queue)
{
    *ledger = (struct policy_ledger){ .queue = queue,
                                      .accounts = g_ptr_array_new_with_free_func(g_free),
                                      .counted_at = NEVER,
                                      .changes = 1,
                                      .last_poll = NONE,
                                      .due = NEVER,
                                      .level = LEVEL_HARD };
    for (int32_t kind = 0; kind < CREDENTIAL_KINDS; kind++)
        ledger->by_name[kind] = g_hash_table_new(NULL, NULL);
}

void policy_ledger_close(struct policy_ledger *ledger)
{
    for (int32_t kind = 0; kind < CREDENTIAL_KINDS; kind++)
        g_hash_table_destroy(ledger->by_name[kind]);
    g_ptr_array_unref(ledger->accounts);
    LIST_FREE(ledger->running);
}

struct account *policy_ledger_account(const struct steward *steward, struct policy_ledger *ledger,
                                      enum credential_kind kind, const char *name)
{
    struct account *account = g_hash_table_lookup(ledger->by_name[kind], name);

    if (account)
        return account;
    account = g_new0(struct account, 1);
    /* Jobs that lack a group, say, have nothing in common. */
    account->policy = name ? site_policy_resolve(steward->policy, kind, name)
                           : (struct credential_policy){ .kind = kind };
    /* Maui gives them the default priority all the same. */
    if (!name && kind == CREDENTIAL_ACCOUNT)
        account->policy.priority = site_policy_resolve(steward->policy, kind, NULL).priority;
    for (int32_t limit = 0; limit < MOST_KINDS; limit++)
        account->limited |= account->policy.most[limit][LEVEL_HARD] > 0;
    g_hash_table_insert(ledger->by_name[kind], (gpointer)name, account);
    g_ptr_array_add(ledger->accounts, account);
    return account;
}

static void take_credentials(const struct steward *steward, const struct job *job)
{
    struct policy_standing *standing = job->standing;

    standing->credentials[CREDENTIAL_USER] = job->user;
    standing->credentials[CREDENTIAL_GROUP] = job->group;
    standing->credentials[CREDENTIAL_QUEUE] = standing->terms.queue = job->queue;
    standing->credentials[CREDENTIAL_ACCOUNT] = standing->asked_account = job->account;
    standing->credentials[CREDENTIAL_QOS] = standing->asked_qos = job->qos;
    credential_defaults_apply(steward->credential_defaults, standing->credentials);
    for (int32_t kind = CREDENTIAL_ACCOUNT; kind <= CREDENTIAL_QOS; kind++)
        if (standing->credentials[kind])
            standing->credentials[kind] =
                g_string_chunk_insert_const(steward->strings, standing->credentials[kind]);
    standing->ledger = NULL;
    standing->surveyed = false;
    if (steward->reservations)
        reservations_name(steward->reservations, standing->credentials, standing->named);
}

void standing_create(const struct grid *grid, struct job *job)
{
    const struct steward *steward = grid->steward;

    if (!steward)
        return;
    job->standing = g_malloc0(sizeof *job->standing +
                              (gsize)steward->policy->reservations.count * sizeof(bool));
    job->standing->since = job->submit;
    job->standing->terms = (struct fit_terms){
        .reservations = steward->reservations,
        .applicant = { job->standing->named, KNOWN_ALL, NEVER },
        .hours = steward->policy->hours.count ? steward->policy : NULL,
    };
    take_credentials(steward, job);
}

struct policy_standing *standing_of(const struct steward *steward, const struct job *job)
{
    const char *const *known = job->standing->credentials;

    if (known[CREDENTIAL_USER] != job->user || known[CREDENTIAL_GROUP] != job->group ||
        known[CREDENTIAL_QUEUE] != job->queue || job->standing->asked_account != job->account ||
        job->standing->asked_qos != job->qos)
        take_credentials(steward, job);
    job->standing->terms.applicant.during = job->need->during;
    return job->standing;
}

struct policy_standing *standing_at(const struct steward *steward, struct policy_ledger *ledger,
                                    const struct job *job)
{
    struct policy_standing *standing = standing_of(steward, job);

    for (enum credential_kind kind = 0; standing->ledger != ledger && kind < CREDENTIAL_KINDS;
         kind++)
        standing->accounts[kind] =
            policy_ledger_account(steward, ledger, kind, standing->credentials[kind]);
    standing->ledger = ledger;
    return standing;
}
