/* site_scheduler.h - a site's own scheduler, in the models where the site books for itself. */
#ifndef PBSGRID_SCHEDULE_SITE_SCHEDULER_H
#define PBSGRID_SCHEDULE_SITE_SCHEDULER_H

#include "grid/state/job.h"

/* A job without a deadline: asks LDM for its data, and leaves it to the site's discipline. */
void sss_queue(struct grid *grid, struct job *job);

/* Asks LRS for the nodes of job->plan, and LDM for its data. With two OKs the job goes to JIM; with
 * a failure, everything booked for it is cancelled. */
bool sss_book(struct grid *grid, struct job *job);

#endif
