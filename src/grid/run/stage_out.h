/* stage_out.h - takes a job's outputs to their storage, once its cores are free. */
#ifndef PBSGRID_RUN_STAGE_OUT_H
#define PBSGRID_RUN_STAGE_OUT_H

#include "grid/state/job.h"

/* The job's run has ended with job->outcome and job->reason. It is done when its last output is
 * stored. */
void stage_out_begin(struct grid *grid, struct job *job);

void stage_out_stored(struct grid *grid, struct job *job, int32_t index); /* an arrival_handler */

/* Tries the outputs that wait for the site's space. */
void stage_out_retry(struct grid *grid, int32_t site);

/* Cancels the output's transfer, and has it tried again later in this instant. */
void stage_out_redo(struct grid *grid, struct job *job, struct job_output *output);

#endif
