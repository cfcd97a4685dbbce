/* The placement of a workflow, in words and as JSON. */
#include "cmd/pbsgrid/place_output.h"
#include "cmd/pbsgrid/printing.h"
#include "engine/options.h"
#include "workload/task_graph.h"

#include <string.h>

#define TASKS_SHOWN 60

/* What filled the time between its parents' end and its start. */
static char *describe_wait(const struct task_fate *fate)
{
    const int64_t ready =
        fate->staged == NEVER ? fate->released : MAX(fate->staged, fate->released);
    GString *text = g_string_new(NULL);

    if (fate->fetched)
        g_string_append_printf(text, "; fetches %s", describe_size(fate->fetched).text);
    if (fate->site != NONE && ready > fate->released)
        g_string_append_printf(text, "; waits %s for inputs",
                               describe_time(ready - fate->released).text);
    if (fate->site != NONE && fate->start > ready)
        g_string_append_printf(text, "; waits %s for cores",
                               describe_time(fate->start - ready).text);
    if (fate->reason)
        g_string_append_printf(text, "; %s", fate->reason);
    return g_string_free(g_string_erase(text, 0, text->len ? 2 : 0), FALSE);
}

static json_t *tasks_json(const struct workflow_attempt *attempt, const struct topology *grid)
{
    json_t *tasks = json_array();

    for (int32_t row = 0; attempt->simulated && row < attempt->workload->job_count; row++) {
        const struct task_fate *fate = &attempt->fates[row];

        json_array_append_new(
            tasks, json_pack("{so so so so so sI so}", "id",
                             text_to_json(workload_id(attempt->workload, row)), "site",
                             text_to_json(fate->site == NONE ? NULL : grid->sites[fate->site].name),
                             "released", seconds_to_json(fate->released), "start",
                             seconds_to_json(fate->start), "end", seconds_to_json(fate->end),
                             "remote_bytes", (json_int_t)fate->fetched, "reason",
                             text_to_json(fate->reason)));
    }
    return tasks;
}

static json_t *attempt_json(const struct workflow_attempt *attempt, const struct topology *grid,
                            const GPtrArray *warnings)
{
    json_t *notes = json_array();

    for (guint i = 0; warnings && i < warnings->len; i++)
        json_array_append_new(
            notes, json_pack("{sn so}", "line", "text", text_to_json(warnings->pdata[i])));
    return json_pack(
        "{ss sb sb so so sI so so}", "model", engine_model_traits(attempt->options.model).name,
        "allowed", attempt->allowed, "placed", workflow_attempt_placed(attempt), "cause",
        text_to_json(workflow_attempt_placed(attempt) ? NULL : attempt->cause.message), "done",
        seconds_to_json(attempt->simulated ? attempt->done : NEVER), "wan_bytes",
        (json_int_t)attempt->moved, "tasks", tasks_json(attempt, grid), "notes", notes);
}

static void print_outcome(const struct workflow_attempt *attempt, const struct topology *grid)
{
    g_autofree int32_t *counts = g_new0(int32_t, (gsize)grid->site_count);
    g_autoptr(GString) sites = g_string_new(NULL);

    if (!workflow_attempt_placed(attempt)) {
        say("  model %-4s %s: %s", engine_model_traits(attempt->options.model).numeral,
            attempt->allowed ? "refused" : "not allowed", attempt->cause.message);
        return;
    }
    for (int32_t row = 0; row < attempt->workload->job_count; row++)
        if (attempt->fates[row].site != NONE)
            counts[attempt->fates[row].site]++;
    for (int32_t i = 0; i < grid->site_count; i++)
        if (counts[i])
            g_string_append_printf(sites, "%s%d at %s", sites->len ? ", " : "; ", counts[i],
                                   grid->sites[i].name);
    say("  model %-4s all done after %s; moves %s between sites%s",
        engine_model_traits(attempt->options.model).numeral, describe_time(attempt->done).text,
        attempt->moved ? describe_size(attempt->moved).text : "nothing", sites->str);
}

static void print_tasks(const struct workflow_attempt *attempt, const struct topology *grid)
{
    const struct workload *workload = attempt->workload;
    const int32_t shown = MIN(workload->job_count, TASKS_SHOWN);
    g_autoptr(text_table_t) table = text_table_create("  ");

    text_table_add_column(table, "task", ALIGN_LEFT, 0);
    text_table_add_column(table, "site", ALIGN_LEFT, 9);
    text_table_add_column(table, "starts", ALIGN_LEFT, 8);
    text_table_add_column(table, "ends", ALIGN_LEFT, 8);
    text_table_add_column(table, "", ALIGN_LEFT, 0);
    for (int32_t row = 0; row < shown; row++) {
        const struct task_fate *fate = &attempt->fates[row];
        const bool ran = fate->site != NONE;
        g_autofree char *why = describe_wait(fate);

        text_table_add(table, workload_id(workload, row));
        text_table_add(table, ran ? grid->sites[fate->site].name : "-");
        text_table_add(table, ran ? describe_time(fate->start).text : "-");
        text_table_add(table, ran ? describe_time(fate->end).text : "-");
        text_table_add(table, why);
    }
    say("Model %s:", engine_model_traits(attempt->options.model).numeral);
    print_table(table);
    if (shown < workload->job_count)
        say("  and %d more, which --json lists", workload->job_count - shown);
}

static void print_attempts(const char *path, const struct workflow_attempt *attempts, size_t count,
                           const struct topology *grid)
{
    const struct workload *workload = attempts->workload;
    const struct workflow_attempt *lead = attempts;
    g_auto(task_graph_t) graph = { 0 };

    task_graph_build(&graph, workload);
    say("%s: %d task%s in %d segment%s; the critical path takes %s at speed 1", path,
        workload->job_count, plural(workload->job_count), graph.segment_count,
        plural(graph.segment_count), describe_time(task_graph_length(&graph)).text);
    for (size_t i = 0; i < count; i++) {
        print_outcome(&attempts[i], grid);
        if (!workflow_attempt_placed(lead) && workflow_attempt_placed(&attempts[i]))
            lead = &attempts[i];
    }
    if (lead->simulated)
        print_tasks(lead, grid);
    for (guint i = 0; i < workload->warnings->len; i++)
        say("  %-8s %s", i ? "" : "notes", (const char *)workload->warnings->pdata[i]);
}

void workflow_placement_print(const struct workflow_placement *placement)
{
    if (placement->workload)
        print_attempts(placement->path, placement->attempts, placement->count, placement->grid);
    else
        say("refused: %s", placement->refusal.message);
}

json_t *workflow_placement_json(const struct workflow_placement *placement)
{
    const GPtrArray *warnings = placement->workload ? placement->workload->warnings : NULL;
    json_t *attempts = json_array();

    for (size_t i = 0; i < placement->count; i++)
        json_array_append_new(attempts,
                              attempt_json(&placement->attempts[i], placement->grid, warnings));
    return json_pack("{so sb so}", "script", text_to_json(placement->path), "workflow", true,
                     "placements", attempts);
}
