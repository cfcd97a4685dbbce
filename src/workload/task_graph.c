#include "workload/task_graph.h"

#include "base/array.h"
#include "workload/job_links.h"

static void list_parents(struct task_graph *graph, const struct workload *workload)
{
    g_autofree int32_t *last_child = g_new0(int32_t, (gsize)workload->job_count);

    for (int32_t row = 0; workload->needs && row < workload->job_count; row++) {
        struct job_visit visit = { row, 0 };

        graph->parents_of[row].first = graph->parents.count;
        for (int32_t parent; (parent = job_links_next(workload, &visit)) != NONE;) {
            if (last_child[parent] == row + 1)
                continue;
            last_child[parent] = row + 1;
            LIST_APPEND(graph->parents, parent);
            graph->parents_of[row].count++;
        }
    }
}

static void place_row(struct task_graph *graph, const struct workload *workload, int32_t row)
{
    const struct workload_job job = workload_job(workload, row);
    const struct slice parents = graph->parents_of[row];

    graph->segments[row] = 1;
    graph->starts[row] = job.submit - workload->start;
    graph->awaited[row] = NONE;
    for (int32_t i = parents.first; i < parents.first + parents.count; i++) {
        const int32_t parent = graph->parents.items[i];

        graph->segments[row] = MAX(graph->segments[row], graph->segments[parent] + 1);
        if (graph->ends[parent] + (graph->awaited[row] == NONE) > graph->starts[row]) {
            graph->starts[row] = graph->ends[parent];
            graph->awaited[row] = parent;
        }
    }
    /* The cap keeps the sum along any chain within 64 bits. */
    graph->ends[row] = MIN(graph->starts[row] + MIN(job.runtime, job.walltime), NEVER / 2);
    graph->segment_count = MAX(graph->segment_count, graph->segments[row]);
    if (graph->last == NONE || graph->ends[row] > graph->ends[graph->last] ||
        graph->awaited[row] == graph->last)
        graph->last = row;
}

void task_graph_build(struct task_graph *graph, const struct workload *workload)
{
    const gsize count = (gsize)workload->job_count;
    int32_t unused;

    *graph = (struct task_graph){ .order = g_new(int32_t, count),
                                  .segments = g_new(int32_t, count),
                                  .starts = g_new(int64_t, count),
                                  .ends = g_new(int64_t, count),
                                  .awaited = g_new(int32_t, count),
                                  .parents_of = g_new0(struct slice, count),
                                  .last = NONE };
    list_parents(graph, workload);
    job_links_sort(workload, graph->order, &unused, NULL);
    for (int32_t i = 0; i < workload->job_count; i++)
        place_row(graph, workload, graph->order[i]);
}

void task_graph_clear(struct task_graph *graph)
{
    g_free(graph->order);
    g_free(graph->segments);
    g_free(graph->starts);
    g_free(graph->ends);
    g_free(graph->awaited);
    g_free(graph->parents_of);
    LIST_FREE(graph->parents);
    *graph = (struct task_graph){ 0 };
}
