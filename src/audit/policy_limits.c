/* The limits of the site's policy, which hold at each run queue. */
#include "audit/ledger.h"

#include <string.h>

struct holdings {
    struct credential_policy policy;
    int64_t jobs, cores, nodes;
    sum_t core_ends; /* over the runs: their cores times when their walltime is up */
};

struct tally {
    const struct ledger *ledger;
    GHashTable *holdings; /* "QUEUE KIND NAME" -> struct holdings */
    bool one_queue, one_speed;
    bool soft_binds; /* Maui passes a soft limit only by backfilling */
};

static struct holdings *holdings_of(const struct tally *tally, const struct audited_job *run,
                                    enum credential_kind kind, const char *name)
{
    const struct ledger *ledger = tally->ledger;
    const int32_t site = g_array_index(ledger->sites, int32_t, run->first_site);
    g_autofree char *key = g_strdup_printf("%d %d %s", tally->one_queue ? 0 : site, kind, name);
    struct holdings *held = g_hash_table_lookup(tally->holdings, key);

    if (!held) {
        held = g_new0(struct holdings, 1);
        held->policy = site_policy_resolve(ledger->grid->rules.policy, kind, name);
        g_hash_table_insert(tally->holdings, g_steal_pointer(&key), held);
    }
    return held;
}

static void judge(const struct tally *tally, const struct audited_job *run,
                  const struct holdings *held, const char *name)
{
    static const char *const units[] = { "jobs", "cores", "nodes", "core-seconds" };
    const sum_t work = (held->core_ends - (sum_t)held->cores * run->start) / SECOND;
    const int64_t amounts[] = { held->jobs, held->cores, held->nodes,
                                tally->one_speed ? (int64_t)CLAMP(work, 0, INT64_MAX) : 0 };

    for (size_t kind = 0; kind < G_N_ELEMENTS(amounts); kind++) {
        const bool alone = kind == MOST_CORES && held->policy.wide_alone && held->jobs == 1;
        const bool soft =
            tally->soft_binds && !run->unsuspended && held->policy.most[kind][LEVEL_SOFT] > 0;
        const int64_t most = held->policy.most[kind][soft ? LEVEL_SOFT : LEVEL_HARD];

        if (most > 0 && amounts[kind] > most && !alone)
            ledger_fault(tally->ledger, run->origin,
                         "at %s job %s gives %s %" PRId64 " %s under a %s limit of %" PRId64,
                         SECONDS(run->start), run->id, name, amounts[kind], units[kind],
                         soft ? "soft" : "hard", most);
    }
}

static void count(const void *context, const struct turn *turn)
{
    const struct tally *tally = context;
    const struct audited_job *run = ledger_job(tally->ledger, turn->job);
    const char *const names[CREDENTIAL_KINDS] = { run->user, run->group, run->queue, run->account,
                                                  run->qos };
    const int32_t sign = turn->begins ? 1 : -1;
    const int64_t limit = run_planned_end(run);
    int32_t last = NONE;
    int64_t nodes = 0;

    /* Which queue is charged for a run on several sites is not in the folder. */
    if (run->site_count != 1)
        return;
    for (struct node_cursor at = { 0 }; job_next_node(tally->ledger, run, &at); last = at.node)
        nodes += at.node != last;
    for (enum credential_kind kind = 0; kind < CREDENTIAL_KINDS; kind++) {
        struct holdings *held = names[kind] ? holdings_of(tally, run, kind, names[kind]) : NULL;

        if (!held)
            continue;
        held->jobs += sign;
        held->cores += sign * run->cores;
        held->nodes += sign * nodes;
        held->core_ends += (sum_t)sign * run->cores * limit;
        if (turn->begins && run_is_limited(run))
            judge(tally, run, held, names[kind]);
    }
}

/* Its jobs are held to their hard limits alone. */
static bool has_preemptor(const struct site_policy *policy)
{
    for (int32_t i = 0; i < policy->credentials.count; i++)
        if (policy->credentials.items[i].preemptor)
            return true;
    return false;
}

void policy_limits_check(const struct ledger *ledger, const GArray *turns)
{
    const struct site_policy *policy = ledger->grid->rules.policy;

    if (!policy || policy->credentials.count == 0)
        return;

    const char *model = ledger_option(ledger, "model");
    g_autoptr(GHashTable) holdings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    struct tally tally = { ledger, holdings, strcmp(model, "2") == 0 || strcmp(model, "3") == 0,
                           true,
                           strcmp(ledger_option(ledger, "discipline"), "maui") == 0 &&
                               policy->pass.backfill == BACKFILL_NONE && !has_preemptor(policy) };

    for (int32_t i = 0; i < ledger->grid->node_count; i++)
        tally.one_speed &= ledger->grid->nodes[i].speed == FACTOR_ONE;
    turns_sweep(ledger, turns, count, &tally);
}
