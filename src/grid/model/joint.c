/* Model III. The grid scheduler chooses nodes, interval, sources, routes and storage together, from
 * the booking tables, and sends one request for them all. The data manager has no part in it. */
#include "grid/booking/nodes.h"
#include "grid/data/input_bookings.h"
#include "grid/run/invoker.h"
#include "grid/run/lifecycle.h"
#include "grid/schedule/deadline_jobs.h"
#include "grid/schedule/dispatch.h"
#include "grid/schedule/grid_scheduler.h"
#include "grid/state/dissemination.h"
#include "grid/state/model.h"

static void plan_jointly(struct grid *grid, struct job *job)
{
    const int32_t best = grid_scheduler_choose_site(grid, job);
    struct blocker blocker = BLOCKER_FINAL;

    job->site = best;
    if (grid_scheduler_plan_anywhere(grid, job, grid->options.drop ? NULL : &blocker)) {
        deadline_job_send_plan(grid, job);
    } else if (grid->options.drop) {
        job->site = best;
        deadline_job_failed(grid, job, REASON_NO_INTERVAL);
    } else {
        deadline_job_wait(grid, job, blocker);
    }
}

static void schedule(struct grid *grid, struct job *job)
{
    trace_message(grid, job->id, CENTRAL(GRID_RECEPTION), CENTRAL(GRID_SCHEDULER), "SCHEDULE");
    if (job_has_deadline(job))
        plan_jointly(grid, job);
    else
        grid_scheduler_queue(grid, job);
}

static void book(struct grid *grid, struct job *job)
{
    trace_message(grid, job->id, CENTRAL(GRID_SCHEDULER), CENTRAL(GRID_RESERVATION), "RESERVE");
    if (!trace_answer(grid, job->id, CENTRAL(GRID_RESERVATION), CENTRAL(GRID_SCHEDULER),
                      nodes_book(grid, job, &job->plan->nodes) &&
                          inputs_book_transfers(grid, job, job->plan))) {
        job_cancel_bookings(grid, job);
        deadline_job_failed(grid, job, REASON_BOOKING_FAILED);
        return;
    }
    dispatch_to_site(grid, job, job->site);
    if (job->input_count > 0)
        trace_message(grid, job->id, CENTRAL(GRID_SCHEDULER), CENTRAL(FILE_TRANSFER), "TRANSFER");
    inputs_start_transfers(grid, job, job->plan);
    invoker_accept(grid, job);
}

const struct model model_joint = {
    .choice = { "3", "joint: the grid books nodes, network and storage in one plan" },
    .numeral = "III",
    .reception = SERVICE_GRID_RECEPTION,
    .queue_scheduler = SERVICE_GRID_SCHEDULER,
    .coallocator = SERVICE_GRID_SCHEDULER,
    .dissemination = &dissemination_joint,
    .schedule = schedule,
    .book = book,
    .retry = plan_jointly,
};
