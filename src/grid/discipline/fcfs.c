#include "grid/schedule/queued_jobs.h"
#include "grid/state/discipline.h"

static int64_t pass(struct grid *grid, struct run_queue *queue, void *state)
{
    (void)state;
    queued_jobs_start_heads(grid, queue, &(struct queue_cursor){ 0 });
    return NEVER;
}

const struct discipline discipline_fcfs = {
    .choice = { "fcfs", "strictly in queue order" },
    .pass = pass,
};
