#include "grid/booking/ruled_bookings.h"

#include "grid/state/run_queue.h"
#include "grid/state/wait_lists.h"

void ruled_count_tenant(struct grid *grid, const struct job *job, int32_t sign)
{
    const uint64_t user = fitter_user(job->user);

    for (int32_t i = 0; i < job->nodes.shares.count; i++)
        fitter_count_user(grid->fitter, job->nodes.shares.items[i].node, user, sign);
}

static int64_t first_room(const struct grid *grid, const struct job *job,
                          const struct allocation *nodes)
{
    if (!grid->hook.first_room || job->exempt || job->forced)
        return nodes->start;
    /* The hook only caches in the job. */
    return grid->hook.first_room((struct job *)job, nodes->start, nodes->end - nodes->start,
                                 grid->hook.context);
}

bool ruled_find(struct grid *grid, const struct job *job, struct fit_query query,
                struct allocation *found)
{
    query.user = job_tenant(grid, job);
    while (fitter_find(grid->fitter, &query, found)) {
        query.from = first_room(grid, job, found);
        if (query.from == found->start)
            return true;
        if (query.from == NEVER || query.from > query.until)
            return false;
    }
    return false;
}

bool ruled_allows(struct grid *grid, struct job *job, const struct allocation *nodes)
{
    const uint64_t user = job_tenant(grid, job);

    for (int32_t i = 0; user && i < nodes->shares.count; i++) {
        const int32_t node = nodes->shares.items[i].node;
        const struct profile *cores =
            &grid->firm->profiles[tables_node(grid->firm, node, NODE_CORES)];

        if (fitter_has_other_user(grid->fitter, node, user) &&
            profile_min(cores, nodes->start, nodes->end) < cores->capacity)
            return false;
    }
    return first_room(grid, job, nodes) == nodes->start;
}

void ruled_wake_all(struct grid *grid, const struct job *job)
{
    for (int32_t site = 0; grid->hook.hold && site < grid->topology->site_count; site++) {
        wait_lists_wake_resource(grid, site);
        wait_lists_wake_booked(grid, site);
        /* The end of a run calls these passes by itself. */
        if (job->state == JOB_BOOKED && grid->queues[site].vetoed)
            run_queue_call_pass(grid, &grid->queues[site], grid->now);
    }
}
