/* EASY backfilling: a job may go ahead of the queue's head if the head can still start at its
 * shadow time. On a flat pool that is the usual rule of extra processors. */
#include "grid/booking/timeline.h"
#include "grid/booking/trial.h"
#include "grid/estimate/information.h"
#include "grid/policy/accounts.h"
#include "grid/schedule/queued_jobs.h"
#include "grid/state/discipline.h"
#include "grid/state/model.h"
#include "grid/state/queue_lines.h"
#include "grid/state/sites.h"

struct shadow {
    const struct job *head;
    bool known, exists;
    int64_t closes;          /* when an outage next takes all of the head's site, or NEVER */
    int32_t tried_site;      /* where a job was last tried */
    bool lacked_room;        /* there, even without the head */
    struct allocation nodes; /* one way for the head to start then */
    struct allocation moved; /* scratch space, as is the trial */
    struct trial_booking trial;
};

/* The last job of one need that could not be backfilled. */
struct miss {
    int64_t turn, walltime; /* it says nothing about another turn */
    int32_t site;
};

/* Nothing here outlasts a pass, so none of it is saved. */
struct easy {
    struct shadow shadow;
    LIST_OF(struct miss) misses; /* by the need's index */
    struct allocation found;
};

static void *create(const struct grid *grid)
{
    (void)grid;
    return g_new0(struct easy, 1);
}

static void destroy(void *state)
{
    struct easy *easy = state;

    LIST_FREE(easy->shadow.nodes.shares);
    LIST_FREE(easy->shadow.moved.shares);
    LIST_FREE(easy->shadow.trial.claims);
    LIST_FREE(easy->misses);
    LIST_FREE(easy->found.shares);
    g_free(easy);
}

static int64_t next_closing(const struct grid *grid, int32_t site)
{
    const struct profile *pool = &grid->firm->profiles[tables_pool(grid->firm, site)];
    int64_t start;
    int64_t end;

    timeline_next_outage(grid, site, &start, &end);
    start = MAX(start, grid->now);
    return start != NEVER && profile_min(pool, start, start) <= 0 ? start : NEVER;
}

static void find_shadow(struct grid *grid, struct shadow *shadow)
{
    if (shadow->known)
        return;
    shadow->exists = queued_job_fit(grid, shadow->head, grid->firm, NEVER, true, &shadow->nodes);
    shadow->closes = shadow->exists ? next_closing(grid, shadow->nodes.site) : NEVER;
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
    trial_begin(&shadow->trial, grid, grid->firm);
    allocation_claims(obstacle, grid->firm, &shadow->trial.claims);
    trial_take(&shadow->trial);

    const bool fits = fitter_find(grid->fitter, query, found);

    trial_end(&shadow->trial);
    return fits;
}

static bool head_still_fits(struct grid *grid, struct shadow *shadow,
                            const struct allocation *ahead)
{
    struct fit_query query =
        queued_job_query(grid, shadow->head, grid->firm, ahead->site, shadow->nodes.start, true);

    query.from = query.until;

    const bool fits = fits_beside(grid, shadow, ahead, &query, &shadow->moved);

    if (fits)
        allocation_copy(&shadow->nodes, &shadow->moved);
    return fits;
}

static bool could_use_now(const struct grid *grid, const struct need *need, int32_t node)
{
    const struct profile *cores = &grid->firm->profiles[tables_node(grid->firm, node, NODE_CORES)];

    for (const struct part *part = need->parts; part < need->parts + need->shape.chunk_count;
         part++)
        if ((!part->allowed || part->allowed[node]) &&
            !profile_begins_short(cores, grid->now, part->cores))
            return true;
    return false;
}

/* The head's count of cores, with only those of its nodes that the job could use. */
static const struct allocation *head_as_obstacle(const struct grid *grid, struct shadow *shadow,
                                                 const struct job *job)
{
    struct allocation *obstacle = &shadow->moved;
    int32_t kept = 0;

    allocation_copy(obstacle, &shadow->nodes);
    for (int32_t i = 0; i < obstacle->shares.count; i++)
        if (could_use_now(grid, job->need, obstacle->shares.items[i].node))
            obstacle->shares.items[kept++] = obstacle->shares.items[i];
    obstacle->shares.count = kept;
    return obstacle;
}

static bool may_backfill_at(struct grid *grid, const struct job *job, int32_t site,
                            struct allocation *found, void *context)
{
    struct shadow *shadow = context;
    const bool contested = shadow->exists && shadow->nodes.site == site;

    shadow->tried_site = site;
    shadow->lacked_room =
        job->need->cores > grid->topology->sites[site].cores - grid->agents[site].busy_cores;
    if (shadow->lacked_room || (contested && takes_too_many(grid, shadow, job)))
        return false;

    const struct fit_query query = queued_job_query(grid, job, grid->firm, site, grid->now, false);

