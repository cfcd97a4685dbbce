/* deadline_jobs.h - what the models share in booking a job with a deadline: sending its plan, and
 * what follows a failure. */
#ifndef PBSGRID_SCHEDULE_DEADLINE_JOBS_H
#define PBSGRID_SCHEDULE_DEADLINE_JOBS_H

#include "grid/estimate/plan_search.h"

/* Sends job->plan to the model's book step: at once, or after the control latency. */
void deadline_job_send_plan(struct grid *grid, struct job *job);

/* After a failure with nothing left booked: drops the job for that cause, or takes it to the
 * model's retry step. */
void deadline_job_failed(struct grid *grid, struct job *job, enum reason_code cause);

/* Has the job wait on the resource that refused it, or rejects it. */
void deadline_job_wait(struct grid *grid, struct job *job, struct blocker blocker);
void deadline_job_give_up(struct grid *grid, struct job *job);

/* Tries the resource's waiters in order, until it refuses one again. */
void deadline_jobs_retry(struct grid *grid, int32_t resource);

#endif
