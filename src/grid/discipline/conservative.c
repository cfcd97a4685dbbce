/* Conservative backfilling: every waiting job holds a reservation, and no later job delays it. */
#include "grid/booking/nodes.h"
#include "grid/policy/accounts.h"
#include "grid/schedule/queued_jobs.h"
#include "grid/state/discipline.h"
#include "grid/state/sites.h"
#include "resource/gaps.h"

/* What has happened to a queue since its last pass. */
struct changes {
    bool released, upset;
};

/* What a walk through the queue has seen, so that a pass mostly needs only one. */
struct promises {
    bool lacking;              /* some job has none */
    LIST_OF(struct job *) due; /* in the queue's order */
    int64_t first;             /* start, of the others */
};

struct conservative {
    struct changes *changes; /* by queue */
    struct allocation found; /* scratch space, as are the rest */
    struct promises promises;
    struct gaps gaps;
};

static void *create(const struct grid *grid)
{
    struct conservative *conservative = g_new0(struct conservative, 1);

    conservative->changes = g_new0(struct changes, (gsize)grid->topology->site_count);
    return conservative;
}

static void destroy(void *state)
{
    struct conservative *conservative = state;

    LIST_FREE(conservative->found.shares);
    LIST_FREE(conservative->promises.due);
    gaps_clear(&conservative->gaps);
    g_free(conservative->changes);
    g_free(conservative);
}

static struct changes *changes_of(void *state, const struct run_queue *queue)
{
    return &((struct conservative *)state)->changes[queue->index];
}

static void archive_changes(struct archive archive, const struct run_queue *queue, void *state)
{
    archive_flag(archive, "released", &changes_of(state, queue)->released);
    archive_flag(archive, "upset", &changes_of(state, queue)->upset);
}

static void notice(const struct run_queue *queue, enum queue_change change, void *state)
{
    if (change == QUEUE_RELEASED)
        changes_of(state, queue)->released = true;
    else
        changes_of(state, queue)->upset = true;
}

static void promise(struct grid *grid, struct job *job, bool may_count, struct allocation *found)
{
    if (queued_job_fit(grid, job, grid->promised, NEVER, may_count, found))
        nodes_promise(grid, job, found);
}

/* A test that changes no table, and rules out most jobs that have nodes. */
static bool may_move_up(struct grid *grid, const struct job *job)
{
    const struct index_list sites = queued_job_sites(grid, job);

    /* Without its own nodes among those that are promised, a count might do for it. */
    if (job->nodes.shares.count == 0 || grid->agents[job->nodes.site].bound_ahead == 1)
        return true;
    for (int32_t i = 0; i < sites.count; i++) {
        const struct fit_query query =
            queued_job_query(grid, job, grid->promised, sites.items[i], job->nodes.start - 1, true);

        if (fitter_may_improve(grid->fitter, &query, &job->nodes))
            return true;
    }
    return false;
}

static void move_up(struct grid *grid, struct job *job, struct allocation *found)
{
    if (!may_move_up(grid, job))
        return;
    nodes_lift_promise(grid, job);

    const bool sooner =
        queued_job_fit(grid, job, grid->promised, job->nodes.start - 1, true, found);

    nodes_promise(grid, job, sooner ? found : &job->nodes);
}

/* Whether the job has a count of cores, for some time, and could go to no other site. */
static bool holds_a_count(const struct grid *grid, const struct job *job)
{
    return job->nodes.shares.count == 0 && job->nodes.end > job->nodes.start &&
           job->nodes.end != NEVER && (job->site != NONE || grid->topology->site_count == 1);
}

/* Whether all such jobs at its site would be promised a mere count again. */
static bool counts_will_do(const struct grid *grid, const struct job *job)
{
    const struct fit_query query =
        queued_job_query(grid, job, grid->promised, job->nodes.site, NEVER, true);

    return !grid->steward && !grid->hook.one_user_per_node &&
           fitter_only_counts(grid->fitter, &query);
}

/* The same result as move_up's, at a cost that does not grow with the queue. */
static void move_count_up(struct grid *grid, struct job *job, struct gaps *gaps)
{
    const struct allocation *nodes = &job->nodes;
    const int64_t start =
        gaps_earliest(gaps, nodes->start, nodes->end - nodes->start, nodes->cores);

    if (start < nodes->start) {
        const struct claim left = nodes_advance_promise(grid, job, start);

        gaps_note(gaps, left.start, left.end, left.amount);
    }
}

static bool keeps_to_terms(const struct grid *grid, const struct job *job)
{
    const struct fit_terms *terms = job_terms(grid, job);

    return !terms || terms->most_nodes == 0 || job->nodes.shares.count <= terms->most_nodes;
}

