/* The driver holds each job until its recorded start, so nothing here waits its turn. */
#include "grid/schedule/queued_jobs.h"
#include "grid/state/discipline.h"

static bool start_all(struct grid *grid, struct run_queue *queue, bool only_instant)
{
    const int32_t before = queue->jobs.count;
    struct queue_cursor cursor = { 0 };

    for (struct job *job; (job = job_queue_next(&queue->jobs, &cursor));)
        if ((!only_instant || (job->runtime == 0 && !job->executed)) &&
            queued_job_is_allowed(grid, queue, job))
            queued_job_start_if_fits(grid, queue, job);
    return queue->jobs.count < before;
}

static int64_t pass(struct grid *grid, struct run_queue *queue, void *state)
{
    (void)state;
    /* A run of no length came before whatever took its cores in that second. Its end brings
     * another pass, for the rest. */
    if (!start_all(grid, queue, true))
        start_all(grid, queue, false);
    return NEVER;
}

const struct discipline discipline_recorded = {
    .choice = { "recorded", "each job when its log says, or as soon after as it fits" },
    .unruled = true,
    .pass = pass,
};
