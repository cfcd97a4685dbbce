#include "grid/state/wait_lists.h"

#include "grid/state/policy_state.h"
#include "grid/state/policy_views.h"
#include "grid/state/queue_lines.h"
#include "grid/state/sites.h"

struct waiters {
    struct job_queue jobs;
    bool woken; /* an event for them is on its way */
};

struct booked_waiters {
    struct backlog jobs;
    bool woken;
};

struct wait_lists {
    struct waiters period, stranded, offer, members;
    struct waiters *space;         /* by site */
    struct booked_waiters *booked; /* by site, and one more */
    struct waiters **resources;    /* each made on first use */
    int32_t site_count, resource_count;
    struct policy_state order;
    int64_t charges; /* counts the times that ranks went out of date */
};

struct wait_lists *wait_lists_create(const struct grid *grid)
{
    struct wait_lists *lists = g_new0(struct wait_lists, 1);

    lists->site_count = grid->topology->site_count;
    lists->resource_count = grid->firm->count;
    lists->space = g_new0(struct waiters, (gsize)lists->site_count);
    lists->booked = g_new0(struct booked_waiters, (gsize)lists->site_count + 1);
    lists->resources = g_new0(struct waiters *, (gsize)lists->resource_count);
    policy_state_init(&lists->order, grid, "order");
    return lists;
}

void wait_lists_destroy(struct wait_lists *lists)
{
    for (int32_t i = 0; i < lists->site_count; i++)
        job_queue_clear(&lists->space[i].jobs);
    for (int32_t i = 0; i <= lists->site_count; i++)
        LIST_FREE(lists->booked[i].jobs.entries);
    for (int32_t i = 0; i < lists->resource_count; i++) {
        if (lists->resources[i])
            job_queue_clear(&lists->resources[i]->jobs);
        g_free(lists->resources[i]);
    }
    job_queue_clear(&lists->period.jobs);
    job_queue_clear(&lists->stranded.jobs);
    job_queue_clear(&lists->offer.jobs);
    job_queue_clear(&lists->members.jobs);
    policy_state_clear(&lists->order);
    g_free(lists->resources);
    g_free(lists->space);
    g_free(lists->booked);
    g_free(lists);
}

/* Of any list but a run queue or a backlog. */
static struct waiters *waiters_of(struct wait_lists *lists, enum wait_list list, int32_t index)
{
    switch (list) {
    case WAIT_PERIOD:
        return &lists->period;
    case WAIT_STRANDED:
        return &lists->stranded;
    case WAIT_OFFER:
        return &lists->offer;
    case WAIT_MEMBER:
        return &lists->members;
    case WAIT_SPACE:
        return &lists->space[index];
    default:
        if (!lists->resources[index])
            lists->resources[index] = g_new0(struct waiters, 1);
        return lists->resources[index];
    }
}

static struct job_queue *jobs_of(struct grid *grid, enum wait_list list, int32_t index)
{
    return list == WAIT_RUN ? &grid->queues[index].jobs
                            : &waiters_of(grid->wait_lists, list, index)->jobs;
}

const struct job_queue *wait_list_jobs(struct grid *grid, enum wait_list list, int32_t index)
{
    return jobs_of(grid, list, index);
}

struct backlog *wait_list_backlog(struct grid *grid, int32_t index)
{
    return &grid->wait_lists->booked[index].jobs;
}

void wait_list_join(struct grid *grid, struct job *job, enum wait_list list, int32_t index,
                    int64_t rank)
{
    job->waits_in = list;
    job->wait_index = index;
    job->rank = rank;
    job->retries_at = list == WAIT_RESOURCE && job->site != NONE ? &grid->agents[job->site] : NULL;
    if (job->retries_at)
        job->retries_at->retrying++;
    if (list == WAIT_RUN)
        queue_lines_add(&grid->queues[index], job);
    if (list == WAIT_START)
        backlog_insert(wait_list_backlog(grid, index), grid->topology, job);
    else
        job_queue_insert(jobs_of(grid, list, index), job);
    grid_touch(grid, ROW_JOB, job->id);
}

void wait_list_leave(struct grid *grid, struct job *job)
{
    if (job->waits_in == WAIT_NONE)
        return;
    queue_lines_remove(job);
    if (job->waits_in == WAIT_START)
        backlog_remove(wait_list_backlog(grid, job->wait_index), job);
    else
        job_queue_remove(jobs_of(grid, job->waits_in, job->wait_index), job);
    if (job->retries_at)
        job->retries_at->retrying--;
    job->retries_at = NULL;
    job->waits_in = WAIT_NONE;
    job->wait_index = 0;
    job->rank = 0;
    grid_touch(grid, ROW_JOB, job->id);
}

int64_t wait_list_rank(const struct grid *grid, const struct job *job)
{
    if (job->forced)
        return INT64_MIN;
    if (!grid->options.order->rank)
        return 0;

    const struct job_view view = { job };

    return grid->options.order->rank(&view, &grid->wait_lists->order);
}

void wait_lists_charge(struct grid *grid, const struct job *job)
{
    if (!grid->options.order->charge)
        return;

    const struct job_view view = { job };

    grid->options.order->charge(
        &view, job->end - (job->in_pieces ? job->nodes.start + job->paused : job->start),
        &grid->wait_lists->order);
    grid->wait_lists->charges++;
}

static void rank_again(struct job *job, void *grid)
{
    job->rank = wait_list_rank(grid, job);
}

void wait_list_update_ranks(struct grid *grid, struct run_queue *queue)
{
    if (queue->ranked != grid->wait_lists->charges || grid->options.order->ages)
        job_queue_sort(&queue->jobs, rank_again, grid);
    queue->ranked = grid->wait_lists->charges;
}

struct policy_state *wait_lists_order_state(struct grid *grid)
{
    return &grid->wait_lists->order;
}

static void wake(struct grid *grid, struct waiters *waiters, enum event_kind kind, int32_t index)
{
    if (!waiters || waiters->jobs.count == 0 || waiters->woken)
        return;
    waiters->woken = true;
    grid_post(grid, kind, grid->now, index);
}

void wait_lists_wake_resource(struct grid *grid, int32_t resource)
{
    wake(grid, grid->wait_lists->resources[resource], EVENT_RELEASED, resource);
}

void wait_lists_wake_space(struct grid *grid, int32_t site)
{
    wake(grid, &grid->wait_lists->space[site], EVENT_SPACE, site);
}

static void wake_backlog(struct grid *grid, int32_t index)
{
    struct booked_waiters *waiters = &grid->wait_lists->booked[index];

    if (waiters->jobs.count == 0 || waiters->woken)
        return;
    waiters->woken = true;
    grid_post(grid, EVENT_MOVE_UP, grid->now, index);
}

void wait_lists_wake_booked(struct grid *grid, int32_t site)
{
    wake_backlog(grid, site);
    wake_backlog(grid, grid->wait_lists->site_count);
    wait_lists_wake_members(grid);
}

void wait_lists_wake_members(struct grid *grid)
{
    wake(grid, &grid->wait_lists->members, EVENT_MEMBERS, 0);
}

void wait_lists_wake_offers(struct grid *grid)
{
    wake(grid, &grid->wait_lists->offer, EVENT_OFFER, 0);
}

void wait_list_rearm(struct grid *grid, enum wait_list list, int32_t index)
{
    if (list == WAIT_START)
        grid->wait_lists->booked[index].woken = false;
    else
        waiters_of(grid->wait_lists, list, index)->woken = false;
}
