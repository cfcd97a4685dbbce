/* standing.h - why a job waits or did not succeed, in the words that users read. */
#ifndef PBSGRID_REQUESTS_STANDING_H
#define PBSGRID_REQUESTS_STANDING_H

#include "server/state/system.h"

/* A clause that the caller frees, or NULL if there is nothing to say. */
char *job_standing(const struct system *system, const struct live_job *job);

#endif
