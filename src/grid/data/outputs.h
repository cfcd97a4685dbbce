/* outputs.h - the sending of a job's outputs and checkpoint images from its first node. */
#ifndef PBSGRID_DATA_OUTPUTS_H
#define PBSGRID_DATA_OUTPUTS_H

#include "grid/data/transfers.h"

/* Books and starts the transfer to that storage, which has room. False if it would never arrive. */
bool output_send(struct grid *grid, struct job *job, enum transfer_role role, int32_t index,
                 int32_t storage);

/* The output is stored, or given up: its file has one producer less. */
void output_settle(struct grid *grid, struct job *job, struct job_output *output);

/* Gives up the outputs that are not stored yet. */
void outputs_abandon(struct grid *grid, struct job *job);

/* Takes up again what a job that was saved writes and sends. */
void outputs_resume(struct job *job);

/* Where the output of a run at the site goes. Without a target of its own it stays, or goes to the
 * first site that it can reach if that one has no storage. */
int32_t output_target(const struct grid *grid, const struct job_output *output, int32_t site);

#endif
