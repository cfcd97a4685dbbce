/* dispatch.h - a job's way from the scheduler that placed it to its site. */
#ifndef PBSGRID_SCHEDULE_DISPATCH_H
#define PBSGRID_SCHEDULE_DISPATCH_H

#include "grid/state/job.h"

/* The grid scheduler sends the job to the site's scheduler. */
void dispatch_to_site(struct grid *grid, struct job *job, int32_t site);

#endif
