#include "compare/sizing.h"

#include "results/waiting_report.h"
#include "text/json_values.h"
#include "text/text_table.h"
#include "text/wording.h"

#include <inttypes.h>
#include <math.h>

static const char *title_of(enum measure_id id)
{
    return measures[id == MEASURE_WINDOW_WAIT ? MEASURE_MEAN_WAIT : id].title;
}

static const char *key_of(enum measure_id id)
{
    return measures[id == MEASURE_WINDOW_WAIT ? MEASURE_MEAN_WAIT : id].key;
}

static void add_figures(GString *text, const struct sizing *sizing, const struct tried_size *size)
{
    for (int32_t i = 0; i < sizing->target_count; i++) {
        const enum measure_id id = sizing->targets[i].measure;

        g_string_append_printf(text, "%s%s %s", i ? ", " : "", title_of(id),
                               measure_describe(id, size->figures[id]).text);
    }
    g_string_append_c(text, '.');
    if (size->figures[MEASURE_UNRUN] > 0)
        g_string_append_printf(text, " Jobs that do not run there: %s.",
                               count_of(llround(size->figures[MEASURE_UNRUN])).text);
}

/* The value of --add-nodes that gives the answer, or NULL. The caller frees it. */
static char *change_of(const struct sizing *sizing)
{
    if (sizing->fewest == NONE)
        return NULL;
    return g_strdup_printf("%" PRId64 "%s%s", sizing->fewest - sizing->nodes_today,
                           sizing->like ? "@" : "", sizing->like ? sizing->like : "");
}

static char *answer_of(const struct sizing *sizing)
{
    const struct tried_size *size = sizing->fewest == NONE
                                        ? &sizing->tried.items[sizing->tried.count - 1]
                                        : sizing_find(sizing, sizing->fewest);
    const int64_t more = size->nodes - sizing->nodes_today;
    GString *text = g_string_new(NULL);

    if (sizing->fewest == NONE)
        g_string_append_printf(text,
                               "More nodes cannot meet the target: something else holds the jobs "
                               "back, such as limits, outages or dependencies. With %s nodes, "
                               "against today's %s: ",
                               count_of(size->nodes).text, count_of(sizing->nodes_today).text);
    else if (more == 0)
        g_string_append_printf(text, "The fewest nodes that meet the target are today's %s: ",
                               count_of(size->nodes).text);
    else
        g_string_append_printf(text,
                               "The fewest nodes that meet the target are %s, which is %s %s than "
                               "today: ",
                               count_of(size->nodes).text, count_of(ABS(more)).text,
                               more > 0 ? "more" : "fewer");
    add_figures(text, sizing, size);
    return g_string_free(text, FALSE);
}

static const char *caution_of(const struct sizing *sizing)
{
    return json_string_value(json_object_get(sizing->summary_today, "caution"));
}

static void add_sizes(GString *out, const struct sizing *sizing)
{
    const struct tried_size *first = sizing->tried.items;
    const bool metered = !isnan(first->figures[MEASURE_ENERGY]);
    g_autoptr(text_table_t) table = text_table_create("");
    LIST_OF(enum measure_id) shown = { 0 };

    text_table_add_column(table, "nodes", ALIGN_RIGHT, 0);
    text_table_add_column(table, "cores", ALIGN_RIGHT, 0);
    for (int32_t i = 0; i < sizing->target_count; i++)
        LIST_APPEND(shown, sizing->targets[i].measure);
    LIST_APPEND(shown, MEASURE_UTILIZATION);
    if (metered)
        LIST_APPEND(shown, MEASURE_ENERGY);
    if (first->figures[MEASURE_UNRUN] > 0)
        LIST_APPEND(shown, MEASURE_UNRUN);
    for (int32_t i = 0; i < shown.count; i++)
        text_table_add_column(table, title_of(shown.items[i]), ALIGN_RIGHT, 0);
    text_table_add_column(table, "enough", ALIGN_LEFT, 0);
    for (const struct tried_size *size = first; size < first + sizing->tried.count; size++) {
        g_autofree char *verdict =
            g_strconcat(sizing_accepts(sizing, size) ? "yes" : "no",
                        size->nodes == sizing->nodes_today ? " (today)" : "", NULL);

        text_table_add(table, count_of(size->nodes).text);
        text_table_add(table, count_of(size->cores).text);
        for (int32_t i = 0; i < shown.count; i++)
            text_table_add(table,
                           measure_describe(shown.items[i], size->figures[shown.items[i]]).text);
        text_table_add(table, verdict);
    }
    text_table_write(table, out);
    LIST_FREE(shown);
}

