/* status.h - the one place where a PBS job takes the engine's word on its state. */
#ifndef PBSGRID_RULES_STATUS_H
#define PBSGRID_RULES_STATUS_H

#include "batch/jobs/batch.h"

/* Gives notice of the job's start, return or end, and tells its dependants. */
void status_take(struct batch *batch, const struct job_status *status);

/* Ends a job that the engine would not take. */
void status_reject(struct batch *batch, struct live_job *job, const char *reason);

#endif
