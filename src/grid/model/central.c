/* Model II. The grid scheduler picks site, nodes and interval, books them, and then asks the data
 * manager for the data. It does not choose sources or routes. The site only passes the job on. */
#include "grid/booking/nodes.h"
#include "grid/data/data_manager.h"
#include "grid/run/runs.h"
#include "grid/schedule/grid_scheduler.h"
#include "grid/state/model.h"

/* A later start at its site, if it has one, and then the other sites. */
static void retry(struct grid *grid, struct job *job)
{
    struct refusal refusal = REFUSAL_FINAL;

    if (gss_plan_anywhere(grid, job, &refusal))
        plan_submit(grid, job);
    else
        plan_wait(grid, job, refusal);
}

static void schedule(struct grid *grid, struct job *job)
{
    tell(grid, job->id, CENTRAL(GJSS), CENTRAL(GSS), "SCHEDULE");
    if (!job_has_deadline(job)) {
        gss_queue(grid, job, dm_request);
        return;
    }
    job->site = gss_choose_site(grid, job);
    if (plan_proposal(grid, job, job->site))
        plan_submit(grid, job);
    else
        plan_failed(grid, job, NO_INTERVAL);
}

static void book(struct grid *grid, struct job *job)
{
    tell(grid, job->id, CENTRAL(GSS), CENTRAL(RS), "RESERVE");
    if (!answer(grid, job->id, CENTRAL(RS), CENTRAL(GSS),
                lrs_book_nodes(grid, job, &job->plan->nodes))) {
        plan_failed(grid, job, BOOKING_FAILED);
    } else if (!dm_request(grid, job, CENTRAL(GSS))) {
        tell(grid, job->id, CENTRAL(GSS), CENTRAL(RS), "CANCEL");
        job_cancel_bookings(grid, job);
        plan_failed(grid, job, BOOKING_FAILED);
    } else {
        gjdm_dispatch(grid, job, job->site);
        jim_accept(grid, job);
    }
}

const struct model model_central = {
    .choice = { "2", "central: the grid books nodes first, and then asks for the data" },
    .numeral = "II",
    .central = true,
    .schedule = schedule,
    .book = book,
    .retry = retry,
};
