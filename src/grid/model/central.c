/* Model II. The grid scheduler picks site, nodes and interval, books them, and then asks the data
 * manager for the data. It does not choose sources or routes. The site only passes the job on. */
#include "grid/booking/nodes.h"
#include "grid/run/invoker.h"
#include "grid/run/lifecycle.h"
#include "grid/schedule/deadline_jobs.h"
#include "grid/schedule/dispatch.h"
#include "grid/schedule/grid_scheduler.h"
#include "grid/state/dissemination.h"
#include "grid/state/model.h"

/* A later start at its site, if it has one, and then the other sites. */
static void retry(struct grid *grid, struct job *job)
{
    struct blocker blocker = BLOCKER_FINAL;

    if (grid_scheduler_plan_anywhere(grid, job, &blocker))
        deadline_job_send_plan(grid, job);
    else
        deadline_job_wait(grid, job, blocker);
}

static void schedule(struct grid *grid, struct job *job)
{
    trace_message(grid, job->id, CENTRAL(GRID_RECEPTION), CENTRAL(GRID_SCHEDULER), "SCHEDULE");
    if (!job_has_deadline(job)) {
        grid_scheduler_queue(grid, job);
        return;
    }
    job->site = grid_scheduler_choose_site(grid, job);
    if (plan_proposal(grid, job, job->site))
        deadline_job_send_plan(grid, job);
    else
        deadline_job_failed(grid, job, REASON_NO_INTERVAL);
}

static void book(struct grid *grid, struct job *job)
{
    trace_message(grid, job->id, CENTRAL(GRID_SCHEDULER), CENTRAL(GRID_RESERVATION), "RESERVE");
    if (!trace_answer(grid, job->id, CENTRAL(GRID_RESERVATION), CENTRAL(GRID_SCHEDULER),
                      nodes_book(grid, job, &job->plan->nodes))) {
        deadline_job_failed(grid, job, REASON_BOOKING_FAILED);
    } else if (!grid->options.model->dissemination->request_inputs(grid, job,
                                                                   CENTRAL(GRID_SCHEDULER))) {
        trace_message(grid, job->id, CENTRAL(GRID_SCHEDULER), CENTRAL(GRID_RESERVATION), "CANCEL");
        job_cancel_bookings(grid, job);
        deadline_job_failed(grid, job, REASON_BOOKING_FAILED);
    } else {
        dispatch_to_site(grid, job, job->site);
        invoker_accept(grid, job);
    }
}

const struct model model_central = {
    .choice = { "2", "central: the grid books nodes first, and then asks for the data" },
    .numeral = "II",
    .reception = SERVICE_GRID_RECEPTION,
    .queue_scheduler = SERVICE_GRID_SCHEDULER,
    .coallocator = SERVICE_GRID_SCHEDULER,
    .dissemination = &dissemination_central,
    .schedule = schedule,
    .book = book,
    .retry = retry,
};
