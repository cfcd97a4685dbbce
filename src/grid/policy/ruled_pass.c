#include "grid/policy/ruled_pass.h"

#include "grid/policy/priority.h"
#include "grid/policy/steward.h"
#include "grid/policy/usage_limits.h"
#include "grid/state/discipline.h"
#include "grid/state/wait_lists.h"

struct ranking {
    struct grid *grid;
    struct policy_ledger *ledger;
    int64_t time;
};

int64_t ruled_pass_rank_of(const struct grid *grid, const struct job *job, int64_t time)
{
    return steward_ranks(grid->steward) ? priority_rank(grid, job, time)
                                        : wait_list_rank(grid, job);
}

static void rank(struct job *job, void *context)
{
    const struct ranking *ranking = context;
    const struct grid *grid = ranking->grid;

    standing_at(grid->steward, ranking->ledger, job);
    job->rank = ruled_pass_rank_of(grid, job, ranking->time);
}

void ruled_pass_rank(struct grid *grid, struct run_queue *queue, int64_t time)
{
    job_queue_sort(&queue->jobs, rank,
                   &(struct ranking){ grid, &grid->steward->ledgers[queue->index], time });
}

static void put_last_if_over(struct job *job, void *grid)
{
    struct reason why;

    if (!job->forced && !usage_limits_allow(grid, job, LEVEL_SOFT, &why))
        job->rank = INT64_MAX / 2 + CLAMP(job->rank, INT64_MIN / 4, INT64_MAX / 4);
}

/* Returns whether any job is beyond a limit on waiting jobs. Such a job does not age. */
static bool mark_surplus(struct grid *grid, struct policy_ledger *ledger)
{
    struct queue_cursor cursor = { 0 };
    struct reason why;
    bool any = false;

    usage_limits_begin_list(ledger);
    for (struct job *job; (job = job_queue_next(&ledger->queue->jobs, &cursor));) {
        const bool surplus = steward_allows(grid, job, LEVEL_HARD, &why) &&
                             !usage_limits_enlist(grid, job, LEVEL_HARD);

        if (job->standing->surplus && !surplus)
            job->standing->since = grid->now;
        usage_limits_mark(grid, job, surplus);
        any |= surplus;
    }
    return any;
}

bool ruled_pass_allows(struct grid *grid, const struct run_queue *queue, const struct job *job)
{
    struct policy_ledger *ledger = &grid->steward->ledgers[queue->index];
    struct reason why;

    if (standing_at(grid->steward, ledger, job)->surplus)
        return false;
    usage_limits_refresh(grid, ledger);
    if (steward_allows(grid, job, ledger->level, &why)) {
        ledger->any_allowed = true;
        return true;
    }
    ledger->soft_refusal |= why.soft;
    return false;
}

/* First the jobs within their soft limits, and then the others behind them. */
static int64_t pass_by_levels(struct grid *grid, struct run_queue *queue,
                              struct policy_ledger *ledger)
{
    const struct discipline *discipline = grid->options.discipline;

    ledger->level = LEVEL_SOFT;

    const int64_t timer = discipline->pass(grid, queue, grid->discipline);

    ledger->level = LEVEL_HARD;
    if (!ledger->soft_refusal)
        return timer;
    job_queue_sort(&queue->jobs, put_last_if_over, grid);
    return discipline->pass(grid, queue, grid->discipline);
}

static int64_t pass_at_event(struct grid *grid, struct run_queue *queue,
                             struct policy_ledger *ledger)
{
    const struct steward *steward = grid->steward;

    if (steward_ranks(steward) || steward->has_limits)
        ruled_pass_rank(grid, queue, grid->now);
    else
        wait_list_update_ranks(grid, queue);
    usage_limits_refresh(grid, ledger);

    /* The walk also tells each job's terms how many nodes are left. */
    const bool surplus = (steward->has_limit[MOST_WAITING] || steward->has_limit[MOST_NODES]) &&
                         mark_surplus(grid, ledger);
    const int64_t timer = pass_by_levels(grid, queue, ledger);
    const int64_t wake = MIN(ledger->wake, ledger->any_allowed ? steward_next_edge(grid) : NEVER);

    if (surplus && ledger->starts > 0)
        return grid->now;
    return queue->jobs.count > 0 && wake <= steward_patience(grid, ledger) ? MIN(timer, wake)
                                                                           : timer;
}

int64_t ruled_pass(struct grid *grid, struct run_queue *queue)
{
    struct policy_ledger *ledger = &grid->steward->ledgers[queue->index];

    if (grid->now < ledger->due)
        ledger->last_change = grid->now;
    ledger->passing = true;
    ledger->soft_refusal = ledger->any_allowed = false;
    ledger->starts = 0;
    ledger->wake = NEVER;

    const int64_t timer = grid->steward->polls
                              ? grid->options.discipline->pass(grid, queue, grid->discipline)
                              : pass_at_event(grid, queue, ledger);

    ledger->passing = false;
    ledger->due = timer;
    return timer;
}

void ruled_pass_resume(struct grid *grid)
{
    grid->steward->restoring = false;
    for (int32_t i = 0; i < grid->topology->site_count; i++)
        ruled_pass_rank(grid, &grid->queues[i], grid->now);
}
