/* rows.h - turns the tasks of workflows into a workload's rows. */
#ifndef PBSGRID_WORKFLOW_ROWS_H
#define PBSGRID_WORKFLOW_ROWS_H

#include "workload/workflow/workflow.h"
#include "workload/workload.h"

/* For all of workload.workflows. The task that writes an input becomes a parent. Refuses an id used
 * twice, an unknown id or site, a cycle, and an input with neither size nor replica. grid may be
 * NULL. */
int workflow_rows_add(struct workload *workload, const struct topology *grid, struct error *err);

#endif
