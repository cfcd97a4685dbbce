/* job_changes.h - what --estimates, --max-walltime and --shake do to a study's jobs. Each takes a
 * view whose jobs, and for a shake whose runs and needs, are its own copies. */
#ifndef PBSGRID_STUDY_JOB_CHANGES_H
#define PBSGRID_STUDY_JOB_CHANGES_H

#include "study/window.h"

/* estimate is a factor, or 0 to keep the requests; cap is NEVER for none. Returns a sentence on
 * what was done, which the caller frees. */
char *jobs_change_walltimes(struct workload *view, const struct window *window, int64_t estimate,
                            int64_t cap);

/* Leaves the view with an order of its own, or with none. */
void jobs_shake(struct workload *view, const struct window *window, int64_t reach, int64_t seed);

#endif
