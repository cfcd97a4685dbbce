#include "grid/run/lifecycle.h"

#include "grid/booking/nodes.h"
#include "grid/data/checkpoint.h"
#include "grid/data/input_bookings.h"
#include "grid/data/outputs.h"
#include "grid/state/model.h"
#include "grid/state/sites.h"
#include "grid/state/wait_lists.h"

void job_cancel_bookings(struct grid *grid, struct job *job)
{
    /* It may have held up the jobs behind it. */
    if (job->waits_in == WAIT_RUN)
        run_queue_call_pass(grid, &grid->queues[job->wait_index], grid->now);
    wait_list_leave(grid, job);
    site_uncount_queued(grid, job);
    inputs_release(grid, job);
    nodes_release(grid, job);
    job_set_timer(grid, job, job->timer_kind, NEVER);
    wait_lists_wake_offers(grid);
    if (job->end == NEVER)
        job->start = job->limit = job->stage_in_start = job->stage_in_end = NEVER;
}

void job_withdraw(struct grid *grid, struct job *job)
{
    job_cancel_bookings(grid, job);
    job_drop_plan(grid, job);
    index_list_clear(&job->visited);
    job->site = job->asked_by = NONE;
    job->forced = false;
    if (job->own_need)
        job->need = g_steal_pointer(&job->own_need);
    job->existing_inputs = 0;
    job_set_timer(grid, job, EVENT_ARRIVE, grid->now);
    job_enter(grid, job, JOB_HELD, NULL);
}

void job_displace(struct grid *grid, struct job *job)
{
    job->displaced = true;
    job_withdraw(grid, job);
}

void job_finish(struct grid *grid, struct job *job, enum job_outcome outcome,
                const struct reason *reason)
{
    job_cancel_bookings(grid, job);
    outputs_abandon(grid, job);
    checkpoint_discard(grid, job);
    job->outcome = outcome;
    job_enter(grid, job, JOB_DONE, reason);
    job_retire(grid, job);
}

/* The scheduler that has the job. */
static struct party scheduler_of(const struct grid *grid, const struct job *job)
{
    const struct model *model = grid->options.model;

    if (job->site != NONE)
        return (struct party){ model->queue_scheduler, job->site };
    return service_is_grid_wide(model->reception) ? CENTRAL(GRID_SCHEDULER)
                                                  : AT(SITE_SCHEDULER, job->origin);
}

void job_reject(struct grid *grid, struct job *job, const struct reason *reason)
{
    const bool by_fault = job->displaced && job_has_deadline(job);

    trace_message(grid, job->id, scheduler_of(grid, job), CENTRAL(USER), "REJECTED");
    job->site = NONE;
    job_finish(grid, job, OUTCOME_REJECTED, by_fault ? BECAUSE(REASON_DEADLINE_BY_FAULT) : reason);
}
