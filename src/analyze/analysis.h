/* analysis.h - a workflow's segments and critical path. */
#ifndef PBSGRID_ANALYZE_ANALYSIS_H
#define PBSGRID_ANALYZE_ANALYSIS_H

#include "workload/task_graph.h"
#include "workload/workflow/workflow.h"

/* The workload and the name are borrowed. */
struct analysis {
    const struct workload *workload;
    const char *name;
    struct task_graph graph;
    struct index_list *segments; /* from 0; the rows of each in their own order */
    struct index_list path;      /* from its last row back */
    bool *critical;
    double work; /* in core seconds */
};

/* path names a workflow that has no name of its own. */
void analysis_build(struct analysis *analysis, const struct workload *workload, const char *path);
void analysis_clear(struct analysis *analysis);

int64_t analysis_runtime(const struct analysis *analysis, int32_t row);
/* A row of a job table has an empty task. */
const struct task *analysis_task(const struct analysis *analysis, int32_t row);

#endif
