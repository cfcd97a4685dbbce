/* analyze.c - a workflow's segments and critical path: in words, as JSON, or for Graphviz. */
#include "cmd/options/parse.h"
#include "cmd/pbsgrid/printing.h"
#include "cmd/pbsgrid/verbs.h"
#include "gridfile/grid_file.h"
#include "workload/read/workload_read.h"

#include "analyze/graphviz.h"
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ANALYZE_FORMAT 1

static void print_words(const struct analysis *analysis)
{
    const struct workload *workload = analysis->workload;
    const struct task_graph *graph = &analysis->graph;
    g_autoptr(text_table_t) table = text_table_create("  ");

    say("%s: %d task%s, %d edge%s, %.15g core seconds", analysis->name, workload->job_count,
        plural(workload->job_count), graph->parents.count, plural(graph->parents.count),
        analysis->work);
    say("Segments:");
    for (int32_t i = 0; i < graph->segment_count; i++) {
        g_autoptr(GString) ids = g_string_new(NULL);

        for (int32_t j = 0; j < analysis->segments[i].count; j++)
            g_string_append_printf(ids, " %s",
                                   workload_id(workload, analysis->segments[i].items[j]));
        say("  %d:%s", i + 1, ids->str);
    }
    say("Critical path: %s s", format_seconds(task_graph_length(graph)).text);
    text_table_add_column(table, "starts", ALIGN_RIGHT, 12);
    text_table_add_column(table, "runs", ALIGN_RIGHT, 11);
    text_table_add_column(table, "task", ALIGN_LEFT, 0);
    for (int32_t i = analysis->path.count; i-- > 0;) {
        const int32_t row = analysis->path.items[i];

        text_table_add(table, format_seconds(graph->starts[row]).text);
        text_table_add(table, format_seconds(analysis_runtime(analysis, row)).text);
        text_table_add(table, workload_id(workload, row));
    }
    print_table(table);
    for (guint i = 0; i < workload->warnings->len; i++)
        say("Note: %s", (const char *)workload->warnings->pdata[i]);
}

static json_t *ids_json(const struct workload *workload, const int32_t *rows, struct slice slice,
                        bool backwards)
{
    json_t *ids = json_array();

    for (int32_t i = 0; i < slice.count; i++)
        json_array_append_new(
            ids, text_to_json(workload_id(
                     workload, rows[slice.first + (backwards ? slice.count - 1 - i : i)])));
    return ids;
}

static json_t *task_json(const struct analysis *analysis, int32_t row)
{
    const struct task_graph *graph = &analysis->graph;
    const struct task *task = analysis_task(analysis, row);
    json_t *arguments = json_array();

    for (char **argument = task->arguments; argument && *argument; argument++)
        json_array_append_new(arguments, text_to_json(*argument));
    return json_pack(
        "{so so so so so so si so so so}", "id", text_to_json(workload_id(analysis->workload, row)),
        "name", text_to_json(task->name), "description", text_to_json(task->description), "project",
        text_to_json(task->project), "program", text_to_json(task->program), "arguments", arguments,
        "segment", graph->segments[row], "start", seconds_to_json(graph->starts[row]), "end",
        seconds_to_json(graph->ends[row]), "parents",
        ids_json(analysis->workload, graph->parents.items, graph->parents_of[row], false));
}

static json_t *analysis_json(const struct analysis *analysis)
{
    const struct workload *workload = analysis->workload;
    json_t *segments = json_array();
    json_t *tasks = json_array();
    json_t *notes = json_array();

    for (int32_t i = 0; i < analysis->graph.segment_count; i++)
        json_array_append_new(segments,
                              ids_json(workload, analysis->segments[i].items,
                                       (struct slice){ 0, analysis->segments[i].count }, false));
    for (int32_t row = 0; row < workload->job_count; row++)
        json_array_append_new(tasks, task_json(analysis, row));
    for (guint i = 0; i < workload->warnings->len; i++)
        json_array_append_new(notes, text_to_json(workload->warnings->pdata[i]));
    return json_pack(
        "{si so si sf so s{so so} so so}", "format", ANALYZE_FORMAT, "name",
        text_to_json(analysis->name), "edges", analysis->graph.parents.count, "core_seconds",
        analysis->work, "segments", segments, "critical_path", "seconds",
        seconds_to_json(task_graph_length(&analysis->graph)), "tasks",
        ids_json(workload, analysis->path.items, (struct slice){ 0, analysis->path.count }, true),
        "tasks", tasks, "notes", notes);
}