static void start_as_promised(struct grid *grid, struct run_queue *queue, struct job *job,
                              struct allocation *found)
{
    nodes_lift_promise(grid, job);
    if (!queued_job_is_allowed(grid, queue, job)) {
        run_queue_note_release(grid, queue);
        return;
    }

    const bool keeps = job->nodes.shares.count > 0 && job_run_has_length(job) &&
                       !grid->hook.one_user_per_node && keeps_to_terms(grid, job);
    const bool placed = (!keeps || queued_job_sites(grid, job).count > 1) &&
                        queued_job_place_in(grid, job, grid->promised, found);

    if (!keeps && !placed) {
        /* It was promised only a count, or another user has come to its nodes. */
        promise(grid, job, false, found);
        return;
    }
    if (placed && found->site != job->nodes.site)
        run_queue_note_release(grid, queue);
    else if (keeps)
        allocation_copy(found, &job->nodes);
    queued_job_start(grid, job, found);
}

static void lift_all(struct grid *grid, const struct run_queue *queue)
{
    struct queue_cursor cursor = { 0 };

    for (struct job *job; (job = job_queue_next(&queue->jobs, &cursor));)
        if (job->booking == NODES_PROMISED)
            nodes_lift_promise(grid, job);
}

static void forget_promises(struct promises *promises)
{
    promises->lacking = false;
    promises->due.count = 0;
    promises->first = NEVER;
}

static inline void note_promise(const struct grid *grid, struct job *job, struct promises *promises)
{
    if (job->booking != NODES_PROMISED)
        promises->lacking = true;
    else if (job->nodes.start <= grid->now)
        LIST_APPEND(promises->due, job);
    else
        promises->first = MIN(promises->first, job->nodes.start);
}

static void move_all_up(struct grid *grid, const struct run_queue *queue,
                        struct conservative *conservative)
{
    struct queue_cursor cursor = { 0 };
    struct gaps *gaps = &conservative->gaps;
    int32_t surveyed = NONE; /* the site that the gaps are of */

    forget_promises(&conservative->promises);
    for (struct job *job; (job = job_queue_next(&queue->jobs, &cursor));
         note_promise(grid, job, &conservative->promises)) {
        const int32_t site = job->nodes.site;

        if (job->booking != NODES_PROMISED || job->nodes.start <= grid->now)
            continue;
        if (site != surveyed || !holds_a_count(grid, job)) {
            gaps_end(gaps);
            surveyed = holds_a_count(grid, job) && counts_will_do(grid, job) ? site : NONE;
            if (surveyed != NONE)
                nodes_begin_gaps(grid, site, gaps);
        }
        if (surveyed == NONE)
            move_up(grid, job, &conservative->found);
        else
            move_count_up(grid, job, gaps);
    }
    gaps_end(gaps);
}

static void promise_all(struct grid *grid, struct run_queue *queue,
                        struct conservative *conservative)
{
    struct queue_cursor cursor = { 0 };

    forget_promises(&conservative->promises);
    for (struct job *job; (job = job_queue_next(&queue->jobs, &cursor));) {
        if (job->booking == NODES_NONE && queued_job_is_allowed(grid, queue, job))
            promise(grid, job, true, &conservative->found);
        note_promise(grid, job, &conservative->promises);
    }
}

/* Returns the first start that is still promised. */
static int64_t start_all_due(struct grid *grid, struct run_queue *queue,
                             struct conservative *conservative)
{
    int64_t first = conservative->promises.first;

    for (int32_t i = 0; i < conservative->promises.due.count; i++) {
        struct job *job = conservative->promises.due.items[i];

        start_as_promised(grid, queue, job, &conservative->found);
        if (job->booking == NODES_PROMISED)
            first = MIN(first, job->nodes.start);
    }
    return first;
}

/* Its timer is the first start that is promised. */
static int64_t pass(struct grid *grid, struct run_queue *queue, void *state)
{
    struct conservative *conservative = state;
    struct changes *changes = changes_of(state, queue);
    /* Between two cycles the time of a promise may have gone by. */
    const bool anew = changes->upset || grid->hook.cycle > 0;
    const bool moves = changes->released && !anew;

    *changes = (struct changes){ 0 };
    if (anew)
        lift_all(grid, queue);
    if (moves)
        move_all_up(grid, queue, conservative);
    if (!moves || conservative->promises.lacking)
        promise_all(grid, queue, conservative);
    return start_all_due(grid, queue, conservative);
}

const struct discipline discipline_conservative = {
    .choice = { "conservative", "backfill only what delays no waiting job" },
    .promises = true,
    .create = create,
    .destroy = destroy,
    .archive = archive_changes,
    .pass = pass,
    .notice = notice,
};
