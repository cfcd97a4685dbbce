/* output_times.h - when a job's outputs would be stored, under the load that can be foreseen. */
#ifndef PBSGRID_ESTIMATE_OUTPUT_TIMES_H
#define PBSGRID_ESTIMATE_OUTPUT_TIMES_H

#include "grid/state/job.h"

struct output_times;

struct output_times *output_times_create(void);
void output_times_destroy(struct output_times *times);

/* After a run on those nodes that ends at finish. It is never sooner than on an idle grid. */
int64_t output_times_stored(struct output_times *times, struct grid *grid, const struct job *job,
                            const struct allocation *nodes, int64_t finish);

#endif
