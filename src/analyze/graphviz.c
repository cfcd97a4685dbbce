#include "analyze/graphviz.h"

/* Graphviz refuses a quoted string of some thousands of bytes. */
#define LABEL_MAX 200

/* Within a label Graphviz gives a meaning to backslashes and to entities. */
static void write_label(GString *out, const char *text)
{
    const char *c = text;

    for (int32_t count = 0; *c && count < LABEL_MAX; c = g_utf8_next_char(c), count++) {
        if (*c == '&')
            g_string_append(out, "&amp;");
        else if (*c == '"' || *c == '\\')
            g_string_append_printf(out, "\\%c", *c);
        else if (g_unichar_iscntrl(g_utf8_get_char(c)))
            g_string_append_c(out, ' ');
        else
            g_string_append_len(out, c, g_utf8_next_char(c) - c);
    }
    if (*c)
        g_string_append(out, "...");
}

char *graphviz_format(const struct analysis *analysis)
{
    static const char marked[] = "color=firebrick, penwidth=2";
    const struct task_graph *graph = &analysis->graph;
    GString *out = g_string_new(NULL);

    g_string_append(out, "digraph workflow {\n  node [shape=box];\n");
    for (int32_t i = 0; i < graph->segment_count; i++) {
        g_string_append(out, "  { rank=same;\n");
        for (int32_t j = 0; j < analysis->segments[i].count; j++) {
            const int32_t row = analysis->segments[i].items[j];

            g_string_append_printf(out, "    t%d [label=\"", row);
            write_label(out, workload_id(analysis->workload, row));
            g_string_append_printf(
                out, "\\n%s\"%s%s];\n", describe_time(analysis_runtime(analysis, row)).text,
                analysis->critical[row] ? ", " : "", analysis->critical[row] ? marked : "");
        }
        g_string_append(out, "  }\n");
    }
    for (int32_t row = 0; row < analysis->workload->job_count; row++) {
        for (int32_t i = 0; i < graph->parents_of[row].count; i++) {
            const int32_t parent = graph->parents.items[graph->parents_of[row].first + i];

            g_string_append_printf(out, "  t%d -> t%d", parent, row);
            if (analysis->critical[row] && graph->awaited[row] == parent)
                g_string_append_printf(out, " [%s]", marked);
            g_string_append(out, ";\n");
        }
    }
    g_string_append(out, "}\n");
    return g_string_free(out, FALSE);
}
