/* recorded_hosts.h - puts a log's job where the log says that it ran. */
#ifndef PBSGRID_REPLAY_RECORDED_HOSTS_H
#define PBSGRID_REPLAY_RECORDED_HOSTS_H

#include "workload/workload.h"

/* Fills chunks with a struct chunk for each of the row's hosts, which borrows the node's name.
 * False unless the grid has them all, and they meet the job's request. origin may be NONE. */
bool recorded_hosts_list(const struct workload *workload, int32_t row, const struct topology *grid,
                         int32_t origin, GArray *chunks);

#endif
