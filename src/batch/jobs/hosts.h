/* hosts.h - a run's nodes, from the engine's numbers to the names and the order that PBS shows. */
#ifndef PBSGRID_JOBS_HOSTS_H
#define PBSGRID_JOBS_HOSTS_H

#include "batch/jobs/jobs.h"

/* Sets the job's slots, its pieces and whether it is exclusive. It must be on no host's list. */
void live_job_take_hosts(struct live_job *job, const struct job_status *status,
                         const struct topology *topology);

#endif