char *sizing_table(const struct sizing *sizing)
{
    const GPtrArray *warnings = sizing->workload->warnings;
    g_autofree char *answer = answer_of(sizing);
    g_autofree char *change = change_of(sizing);
    json_auto_t *notes = trial_notes(sizing->summary_today);
    GString *out = g_string_new(NULL);
    const char *label = "Assumed";
    const char *key;
    json_t *note;

    waiting_add_causes(out, &sizing->waiting);
    add_sizes(out, sizing);
    g_string_append_c(out, '\n');
    add_line(out, "Answer", "%s", answer);
    if (change && sizing->fewest != sizing->nodes_today)
        add_line(out, "", "To see that cluster, replay with --add-nodes=%s.", change);
    if (caution_of(sizing))
        add_line(out, "Caution", "%s", caution_of(sizing));
    json_object_foreach(notes, key, note)
    {
        add_line(out, label, "%s", json_string_value(note));
        label = "";
    }
    for (guint i = 0; i < warnings->len; i++)
        add_line(out, "Warning", "%s", (const char *)warnings->pdata[i]);
    return g_string_free(out, FALSE);
}

static json_t *size_json(const struct sizing *sizing, const struct tried_size *size)
{
    json_t *figures = json_object();

    /* The mean wait in the window comes later, and takes the place of that over all jobs. */
    for (enum measure_id id = 0; id < MEASURE_COUNT; id++)
        json_object_set_new(figures, key_of(id),
                            isnan(size->figures[id]) ? json_null() : json_real(size->figures[id]));
    return json_pack("{sI sI sb so}", "nodes", (json_int_t)size->nodes, "cores",
                     (json_int_t)size->cores, "enough", sizing_accepts(sizing, size), "figures",
                     figures);
}

char *sizing_json(const struct sizing *sizing)
{
    const struct tried_size *found = sizing_find(sizing, sizing->fewest);
    g_autofree char *answer = answer_of(sizing);
    g_autofree char *change = change_of(sizing);
    json_t *targets = json_object();
    json_t *tried = json_array();

    for (int32_t i = 0; i < sizing->target_count; i++)
        json_object_set_new(targets, key_of(sizing->targets[i].measure),
                            json_real(sizing->targets[i].value));
    for (int32_t i = 0; i < sizing->tried.count; i++)
        json_array_append_new(tried, size_json(sizing, &sizing->tried.items[i]));

    json_auto_t *root =
        json_pack("{so so so sI so so so so so sO}", "nodes",
                  found ? json_integer(found->nodes) : json_null(), "cores",
                  found ? json_integer(found->cores) : json_null(), "add_nodes",
                  text_to_json(change), "nodes_today", (json_int_t)sizing->nodes_today, "targets",
                  targets, "answer", text_to_json(answer), "tried", tried, "caution",
                  text_to_json(caution_of(sizing)), "assumed", trial_notes(sizing->summary_today),
                  "warnings", json_object_get(sizing->summary_today, "warnings"));

    waiting_put_causes(root, &sizing->waiting);

    g_autofree char *text = json_dumps(root, JSON_INDENT(2) | JSON_REAL_PRECISION(15));

    return g_strconcat(text, "\n", NULL);
}
