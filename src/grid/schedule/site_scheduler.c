#include "grid/schedule/site_scheduler.h"

#include "grid/booking/nodes.h"
#include "grid/data/data_manager.h"
#include "grid/run/runs.h"

void sss_queue(struct grid *grid, struct job *job)
{
    stage_in(grid, job, AT(SSS, job->site), ldm_request);
}

bool sss_book(struct grid *grid, struct job *job)
{
    const struct party sss = AT(SSS, job->site);
    const struct party lrs = AT(LRS, job->site);

    tell(grid, job->id, sss, lrs, "RESERVE");
    if (!answer(grid, job->id, lrs, sss, lrs_book_nodes(grid, job, &job->plan->nodes)))
        return false;
    if (!ldm_request(grid, job, sss)) {
        tell(grid, job->id, sss, lrs, "CANCEL");
        job_cancel_bookings(grid, job);
        return false;
    }
    jim_accept(grid, job);
    return true;
}