    shadow->lacked_room = !fitter_find(grid->fitter, &query, found);
    if (shadow->lacked_room)
        return false;
    if (!contested || found->end <= shadow->nodes.start || head_still_fits(grid, shadow, found))
        return true;
    /* Its first fit is in the head's way, but other nodes may not be. */
    return shadow->nodes.shares.count > 0 &&
           fits_beside(grid, shadow, head_as_obstacle(grid, shadow, job), &query, found);
}

static struct miss *miss_of(struct easy *easy, const struct need *need)
{
    while (easy->misses.count <= need->index)
        LIST_APPEND(easy->misses, (struct miss){ 0 });
    return &easy->misses.items[need->index];
}

static bool has_outage_to_come(const struct grid *grid, int32_t site)
{
    int64_t start;
    int64_t end;

    timeline_next_outage(grid, site, &start, &end);
    return end != NEVER;
}

/* Where nothing is booked ahead, room only grows with time. So a job that lacks room speaks for
 * wider ones of any length, and one that is in the head's way for wider ones that outlast the
 * shadow time. Without one-user-per-node the misses see to the latter. */
static void skip_its_like(struct grid *grid, const struct shadow *shadow, const struct job *job)
{
    const int32_t site = shadow->tried_site;

    if (!job->line || site == NONE || job->need->shape.chunk_count != 1 ||
        grid->agents[site].booked_cores > 0 || has_outage_to_come(grid, site) ||
        !fitter_one_speed(grid->fitter, site) ||
        (job->site == NONE && information_sites_for(grid, job->need).count > 1))
        return;
    if (shadow->lacked_room)
        queue_walk_skip_wide(job, job->need->cores);
    else if (grid->hook.one_user_per_node && shadow->head->need->shape.chunk_count == 1)
        queue_walk_doubt_narrow(job);
}

static void backfill(struct grid *grid, struct run_queue *queue, struct easy *easy, struct job *job)
{
    struct miss *miss = miss_of(easy, job->need);

    /* What was refused in this pass is refused for any longer time too. */
    if (miss->turn == grid->turn && miss->site == job->site && miss->walltime <= job->walltime) {
        queue_walk_skip_long(job);
        return;
    }
    find_shadow(grid, &easy->shadow);
    easy->shadow.tried_site = NONE;
    if (queued_job_place(grid, job, may_backfill_at, &easy->shadow, &easy->found)) {
        queued_job_start(grid, job, &easy->found);
        if (grid->hook.one_user_per_node)
            queue_walk_reconsider(queue);
        return;
    }
    skip_its_like(grid, &easy->shadow, job);
    /* Its outputs or its credentials can narrow the choice; then it speaks for no other job. */
    if ((job->site != NONE || job->output_count == 0) && !grid->hook.one_user_per_node &&
        !job_terms(grid, job))
        *miss = (struct miss){ grid->turn, job->walltime, job->site };
}

/* Where the head's site is all that the queue serves, a job must end before the head starts, or
 * make do with the cores that the head leaves. Either way it must end before the site closes. */
static struct queue_filter filter_for(const struct grid *grid, const struct run_queue *queue,
                                      const struct shadow *shadow)
{
    const struct allocation *head = &shadow->nodes;

    if (!shadow->exists || (model_has_one_queue(grid->options.model) &&
                            grid->topology->sites[head->site].cores < grid->topology->cores))
        return (struct queue_filter){ queue->idle_cores, NEVER, UNLIMITED, NEVER };

    const struct profile *pool = &grid->firm->profiles[tables_pool(grid->firm, head->site)];
    const int64_t speed = fitter_top_speed(grid->fitter, head->site);

    return (struct queue_filter){
        .cores = queue->idle_cores,
        .walltime = shadow->closes == NEVER
                        ? NEVER
                        : scale_down(shadow->closes - grid->now, speed, FACTOR_ONE),
        .narrow_cores = profile_min(pool, head->start, head->start) - shadow->head->need->cores,
        .short_walltime = scale_down(head->start - grid->now, speed, FACTOR_ONE),
    };
}

static int64_t pass(struct grid *grid, struct run_queue *queue, void *state)
{
    struct easy *easy = state;
    struct shadow *shadow = &easy->shadow;
    struct queue_cursor cursor = { 0 };

    shadow->head = queued_jobs_start_heads(grid, queue, &cursor);
    shadow->known = shadow->exists = false;
    while (shadow->head && queue->idle_cores > 0) {
        const struct queue_filter filter = filter_for(grid, queue, shadow);
        struct job *job = queue_walk(grid, queue, &cursor, &filter);

        if (!job)
            break;
        if (queued_job_is_allowed(grid, queue, job))
            backfill(grid, queue, easy, job);
    }
    return NEVER;
}

const struct discipline discipline_easy = {
    .choice = { "easy", "backfill any job that does not delay the head of the queue" },
    .walks = true,
    .create = create,
    .destroy = destroy,
    .pass = pass,
};
