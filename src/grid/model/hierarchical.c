/* Model I. The grid scheduler picks only a site. The site finds nodes and an interval, and books
 * them and the data itself. The job stays at that site. */
#include "grid/schedule/grid_scheduler.h"
#include "grid/schedule/site_scheduler.h"
#include "grid/state/model.h"

static void retry(struct grid *grid, struct job *job)
{
    struct refusal refusal = REFUSAL_FINAL;

    if (plan_earliest(grid, job, job->site, &refusal))
        plan_submit(grid, job);
    else
        plan_wait(grid, job, refusal);
}

static void schedule(struct grid *grid, struct job *job)
{
    tell(grid, job->id, CENTRAL(GJSS), CENTRAL(GSS), "SCHEDULE");
    gjdm_dispatch(grid, job, gss_choose_site(grid, job));
    if (!job_has_deadline(job))
        sss_queue(grid, job);
    else if (plan_proposal(grid, job, job->site))
        plan_submit(grid, job);
    else
        plan_failed(grid, job, NO_INTERVAL);
}

static void book(struct grid *grid, struct job *job)
{
    if (!sss_book(grid, job))
        plan_failed(grid, job, BOOKING_FAILED);
}

const struct model model_hierarchical = {
    .choice = { "1", "hierarchical: the grid picks a site, which books nodes and data" },
    .numeral = "I",
    .schedule = schedule,
    .book = book,
    .retry = retry,
};