/* "-" is standard output. */
static int save_graph(const char *path, const struct analysis *analysis, struct error *err)
{
    g_autofree char *text = graphviz_format(analysis);

    if (g_str_equal(path, "-")) {
        fputs(text, stdout);
        return 0;
    }

    FILE *out = fopen(path, "we");
    const bool written = out && fputs(text, out) != EOF;

    if (out && fclose(out) == 0 && written)
        return 0;
    return error_set(err, ERR_SYSTEM, "%s: %s", path, g_strerror(errno));
}

static int report(const struct workload *workload, const char *path, const char *dot, bool json,
                  struct error *err)
{
    const bool piped = g_strcmp0(dot, "-") == 0;
    struct analysis analysis;

    analysis_build(&analysis, workload, path);

    const int status = dot ? save_graph(dot, &analysis, err) : 0;

    if (status == 0 && json)
        print_json(analysis_json(&analysis));
    else if (status == 0 && !piped)
        print_words(&analysis);
    analysis_clear(&analysis);
    return status;
}

static bool same_file(const char *a, const char *b)
{
    g_autofree char *x = a ? realpath(a, NULL) : NULL;
    g_autofree char *y = b ? realpath(b, NULL) : NULL;

    return x && y && strcmp(x, y) == 0;
}

int verb_analyze(int argc, char **argv)
{
    gboolean json = false;
    g_autofree char *dot = NULL;
    g_auto(GStrv) paths = NULL;
    g_autofree char *grid_path = NULL;
    const GOptionEntry entries[] = {
        { "json", 0, 0, G_OPTION_ARG_NONE, &json, "print JSON, for programs", NULL },
        { "dot", 0, 0, G_OPTION_ARG_FILENAME, &dot,
          "write the graph for Graphviz; - prints it in place of the analysis", "FILE" },
        { "grid", 0, 0, G_OPTION_ARG_FILENAME, &grid_path,
          "the grid file, if it holds inputs that have no size", "FILE" },
        { G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &paths, NULL, "WORKFLOW" },
        { 0 },
    };
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    struct topology *grid = NULL;
    struct workload *workload = NULL;
    struct error err = { 0 };

    g_option_context_set_summary(
        context,
        "Prints the segments and the critical path of a workflow: WfFormat JSON, a Pegasus\n"
        "DAX, pbsgrid's XML, or a job table.");
    g_option_context_add_main_entries(context, entries, NULL);
    if (options_parse(context, &argc, &argv, &err) < 0)
        return verb_fail(&err);
    if (!paths || paths[1])
        error_set(&err, ERR_USAGE, "analyze takes one workflow, or - for standard input");
    else if (json && g_strcmp0(dot, "-") == 0)
        error_set(&err, ERR_USAGE, "--json and --dot - would both print; give --dot a file");
    else if (same_file(dot, *paths) || same_file(dot, grid_path))
        error_set(&err, ERR_USAGE, "--dot %s would write over an input", dot);
    else if (!grid_path || (grid = grid_file_read(grid_path, NULL, &err)))
        workload = workload_read_workflow(*paths, grid, !grid, &err);

    const int status = workload ? report(workload, *paths, dot, json, &err) : -1;

    workload_destroy(workload);
    topology_destroy(grid);
    return status < 0 ? verb_fail(&err) : EXIT_SUCCESS;
}
