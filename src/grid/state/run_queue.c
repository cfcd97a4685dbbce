#include "grid/state/run_queue.h"

#include "grid/state/discipline.h"

struct run_queue *run_queues_create(const struct topology *topology)
{
    struct run_queue *queues = g_new(struct run_queue, (gsize)topology->site_count);

    for (int32_t i = 0; i < topology->site_count; i++)
        queues[i] = (struct run_queue){ .index = i, .yielded = g_ptr_array_new(), .timer = NEVER };
    return queues;
}

void run_queues_destroy(struct run_queue *queues, const struct topology *topology)
{
    for (int32_t i = 0; i < topology->site_count; i++) {
        job_queue_clear(&queues[i].jobs);
        g_ptr_array_unref(queues[i].yielded);
        LIST_FREE(queues[i].found.shares);
    }
    g_free(queues);
}

int64_t run_queue_cycle_from(const struct grid *grid, int64_t time)
{
    const int64_t cycle = grid->poll ? grid->poll : grid->hook.cycle;

    if (cycle > 0)
        time = later_by(time, (cycle - (time % cycle + grid->poll_phase) % cycle) % cycle);
    return time;
}

void run_queue_call_pass(struct grid *grid, struct run_queue *queue, int64_t time)
{
    time = run_queue_cycle_from(grid, time);
    if (time >= queue->timer)
        return;
    queue->timer = time;
    grid_touch(grid, ROW_SITE, queue->index);
    grid_post(grid, EVENT_PASS, time, queue->index);
}

static void note_change(struct grid *grid, struct run_queue *queue, enum queue_change change)
{
    if (queue->jobs.count == 0 && queue->yielded->len == 0)
        return;
    if (grid->options.discipline->notice) {
        grid->options.discipline->notice(queue, change, grid->discipline);
        grid_touch(grid, ROW_SITE, queue->index);
    }
    run_queue_call_pass(grid, queue, grid->now);
}

void run_queue_note_release(struct grid *grid, struct run_queue *queue)
{
    note_change(grid, queue, QUEUE_RELEASED);
}

void run_queue_break_promises(struct grid *grid, struct run_queue *queue)
{
    note_change(grid, queue, QUEUE_UPSET);
}

void run_queues_break_promises(struct grid *grid)
{
    for (int32_t i = 0; i < grid->topology->site_count; i++)
        run_queue_break_promises(grid, &grid->queues[i]);
}
