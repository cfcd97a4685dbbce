/* grid_scheduler.h - the grid-wide job services: GJSS queues, GSS picks a site, and GJDM
 * dispatches. In the distributed model the origin's SJSS does the queueing. */
#ifndef PBSGRID_SCHEDULE_GRID_SCHEDULER_H
#define PBSGRID_SCHEDULE_GRID_SCHEDULER_H

#include "grid/estimate/plan_search.h"

/* Takes a job that is free to go: to the scheduler at once, or into the period's batch. */
void gjss_accept(struct grid *grid, struct job *job);
void gjss_end_period(struct grid *grid);

int32_t gss_choose_site(struct grid *grid, const struct job *job);

/* Plans the job at the first site that has a start for it: job->site if it has one, and then the
 * others, best first. On success job->site and job->plan are set. refusal may be NULL. */
bool gss_plan_anywhere(struct grid *grid, struct job *job, struct refusal *refusal);

/* The central scheduler's way with a job that has no deadline. book serves its data request. */
void gss_queue(struct grid *grid, struct job *job,
               bool (*book)(struct grid *, struct job *, struct party));

/* Books all the parts of a co-allocated job without a deadline, for their earliest common start. */
void gss_book_together(struct grid *grid, struct job *job);

void gjdm_dispatch(struct grid *grid, struct job *job, int32_t site);

#endif
