/* host_kinds.h - what a log's hosts show together, beyond the least that each one must have had.
 * The results are by host, and the caller frees them. */
#ifndef PBSGRID_STUDY_HOST_KINDS_H
#define PBSGRID_STUDY_HOST_KINDS_H

#include "workload/workload.h"

/* Never less than the record needs. All are UNLIMITED if no job asked for memory. */
int64_t *host_kinds_memory(const struct workload *workload);

/* How few hosts have the scarcest thing that a job asked of each: its name, a property, or so much
 * memory, as host_kinds_memory gives it. For a host with nothing scarce, the number of all hosts.
 */
int32_t *host_kinds_peers(const struct workload *workload, const int64_t *memory);

#endif
