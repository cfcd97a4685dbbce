#include "grid/state/wait_lists.h"

#include "grid/state/model.h"

int64_t line_rank(const struct grid *grid, const struct job *job)
{
    if (job->forced)
        return INT64_MIN;
    if (!grid->options.order->rank)
        return 0;

    const struct job_view view = { job };

    return grid->options.order->rank(&view, &grid->order_state);
}

static struct job_queue *queue_of(struct grid *grid, const struct job *job)
{
    const int32_t index = job->line_index;

    if (job->line == LINE_BATCH)
        return &grid->batch;
    if (job->line == LINE_STRANDED)
        return &grid->stranded;
    if (job->line == LINE_OFFERED)
        return &grid->offered.jobs;
    if (job->line == LINE_RUN)
        return &grid->queues[index].jobs;
    if (job->line == LINE_SPACE)
        return &grid->agents[index].for_space.jobs;
    if (!grid->waiters[index])
        grid->waiters[index] = g_new0(struct waiters, 1);
    return &grid->waiters[index]->jobs;
}

void line_join(struct grid *grid, struct job *job, enum job_line line, int32_t index, int64_t rank)
{
    job->line = line;
    job->line_index = index;
    job->rank = rank;
    job_queue_insert(queue_of(grid, job), job);
    grid_touch(grid, ROW_JOB, job->id);
}

void line_leave(struct grid *grid, struct job *job)
{
    if (job->line == LINE_NONE)
        return;
    job_queue_remove(queue_of(grid, job), job);
    job->line = LINE_NONE;
    job->line_index = 0;
    job->rank = 0;
    grid_touch(grid, ROW_JOB, job->id);
}

void line_wake(struct grid *grid, struct waiters *waiters, enum event_kind kind, int32_t index)
{
    if (!waiters || waiters->jobs.count == 0 || waiters->woken)
        return;
    waiters->woken = true;
    grid_post(grid, kind, grid->now, index);
}

void line_wake_resource(struct grid *grid, int32_t resource)
{
    line_wake(grid, grid->waiters[resource], EVENT_RELEASED, resource);
}

void line_wake_claims(struct grid *grid, const claim_list *claims)
{
    for (int32_t i = 0; i < claims->count; i++)
        line_wake_resource(grid, claims->items[i].resource);
}

void line_wake_space(struct grid *grid, int32_t site)
{
    line_wake(grid, &grid->agents[site].for_space, EVENT_SPACE, site);
}

void line_retry(struct grid *grid, int32_t resource)
{
    struct waiters *waiters = grid->waiters[resource];

    while (waiters->jobs.count > 0) {
        struct job *job = job_queue_first(&waiters->jobs);

        job_cancel_bookings(grid, job);
        grid->options.model->retry(grid, job);
        if (job->line == LINE_RESOURCE && job->line_index == resource)
            break;
    }
    waiters->woken = false;
}
