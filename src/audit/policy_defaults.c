/* The account and the QOS that a run has, where it asked for none. */
#include "audit/ledger.h"

static const char *account_of(const struct site_policy *policy, const struct audited_job *run)
{
    const char *const names[] = { run->user, run->group, NULL, NULL };
    const char *account = run->account;

    for (size_t i = 0; i < G_N_ELEMENTS(names) && !account; i++)
        if (names[i] || i >= 2)
            account =
                site_policy_resolve(policy, i % 2 ? CREDENTIAL_GROUP : CREDENTIAL_USER, names[i])
                    .default_account;
    return account;
}

static const char *default_qos(const struct site_policy *policy, const struct audited_job *run)
{
    static const enum credential_kind kinds[] = { CREDENTIAL_USER, CREDENTIAL_GROUP,
                                                  CREDENTIAL_ACCOUNT, CREDENTIAL_QUEUE };
    const char *const names[] = { run->user, run->group, run->account, run->queue };
    const char *qos = NULL;

    for (size_t i = 0; i < G_N_ELEMENTS(names) && !qos; i++) {
        if (!names[i])
            continue;
        qos = site_policy_resolve(policy, kinds[i], names[i]).default_qos;
        qos = qos ? qos : site_policy_resolve(policy, kinds[i], NULL).default_qos;
    }
    return qos ? qos : DEFAULT_QOS;
}

static void add_names(GHashTable *known, const char *list)
{
    g_auto(GStrv) names = g_strsplit(list ? list : "", ",", -1);

    for (char **name = names; *name; name++)
        g_hash_table_add(known, g_strdup(*name));
}

void policy_apply_defaults(const struct ledger *ledger)
{
    const struct site_policy *policy = ledger->grid->rules.policy;
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    if (!policy)
        return;
    for (int32_t i = 0; i < policy->credentials.count; i++) {
        const struct credential_policy *credential = &policy->credentials.items[i];

        add_names(known, credential->kind == CREDENTIAL_QOS ? credential->name : NULL);
        add_names(known, credential->default_qos);
    }
    for (int32_t i = 0; i < policy->reservations.count; i++)
        add_names(known, policy->reservations.items[i].admits[CREDENTIAL_QOS]);
    for (int32_t i = 0; i < (int32_t)ledger->jobs->len; i++) {
        struct audited_job *run = ledger_job(ledger, i);

        run->account = account_of(policy, run);
        if (!run->qos || !g_hash_table_contains(known, run->qos))
            run->qos = default_qos(policy, run);
    }
}
