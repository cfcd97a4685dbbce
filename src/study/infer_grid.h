/* infer_grid.h - a grid for a workload that comes without one. Each function appends to how a
 * clause on what was inferred and what invented. */
#ifndef PBSGRID_STUDY_INFER_GRID_H
#define PBSGRID_STUDY_INFER_GRID_H

#include "workload/workload.h"

/* Sites and nodes only: a site for each origin, or one for all. The caller owns the result; NULL
 * for a grid that would pass a limit. With as_recorded it has room for every recorded start. */
struct topology *infer_grid(const struct workload *workload, bool as_recorded, GString *how,
                            struct error *err);

/* Adds what storage and links the workload needs, without limits. */
void infer_unlimited_fabric(struct topology *grid, const struct workload *workload, GString *how);

/* The node that stands for a log's host to a job from origin (which may be NONE), or NONE. A host
 * that the jobs of several sites used is a node of each. */
int32_t infer_node_of_host(const struct topology *grid, const char *host, int32_t origin);

#endif
