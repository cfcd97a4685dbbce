#include "grid/policy/priority.h"

#include "grid/policy/fair_share.h"

/* So that the expansion factor of a very short job does not outweigh all else. */
#define LEAST_WALLTIME 120.0

/* 0 for a job that only asks for cores. */
static int64_t nodes_asked(const struct need *need)
{
    int64_t nodes = 0;

    for (int32_t i = 0; i < need->shape.chunk_count; i++)
        if (need->shape.arrangement != ARRANGE_FREE || need->shape.chunks[i].cores > 1)
            nodes += need->shape.chunks[i].count;
    return nodes;
}

static int64_t wait_at(const struct steward *steward, const struct policy_standing *standing,
                       int64_t time)
{
    const int64_t poll = MAX(time - steward->tick, standing->ledger->last_poll);
    const int64_t since = standing->restarts ? poll : standing->since;
    const int64_t credit = standing->earns ? poll - since : standing->credit;

    if (standing->surplus && !steward->polls)
        return 0;
    return credit > 0 ? credit : MAX(time - since, 0);
}

struct priority_parts priority_at(const struct grid *grid, const struct job *job, int64_t time)
{
    const struct priority_policy *policy = &grid->steward->policy->priority;
    const double *weights = policy->weights;
    const struct policy_standing *standing = job->standing;
    const double wait = (double)wait_at(grid->steward, standing, time) / (double)SECOND;
    const double walltime = (double)job->walltime / (double)SECOND;
    struct priority_parts parts = { 0 };

    parts.service = weights[WEIGHT_QUEUE_TIME] * (wait / 60) +
                    weights[WEIGHT_EXPANSION] * ((wait + walltime) / MAX(LEAST_WALLTIME, walltime));
    for (int32_t kind = 0; kind < CREDENTIAL_KINDS; kind++) {
        struct account *account = standing->accounts[kind];

        parts.credential += weights[WEIGHT_USER + kind] * (double)account->policy.priority;
        parts.shares[kind] = weights[WEIGHT_USER_SHARE + kind] *
                             fair_share_gap(grid, standing->ledger, account, time);
        parts.fair_share += parts.shares[kind];
        parts.shares[kind] *= weights[WEIGHT_FAIR_SHARE];
    }
    parts.resource = weights[WEIGHT_NODES] * (double)nodes_asked(job->need) +
                     weights[WEIGHT_CORES] * (double)job->need->cores +
                     weights[WEIGHT_WALLTIME] * walltime;
    parts.service *= weights[WEIGHT_SERVICE];
    parts.credential *= weights[WEIGHT_CREDENTIAL];
    parts.fair_share *= weights[WEIGHT_FAIR_SHARE];
    parts.resource *= weights[WEIGHT_RESOURCE];

    const double sum = parts.service + parts.credential + parts.fair_share + parts.resource;

    parts.total =
        (int64_t)CLAMP(sum, policy->negative ? -PRIORITY_MAX * PRIORITY_MAX : 1, PRIORITY_MAX);
    return parts;
}
