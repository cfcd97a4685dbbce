/* stage_out.h - takes a job's outputs to their storage, once its cores are free. */
#ifndef PBSGRID_RUN_STAGE_OUT_H
#define PBSGRID_RUN_STAGE_OUT_H

#include "grid/state/job.h"

/* The job's run has ended with job->outcome. It is done when its last output is stored. */
void stage_out_begin(struct grid *grid, struct job *job, const char *reason);

void stage_out_stored(struct grid *grid, struct job *job, struct job_output *output);

/* Tries the outputs that wait for the site's space. */
void stage_out_retry(struct grid *grid, int32_t site);

/* Gives up the outputs that are not stored yet. */
void stage_out_abandon(struct grid *grid, struct job *job);

/* Books and starts the sending of one of the job's files from its first node to that storage, which
 * has room. index is the subscription's. False if it would never arrive. */
bool stage_out_send(struct grid *grid, struct job *job, struct job_output *output, int32_t index,
                    int32_t storage);

/* Cancels the output's transfer, and has it tried again later in this instant. */
void stage_out_redo(struct grid *grid, struct job *job, struct job_output *output);

#endif
