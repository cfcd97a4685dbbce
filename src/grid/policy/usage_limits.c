#include "grid/policy/usage_limits.h"

#include <string.h>

void usage_limits_clear(const struct grid *grid, struct policy_ledger *ledger)
{
    for (guint i = 0; i < ledger->accounts->len; i++) {
        struct account *account = ledger->accounts->pdata[i];

        memset(account->held, 0, MOST_WAITING * sizeof *account->held);
    }
    ledger->counted_at = grid->now;
}

void usage_limits_add(const struct grid *grid, const struct job *job)
{
    const struct steward *steward = grid->steward;
    const bool whole =
        steward->polls && steward->policy->pass.whole_nodes && job->start < grid->now;
    const int64_t cores = whole ? job->nodes.cores : job->need->cores;
    const int64_t work = scale_up(cores, MAX(job->limit - grid->now, 0), SECOND);

    for (int32_t kind = 0; kind < CREDENTIAL_KINDS; kind++) {
        int64_t *held = job->standing->accounts[kind]->held;

        held[MOST_JOBS]++;
        held[MOST_CORES] += cores;
        held[MOST_NODES] += job->nodes.shares.count;
        held[MOST_CORE_SECONDS] = later_by(held[MOST_CORE_SECONDS], work);
    }
}

void usage_limits_refresh(const struct grid *grid, struct policy_ledger *ledger)
{
    if (!grid->steward->has_limits || ledger->counted_at == grid->now)
        return;
    usage_limits_clear(grid, ledger);
    for (int32_t i = 0; i < ledger->running.count; i++)
        usage_limits_add(grid, ledger->running.items[i]);
}

static int64_t amount_of(const struct steward *steward, const struct job *job, enum limit_kind kind)
{
    const struct need *need = job->need;

    switch (kind) {
    case MOST_CORES:
        return need->cores;
    case MOST_NODES:
        /* The fewest that could do. The fit keeps to what is left. */
        return MAX(need->shape.arrangement == ARRANGE_FREE ? 1 : need->parts[0].rivals,
                   (need->cores - 1) / steward->widest_node + 1);
    case MOST_CORE_SECONDS:
        return scale_up(need->cores, job->walltime, SECOND);
    default:
        return 1;
    }
}

static struct reason reason_for(const struct credential_policy *policy, enum limit_kind kind,
                                enum limit_level level)
{
    static const enum reason_code codes[MOST_KINDS] = {
        [MOST_JOBS] = REASON_JOB_LIMIT,        [MOST_CORES] = REASON_CORE_LIMIT,
        [MOST_NODES] = REASON_NODE_LIMIT,      [MOST_CORE_SECONDS] = REASON_WORK_LIMIT,
        [MOST_WAITING] = REASON_WAITING_LIMIT,
    };
    static const enum limit_scope scopes[CREDENTIAL_KINDS] = { LIMIT_USER, LIMIT_GROUP, LIMIT_ALL,
                                                               LIMIT_ACCOUNT, LIMIT_QOS };
    const bool queue = policy->kind == CREDENTIAL_QUEUE;

    return (struct reason){ .code = codes[kind],
                            .scope = scopes[policy->kind],
                            .name = queue ? NULL : policy->name,
                            .place = queue ? policy->name : NULL,
                            .number = policy->most[kind][level],
                            .soft = policy->most[kind][level] < policy->most[kind][LEVEL_HARD] };
}

static bool account_allows(const struct grid *grid, const struct job *job,
                           const struct account *account, enum limit_level level,
                           struct reason *why)
{
    struct policy_ledger *ledger = job->standing->ledger;

