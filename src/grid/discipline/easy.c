/* EASY backfilling: a job may go ahead of the queue's head if the head can still start at its
 * shadow time. On a flat pool that is the usual rule of extra processors. */
#include "grid/schedule/run_queue.h"
#include "grid/state/discipline.h"
#include "grid/state/model.h"

struct shadow {
    const struct job *head;
    bool known, exists;
    struct allocation nodes; /* one way for the head to start then */
    claim_list claims;
};

static void find_shadow(struct grid *grid, struct shadow *shadow)
{
    if (!shadow->known)
        shadow->exists = run_queue_fit(grid, shadow->head, grid->firm, NEVER, true, &shadow->nodes);
    shadow->known = true;
}

/* A quick no, by the count of cores. */
static bool takes_too_many(const struct grid *grid, const struct shadow *shadow,
                           const struct job *job)
{
    const struct allocation *head = &shadow->nodes;
    const int64_t end =
        later_by(grid->now, at_speed(job->walltime, fitter_top_speed(grid->fitter, head->site)));
    const struct profile *pool = &grid->firm->profiles[tables_pool(grid->firm, head->site)];

    return end > head->start && fitter_one_speed(grid->fitter, head->site) &&
           profile_min(pool, head->start, MIN(end, head->end)) - job->need->cores <
               shadow->head->need->cores;
}

/* Runs the query as if obstacle were booked. */
static bool fits_beside(struct grid *grid, struct shadow *shadow, const struct allocation *obstacle,
                        const struct fit_query *query, struct allocation *found)
{
    shadow->claims.count = 0;
    allocation_claims(obstacle, grid->firm, &shadow->claims);
    tables_take(grid->firm, &shadow->claims, 0);

    const bool fits = fitter_find(grid->fitter, query, found);

    tables_release(grid->firm, &shadow->claims);
    return fits;
}

static bool head_still_fits(struct grid *grid, struct shadow *shadow,
                            const struct allocation *ahead)
{
    struct fit_query query =
        run_queue_query(grid, shadow->head, grid->firm, ahead->site, shadow->nodes.start, true);
    struct allocation moved = { 0 };

    query.from = query.until;

    const bool fits = fits_beside(grid, shadow, ahead, &query, &moved);

    if (fits)
        allocation_copy(&shadow->nodes, &moved);
    LIST_FREE(moved.shares);
    return fits;
}

static bool may_backfill_at(struct grid *grid, struct shadow *shadow, const struct job *job,
                            int32_t site, struct allocation *found)
{
    const bool contested = shadow->exists && shadow->nodes.site == site;

    if (job->need->cores > grid->topology->sites[site].cores - grid->agents[site].busy_cores ||
        (contested && takes_too_many(grid, shadow, job)))
        return false;

    const struct fit_query query = run_queue_query(grid, job, grid->firm, site, grid->now, false);

    if (!fitter_find(grid->fitter, &query, found))
        return false;
    if (!contested || found->end <= shadow->nodes.start || head_still_fits(grid, shadow, found))
        return true;
    /* Its first fit is in the head's way, but other nodes may not be. */
    return shadow->nodes.shares.count > 0 &&
           fits_beside(grid, shadow, &shadow->nodes, &query, found);
}

static void backfill(struct grid *grid, struct shadow *shadow, struct job *job)
{
    struct need *need = job->need;

    /* What was refused in this pass is refused for any longer time too. */
    if (need->refused.pass == grid->turn && need->refused.site == job->site &&
        need->refused.walltime <= job->walltime)
        return;
    find_shadow(grid, shadow);

    const struct index_list sites = run_queue_sites(grid, job);

    for (int32_t i = 0; i < sites.count; i++) {
        if (may_backfill_at(grid, shadow, job, sites.items[i], &grid->found)) {
            run_queue_start(grid, job, &grid->found);
            return;
        }
    }
    /* Its outputs or its user can narrow the choice, and then this job speaks for no other. */
    if ((job->site != NONE || job->output_count == 0) && !grid->hook.one_user_per_node) {
        need->refused.pass = grid->turn;
        need->refused.site = job->site;
        need->refused.walltime = job->walltime;
    }
}

/* Where the head's site is all that the queue serves, a job must end before the head starts, or
 * make do with the cores that the head leaves. */
static struct queue_filter filter_for(const struct grid *grid, const struct run_queue *queue,
                                      const struct shadow *shadow)
{
    const struct allocation *head = &shadow->nodes;

    if (!shadow->exists || (grid->options.model->central &&
                            grid->topology->sites[head->site].cores < grid->topology->cores))
        return (struct queue_filter){ queue->idle_cores, UNLIMITED, NEVER };

    const struct profile *pool = &grid->firm->profiles[tables_pool(grid->firm, head->site)];

    return (struct queue_filter){
        .cores = queue->idle_cores,
        .narrow_cores = profile_min(pool, head->start, head->start) - shadow->head->need->cores,
        .short_walltime = scale_down(head->start - grid->now,
                                     fitter_top_speed(grid->fitter, head->site), FACTOR_ONE),
    };
}

static void pass(struct grid *grid, struct run_queue *queue)
{
    struct queue_cursor cursor = { 0 };
    struct shadow shadow = { .head = run_queue_start_heads(grid, queue, &cursor) };

    for (struct job *job;
         shadow.head && queue->idle_cores > 0 &&
         (job = job_queue_seek(&queue->jobs, &cursor, filter_for(grid, queue, &shadow)));)
        if (run_queue_allows(grid, queue, job))
            backfill(grid, &shadow, job);
    LIST_FREE(shadow.nodes.shares);
    LIST_FREE(shadow.claims);
}

const struct discipline discipline_easy = {
    .choice = { "easy", "backfill any job that does not delay the head of the queue" },
    .pass = pass,
};
