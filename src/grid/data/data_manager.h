/* data_manager.h - the grid's data manager, which serves requests for files to be moved. */
#ifndef PBSGRID_DATA_DATA_MANAGER_H
#define PBSGRID_DATA_DATA_MANAGER_H

#include "grid/state/job.h"
#include "grid/state/trace.h"

/* Books and starts the transfers of job->plan, and answers the client. */
bool data_manager_request_inputs(struct grid *grid, struct job *job, struct party client);

/* Takes the request to store one of the job's files, and returns who plans its route. */
struct party data_manager_request_output(const struct grid *grid, const struct job *job);

#endif
