/* grid_scheduler.h - the grid's own scheduler, in the models that have one. */
#ifndef PBSGRID_SCHEDULE_GRID_SCHEDULER_H
#define PBSGRID_SCHEDULE_GRID_SCHEDULER_H

#include "grid/estimate/plan_search.h"

int32_t grid_scheduler_choose_site(struct grid *grid, const struct job *job);

/* Plans the job at the first site that has a start for it: job->site if it has one, and then the
 * others, best first. On success job->site and job->plan are set. blocker may be NULL. */
bool grid_scheduler_plan_anywhere(struct grid *grid, struct job *job, struct blocker *blocker);

/* A job without a deadline waits at the centre, and is given a site now only if it needs one. */
void grid_scheduler_queue(struct grid *grid, struct job *job);

#endif
