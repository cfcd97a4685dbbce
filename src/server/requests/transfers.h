/* transfers.h - file transfers as "pbsgrid status" and "pbsgrid explain" get them. */
#ifndef PBSGRID_REQUESTS_TRANSFERS_H
#define PBSGRID_REQUESTS_TRANSFERS_H

#include "server/state/system.h"

#include <jansson.h>

/* The latest that ended between sites, oldest first. */
json_t *transfers_recent(const struct system *system);

/* The first TRANSFER_LOG_LENGTH to arrive of those that the job waits for or, for NULL, of all
 * between sites. count, which may be NULL, gets how many there are. */
json_t *transfers_under_way(const struct system *system, const struct live_job *job,
                            int64_t *count);

#endif
