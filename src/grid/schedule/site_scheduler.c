#include "grid/schedule/site_scheduler.h"

#include "grid/booking/nodes.h"
#include "grid/run/invoker.h"
#include "grid/run/lifecycle.h"
#include "grid/state/dissemination.h"
#include "grid/state/model.h"

bool site_scheduler_book(struct grid *grid, struct job *job)
{
    const struct party scheduler = AT(SITE_SCHEDULER, job->site);
    const struct party reservation = AT(SITE_RESERVATION, job->site);

    trace_message(grid, job->id, scheduler, reservation, "RESERVE");
    if (!trace_answer(grid, job->id, reservation, scheduler,
                      nodes_book(grid, job, &job->plan->nodes)))
        return false;
    if (!grid->options.model->dissemination->request_inputs(grid, job, scheduler)) {
        trace_message(grid, job->id, scheduler, reservation, "CANCEL");
        job_cancel_bookings(grid, job);
        return false;
    }
    invoker_accept(grid, job);
    return true;
}
