/* data_manager.h - the two ways in which a job's data request is served. */
#ifndef PBSGRID_DATA_DATA_MANAGER_H
#define PBSGRID_DATA_DATA_MANAGER_H

#include "grid/state/job.h"

/* Both book the data of job->plan, start its transfers, and answer the client. */

/* Hierarchical: the site books its local files, and asks DM for the others. */
bool ldm_request(struct grid *grid, struct job *job, struct party client);
/* Central: DM brings every input to the node. */
bool dm_request(struct grid *grid, struct job *job, struct party client);

/* A job without a deadline, at job->site: its inputs are booked eagerly, and it joins the run queue
 * once they have arrived. book is the model's way of booking job->plan's data. */
void stage_in(struct grid *grid, struct job *job, struct party client,
              bool (*book)(struct grid *, struct job *, struct party));

#endif
