/* jobs.h - a workflow's tasks, or an RSL file's one job, in the form that
 * live/workflow_request.h describes. */
#ifndef PBSGRID_SUBMIT_JOBS_H
#define PBSGRID_SUBMIT_JOBS_H

#include "lib/script/script.h"
#include "workload/task_graph.h"

#include <jansson.h>

/* All is borrowed. */
struct submitted_workflow {
    const char *path;
    const char *project; /* of every task; NULL for their own */
    const struct workload *workload;
    const struct task_graph *graph;
    const int32_t *places;   /* by row: its place among the jobs that are sent */
    const int32_t *arrivals; /* by row: its place in a replay's order of arrival */
};

json_t *submit_job_of_row(const struct submitted_workflow *workflow, int32_t row);

/* project may be NULL. NULL on failure, with file and line. */
json_t *submit_job_of_rsl(const struct script *file, const char *project, struct error *err);

#endif
