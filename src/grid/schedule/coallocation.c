#include "grid/schedule/coallocation.h"

#include "grid/booking/nodes.h"
#include "grid/booking/ruled_bookings.h"
#include "grid/run/invoker.h"
#include "grid/run/lifecycle.h"
#include "grid/schedule/dispatch.h"
#include "grid/schedule/queued_jobs.h"
#include "grid/state/model.h"

static bool book_earliest(struct grid *grid, struct job *job)
{
    const struct fit_query query = queued_job_query(grid, job, grid->firm, job->site, NEVER, false);
    struct allocation found = { 0 };
    const bool booked = ruled_find(grid, job, query, &found) && nodes_book(grid, job, &found);

    LIST_FREE(found.shares);
    return booked;
}

void coallocation_book(struct grid *grid, struct job *job)
{
    const struct party scheduler = { grid->options.model->coallocator, job->origin };

    trace_message(grid, job->id, scheduler, CENTRAL(GRID_RESERVATION), "RESERVE");
    if (!trace_answer(grid, job->id, CENTRAL(GRID_RESERVATION), scheduler,
                      book_earliest(grid, job))) {
        job_reject(grid, job, BECAUSE(REASON_NO_COMMON_START));
        return;
    }
    if (model_has_one_queue(grid->options.model))
        dispatch_to_site(grid, job, job->site);
    invoker_accept(grid, job);
}
