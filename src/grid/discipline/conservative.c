/* Conservative backfilling: every waiting job holds a reservation, and no later job delays it. */
#include "grid/booking/nodes.h"
#include "grid/schedule/run_queue.h"
#include "grid/state/discipline.h"

static void promise(struct grid *grid, struct job *job, bool may_count)
{
    if (run_queue_fit(grid, job, grid->promised, NEVER, may_count, &grid->found))
        lrs_promise_nodes(grid, job, &grid->found);
}

static void move_up(struct grid *grid, struct job *job)
{
    lrs_lift_promise(grid, job);

    const bool sooner =
        run_queue_fit(grid, job, grid->promised, job->nodes.start - 1, true, &grid->found);

    lrs_promise_nodes(grid, job, sooner ? &grid->found : &job->nodes);
}

static void start_as_promised(struct grid *grid, struct run_queue *queue, struct job *job)
{
    lrs_lift_promise(grid, job);
    if (!run_queue_allows(grid, queue, job)) {
        run_queue_note_release(grid, queue);
        return;
    }
    if (job->nodes.shares.count > 0 && job->nodes.end > job->nodes.start &&
        !grid->hook.one_user_per_node) {
        allocation_copy(&grid->found, &job->nodes);
    } else if (!run_queue_fit(grid, job, grid->promised, grid->now, false, &grid->found)) {
        /* It was promised only a count, or another user has come to its nodes. */
        promise(grid, job, false);
        return;
    }
    run_queue_start(grid, job, &grid->found);
}

static void pass(struct grid *grid, struct run_queue *queue)
{
    /* Between two cycles the time of a promise may have gone by. */
    const bool broken = queue->broken || grid->hook.cycle > 0;
    const bool revise = broken || queue->released;
    struct queue_cursor revised = { 0 };
    struct queue_cursor promised = { 0 };
    struct queue_cursor started = { 0 };
    int64_t next = NEVER;

    queue->released = queue->broken = false;
    for (struct job *job; revise && (job = job_queue_next(&queue->jobs, &revised));)
        if (job->hold == NODES_PROMISED)
            (broken ? lrs_lift_promise : move_up)(grid, job);
    for (struct job *job; (job = job_queue_next(&queue->jobs, &promised));)
        if (job->hold == NODES_NONE && run_queue_allows(grid, queue, job))
            promise(grid, job, true);
    for (struct job *job; (job = job_queue_next(&queue->jobs, &started));) {
        if (job->hold == NODES_PROMISED && job->nodes.start <= grid->now)
            start_as_promised(grid, queue, job);
        if (job->hold == NODES_PROMISED)
            next = MIN(next, job->nodes.start);
    }
    run_queue_call_pass(grid, queue, next);
}

const struct discipline discipline_conservative = {
    .choice = { "conservative", "backfill only what delays no waiting job" },
    .pass = pass,
    .promises = true,
};
