/* Model III. The grid scheduler chooses nodes, interval, sources, routes and storage together, from
 * the booking tables, and sends one request for them all. The data manager has no part in it. */
#include "grid/booking/nodes.h"
#include "grid/run/runs.h"
#include "grid/schedule/grid_scheduler.h"
#include "grid/state/model.h"

static void plan_jointly(struct grid *grid, struct job *job)
{
    struct refusal refusal = REFUSAL_FINAL;

    job->site = NONE;
    if (gss_plan_anywhere(grid, job, grid->options.drop ? NULL : &refusal))
        plan_submit(grid, job);
    else if (grid->options.drop)
        job_reject(grid, job, NO_INTERVAL);
    else
        plan_wait(grid, job, refusal);
}

static void call_fts(struct grid *grid, struct job *job)
{
    if (job->input_count > 0)
        tell(grid, job->id, CENTRAL(GSS), CENTRAL(FTS), "TRANSFER");
    rs_start_transfers(grid, job, job->plan);
}

/* For a job without a deadline, whose nodes the discipline finds later. */
static bool book_data(struct grid *grid, struct job *job, struct party gss)
{
    tell(grid, job->id, gss, CENTRAL(RS), "RESERVE");
    if (!answer(grid, job->id, CENTRAL(RS), gss, rs_book_transfers(grid, job, job->plan)))
        return false;
    call_fts(grid, job);
    return true;
}

static void schedule(struct grid *grid, struct job *job)
{
    tell(grid, job->id, CENTRAL(GJSS), CENTRAL(GSS), "SCHEDULE");
    if (job_has_deadline(job))
        plan_jointly(grid, job);
    else
        gss_queue(grid, job, book_data);
}

static void book(struct grid *grid, struct job *job)
{
    tell(grid, job->id, CENTRAL(GSS), CENTRAL(RS), "RESERVE");
    if (!answer(grid, job->id, CENTRAL(RS), CENTRAL(GSS),
                lrs_book_nodes(grid, job, &job->plan->nodes) &&
                    rs_book_transfers(grid, job, job->plan))) {
        job_cancel_bookings(grid, job);
        plan_failed(grid, job, BOOKING_FAILED);
        return;
    }
    gjdm_dispatch(grid, job, job->site);
    call_fts(grid, job);
    jim_accept(grid, job);
}

const struct model model_joint = {
    .choice = { "3", "joint: the grid books nodes, network and storage in one plan" },
    .numeral = "III",
    .central = true,
    .sees_bookings = true,
    .schedule = schedule,
    .book = book,
    .retry = plan_jointly,
};
