/* stage_in.h - a job's wait for its inputs. */
#ifndef PBSGRID_SCHEDULE_STAGE_IN_H
#define PBSGRID_SCHEDULE_STAGE_IN_H

#include "grid/state/job.h"

/* For a job without a deadline: sends for its inputs, which need job->site, and has it join the run
 * queue once they have arrived. */
void stage_in_begin(struct grid *grid, struct job *job);

void stage_in_arrived(struct grid *grid, struct job *job, int32_t index); /* an arrival_handler */

#endif
