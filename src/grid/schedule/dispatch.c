#include "grid/schedule/dispatch.h"

#include "grid/state/trace.h"

void dispatch_to_site(struct grid *grid, struct job *job, int32_t site)
{
    job->site = site;
    trace_message(grid, job->id, CENTRAL(GRID_SCHEDULER), CENTRAL(GRID_DISPATCHER), "DISPATCH");
    trace_message(grid, job->id, CENTRAL(GRID_DISPATCHER), AT(SITE_RECEPTION, site), "SUBMIT");
    trace_message(grid, job->id, AT(SITE_RECEPTION, site), AT(SITE_SCHEDULER, site), "SCHEDULE");
}
