/* site_scheduler.h - a site's own scheduler, in the models where the site books for itself. */
#ifndef PBSGRID_SCHEDULE_SITE_SCHEDULER_H
#define PBSGRID_SCHEDULE_SITE_SCHEDULER_H

#include "grid/state/job.h"

/* Books the nodes of job->plan, and then its data. With both the job awaits its start; with a
 * failure, everything booked for it is cancelled. */
bool site_scheduler_book(struct grid *grid, struct job *job);

#endif
