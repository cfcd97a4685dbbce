/* lifecycle.h - the turns of a job at which it gives back what it holds, in every service. */
#ifndef PBSGRID_RUN_LIFECYCLE_H
#define PBSGRID_RUN_LIFECYCLE_H

#include "grid/state/job.h"

/* Gives back all that is booked for it, and takes it out of every queue. Its site stays. */
void job_cancel_bookings(struct grid *grid, struct job *job);

/* Takes a job that does not run back to JOB_HELD, from where it is scheduled anew. */
void job_withdraw(struct grid *grid, struct job *job);
/* The same, for one that a fault has robbed of its booking or its run. */
void job_displace(struct grid *grid, struct job *job);

/* The pointer stays good until grid_tidy. If the job has a run, that must have ended. */
void job_finish(struct grid *grid, struct job *job, enum job_outcome outcome,
                const struct reason *reason);
void job_reject(struct grid *grid, struct job *job, const struct reason *reason);

#endif
