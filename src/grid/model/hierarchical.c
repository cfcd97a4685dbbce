/* Model I. The grid scheduler picks only a site. The site finds nodes and an interval, and books
 * them and the data itself. The job stays at that site. */
#include "grid/schedule/deadline_jobs.h"
#include "grid/schedule/dispatch.h"
#include "grid/schedule/grid_scheduler.h"
#include "grid/schedule/site_scheduler.h"
#include "grid/schedule/stage_in.h"
#include "grid/state/dissemination.h"
#include "grid/state/model.h"

static void retry(struct grid *grid, struct job *job)
{
    struct blocker blocker = BLOCKER_FINAL;

    if (plan_earliest(grid, job, job->site, &blocker))
        deadline_job_send_plan(grid, job);
    else
        deadline_job_wait(grid, job, blocker);
}

static void schedule(struct grid *grid, struct job *job)
{
    trace_message(grid, job->id, CENTRAL(GRID_RECEPTION), CENTRAL(GRID_SCHEDULER), "SCHEDULE");
    dispatch_to_site(grid, job, grid_scheduler_choose_site(grid, job));
    if (!job_has_deadline(job))
        stage_in_begin(grid, job);
    else if (plan_proposal(grid, job, job->site))
        deadline_job_send_plan(grid, job);
    else
        deadline_job_failed(grid, job, REASON_NO_INTERVAL);
}

static void book(struct grid *grid, struct job *job)
{
    if (!site_scheduler_book(grid, job))
        deadline_job_failed(grid, job, REASON_BOOKING_FAILED);
}

const struct model model_hierarchical = {
    .choice = { "1", "hierarchical: the grid picks a site, which books nodes and data" },
    .numeral = "I",
    .reception = SERVICE_GRID_RECEPTION,
    .queue_scheduler = SERVICE_SITE_SCHEDULER,
    .coallocator = SERVICE_GRID_SCHEDULER,
    .dissemination = &dissemination_hierarchical,
    .schedule = schedule,
    .book = book,
    .retry = retry,
};
