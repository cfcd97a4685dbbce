/* Conservative backfilling: every waiting job holds a reservation, and no later job delays it. */
#include "grid/booking/nodes.h"
#include "grid/schedule/queued_jobs.h"
#include "grid/state/discipline.h"

/* What has happened to a queue since its last pass. */
struct changes {
    bool released, upset;
};

struct conservative {
    struct changes *changes; /* by queue */
    struct allocation found; /* scratch space */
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

static void move_up(struct grid *grid, struct job *job, struct allocation *found)
{
    nodes_lift_promise(grid, job);

    const bool sooner =
        queued_job_fit(grid, job, grid->promised, job->nodes.start - 1, true, found);

    nodes_promise(grid, job, sooner ? found : &job->nodes);
}

static void start_as_promised(struct grid *grid, struct run_queue *queue, struct job *job,
                              struct allocation *found)
{
    nodes_lift_promise(grid, job);
    if (!queued_job_is_allowed(grid, queue, job)) {
        run_queue_note_release(grid, queue);
        return;
    }

    const bool keeps =
        job->nodes.shares.count > 0 && job_run_has_length(job) && !grid->hook.one_user_per_node;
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

/* Lifts every promise, to be made anew, or moves each up as far as it can go. */
static void revise(struct grid *grid, const struct run_queue *queue, bool anew,
                   struct allocation *found)
{
    struct queue_cursor cursor = { 0 };

    for (struct job *job; (job = job_queue_next(&queue->jobs, &cursor));) {
        if (job->booking != NODES_PROMISED)
            continue;
        if (anew)
            nodes_lift_promise(grid, job);
        else
            move_up(grid, job, found);
    }
}

/* Its timer is the first start that is promised. */
static int64_t pass(struct grid *grid, struct run_queue *queue, void *state)
{
    struct allocation *found = &((struct conservative *)state)->found;
    struct changes *changes = changes_of(state, queue);
    /* Between two cycles the time of a promise may have gone by. */
    const bool anew = changes->upset || grid->hook.cycle > 0;
    const bool released = changes->released;
    struct queue_cursor promised = { 0 };
    struct queue_cursor started = { 0 };
    int64_t next = NEVER;

    *changes = (struct changes){ 0 };
    if (anew || released)
        revise(grid, queue, anew, found);
    for (struct job *job; (job = job_queue_next(&queue->jobs, &promised));)
        if (job->booking == NODES_NONE && queued_job_is_allowed(grid, queue, job))
            promise(grid, job, true, found);
    for (struct job *job; (job = job_queue_next(&queue->jobs, &started));) {
        if (job->booking == NODES_PROMISED && job->nodes.start <= grid->now)
            start_as_promised(grid, queue, job, found);
        if (job->booking == NODES_PROMISED)
            next = MIN(next, job->nodes.start);
    }
    return next;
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
