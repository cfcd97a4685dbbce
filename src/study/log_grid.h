/* log_grid.h - adds to a grid file what it does not describe and a log's jobs ask for. */
#ifndef PBSGRID_STUDY_LOG_GRID_H
#define PBSGRID_STUDY_LOG_GRID_H

#include "workload/workload.h"

/* Memory, GPUs or a property that no node has are inferred if the grid has every host on which the
 * log shows them, so that no job is rejected for it. Returns a copy, which the caller owns, and
 * appends a clause to how; or NULL if there is nothing to add. */
struct topology *log_grid_complete(const struct topology *grid, const struct workload *workload,
                                   GString *how);

#endif
