/* task_graph.h - the order among a workload's rows: segments and the critical path. A row's parents
 * are those that it names, and the writers of its inputs. Arrays are by row. */
#ifndef PBSGRID_WORKLOAD_TASK_GRAPH_H
#define PBSGRID_WORKLOAD_TASK_GRAPH_H

#include "base/array.h"
#include "workload/workload.h"

typedef struct task_graph {
    int32_t *order;    /* the rows, each after all its parents */
    int32_t *segments; /* from 1: the first after those of all its parents */
    /* On a grid without limits, at speed 1, after the first submission: */
    int64_t *starts, *ends;
    int32_t *awaited;         /* the parent whose end lets it start, or NONE */
    struct slice *parents_of; /* of parents, where none is repeated */
    LIST_OF(int32_t) parents; /* one for each edge */
    int32_t segment_count;
    int32_t last; /* the row that ends the critical path; NONE if there are no rows */
} task_graph_t;

/* For a workload that has been read, and so has no cycle. The cost is that of its edges. */
void task_graph_build(struct task_graph *graph, const struct workload *workload);
void task_graph_clear(struct task_graph *graph); /* may be all zero */
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(task_graph_t, task_graph_clear)

/* The length of the critical path. */
static inline int64_t task_graph_length(const struct task_graph *graph)
{
    return graph->last == NONE ? 0 : graph->ends[graph->last];
}

#endif