    for (enum limit_kind kind = 0; kind < MOST_WAITING; kind++) {
        const int64_t most = account->policy.most[kind][level];
        const int64_t amount = most ? amount_of(grid->steward, job, kind) : 0;
        const int64_t excess = later_by(account->held[kind], amount) - most;

        if (most == 0 || excess <= 0 ||
            (kind == MOST_CORES && account->policy.wide_alone && account->held[kind] == 0))
            continue;
        *why = reason_for(&account->policy, kind, level);
        if (kind == MOST_CORES && amount > most)
            why->code = REASON_CORE_LIMIT_TOO_LOW;
        if (kind == MOST_CORE_SECONDS && amount <= most) {
            const int64_t seconds = MAX(excess / MAX(account->held[MOST_CORES], 1), 1);

            ledger->wake = MIN(ledger->wake, later_by(grid->now, scale_up(seconds, SECOND, 1)));
        }
        return false;
    }
    return true;
}

static int64_t nodes_left(const struct account *account, enum limit_level level)
{
    const int64_t most = account->policy.most[MOST_NODES][level];

    return most > 0 ? most - account->held[MOST_NODES] : UNLIMITED;
}

/* Of the job's accounts, the one that has the fewest nodes left. */
static const struct account *tightest(const struct job *job, enum limit_level level)
{
    struct account *const *accounts = job->standing->accounts;
    const struct account *least = accounts[0];

    for (int32_t kind = 1; kind < CREDENTIAL_KINDS; kind++)
        if (nodes_left(accounts[kind], level) < nodes_left(least, level))
            least = accounts[kind];
    return least;
}

bool usage_limits_allow(const struct grid *grid, const struct job *job, enum limit_level level,
                        struct reason *why)
{
    if (grid->steward->has_limit[MOST_NODES]) {
        const int64_t left = nodes_left(tightest(job, level), level);

        job->standing->terms.most_nodes =
            left == UNLIMITED ? 0 : MAX(left, amount_of(grid->steward, job, MOST_NODES));
    }
    for (int32_t kind = 0; kind < CREDENTIAL_KINDS; kind++) {
        const struct account *account = job->standing->accounts[kind];

        if (account->limited && !account_allows(grid, job, account, level, why))
            return false;
    }
    return true;
}

void usage_limits_begin_list(struct policy_ledger *ledger)
{
    for (guint i = 0; i < ledger->accounts->len; i++)
        ((struct account *)ledger->accounts->pdata[i])->held[MOST_WAITING] = 0;
}

bool usage_limits_enlist(const struct grid *grid, const struct job *job, enum limit_level level)
{
    struct policy_standing *standing = job->standing;

    if (!grid->steward->has_limit[MOST_WAITING])
        return true;
    for (int32_t kind = 0; kind < CREDENTIAL_KINDS && !job->exempt && !job->forced; kind++) {
        const struct account *account = standing->accounts[kind];
        const int64_t most = account->policy.most[MOST_WAITING][level];

        if (most > 0 && account->held[MOST_WAITING] >= most && job->booking != NODES_PROMISED)
            return false;
    }
    for (int32_t kind = 0; kind < CREDENTIAL_KINDS; kind++)
        standing->accounts[kind]->held[MOST_WAITING]++;
    return true;
}

void usage_limits_mark(struct grid *grid, const struct job *job, bool surplus)
{
    struct policy_standing *standing = job->standing;
    int32_t kind = 0;

    for (; surplus && kind < CREDENTIAL_KINDS - 1; kind++) {
        const struct account *account = standing->accounts[kind];
        const int64_t most = account->policy.most[MOST_WAITING][LEVEL_HARD];

        if (most > 0 && account->held[MOST_WAITING] >= most)
            break;
    }
    if (surplus != standing->surplus || kind != standing->surplus_kind)
        grid_touch(grid, ROW_JOB, job->id);
    standing->surplus = surplus;
    standing->surplus_kind = kind;
}

struct reason usage_limits_why_surplus(const struct job *job)
{
    return reason_for(&job->standing->accounts[job->standing->surplus_kind]->policy, MOST_WAITING,
                      LEVEL_HARD);
}

struct reason usage_limits_why_nodes(const struct job *job, enum limit_level level)
{
    return reason_for(&tightest(job, level)->policy, MOST_NODES, level);
}
