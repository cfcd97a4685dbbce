#include "grid/schedule/run_queue.h"
#include "grid/state/discipline.h"

static void pass(struct grid *grid, struct run_queue *queue)
{
    run_queue_start_heads(grid, queue, &(struct queue_cursor){ 0 });
}

const struct discipline discipline_fcfs = {
    .choice = { "fcfs", "strictly in queue order" },
    .pass = pass,
};
