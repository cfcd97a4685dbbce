/* Every job starts as soon as it fits, in the queue's order. Nothing is kept free for one that does
 * not, which is how a new OpenPBS server schedules. */
#include "grid/schedule/queued_jobs.h"
#include "grid/state/discipline.h"

static int64_t pass(struct grid *grid, struct run_queue *queue, void *state)
{
    struct queue_cursor cursor = { 0 };
    struct job *job = queued_jobs_start_heads(grid, queue, &cursor);

    (void)state;
    while (job && queue->idle_cores > 0) {
        job = job_queue_seek(&queue->jobs, &cursor,
                             &(struct queue_filter){ queue->idle_cores, NEVER, UNLIMITED, NEVER });
        if (job && queued_job_is_allowed(grid, queue, job))
            queued_job_start_if_fits(grid, queue, job);
    }
    return NEVER;
}

const struct discipline discipline_greedy = {
    .choice = { "greedy", "start any job that fits, even if it delays an earlier one" },
    .pass = pass,
};
