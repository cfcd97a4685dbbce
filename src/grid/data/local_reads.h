/* local_reads.h - how much of its inputs a job with a deadline reads from its site's storage while
 * it runs. */
#ifndef PBSGRID_DATA_LOCAL_READS_H
#define PBSGRID_DATA_LOCAL_READS_H

#include "grid/state/job.h"

/* Sets the rate of each fetch that has a storage to read from: the file's size over the length of
 * the run. Where a storage element or the node's port could never carry those rates, they are
 * lowered in proportion. */
void local_reads_set_rates(const struct grid *grid, const struct job *job,
                           struct booking_plan *plan);

/* The bytes of that input that those rates leave unread. */
int64_t local_reads_rest(const struct grid *grid, const struct job *job,
                         const struct booking_plan *plan, int32_t input);

#endif
