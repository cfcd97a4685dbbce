#include "analyze/analysis.h"

int64_t analysis_runtime(const struct analysis *analysis, int32_t row)
{
    return analysis->graph.ends[row] - analysis->graph.starts[row];
}

const struct task *analysis_task(const struct analysis *analysis, int32_t row)
{
    static const struct task plain;

    return analysis->workload->tasks ? analysis->workload->tasks->pdata[row] : &plain;
}

void analysis_build(struct analysis *analysis, const struct workload *workload, const char *path)
{
    const struct task_graph *graph = &analysis->graph;
    const struct workflow *workflow = workload->workflows ? workload->workflows->pdata[0] : NULL;

    *analysis = (struct analysis){ .workload = workload,
                                   .name = workflow && workflow->name ? workflow->name : path,
                                   .critical = g_new0(bool, (gsize)workload->job_count) };
    task_graph_build(&analysis->graph, workload);
    analysis->segments = g_new0(struct index_list, (gsize)graph->segment_count);
    for (int32_t row = 0; row < workload->job_count; row++) {
        index_list_add(&analysis->segments[graph->segments[row] - 1], row);
        analysis->work += (double)analysis_runtime(analysis, row) / SECOND *
                          (double)shape_cores(workload_shape(workload, row));
    }
    for (int32_t row = graph->last; row != NONE; row = graph->awaited[row]) {
        index_list_add(&analysis->path, row);
        analysis->critical[row] = true;
    }
}

void analysis_clear(struct analysis *analysis)
{
    for (int32_t i = 0; i < analysis->graph.segment_count; i++)
        index_list_clear(&analysis->segments[i]);
    g_free(analysis->segments);
    g_free(analysis->critical);
    index_list_clear(&analysis->path);
    task_graph_clear(&analysis->graph);
}
