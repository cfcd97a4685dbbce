#include "cmd/pbsgrid/place_workflow.h"

#include "cmd/pbsgrid/printing.h"
#include "grid/model.h"
#include "replay/replay.h"
#include "workload/read/workload_read.h"
#include "workload/task_graph.h"

#include <string.h>

#define TASKS_SHOWN 60

struct task_fate {
    int32_t site; /* NONE if it never ran */
    int64_t released, staged, start, end;
    int64_t fetched; /* bytes that came from other sites */
    const char *reason;
};

/* The workflow under one model. Times count from its first submission. */
struct attempt {
    const struct workload *workload;
    struct grid_options options;
    bool allowed, simulated;
    struct error cause; /* why it is not placed; empty if it is */
    struct task_fate *fates;
    GStringChunk *reasons;
    int64_t done, moved;
};

static int64_t since_start(const struct attempt *attempt, int64_t time)
{
    return time == NEVER ? NEVER : time - attempt->workload->start;
}

static void record_task(struct attempt *attempt, const struct job_status *job)
{
    struct task_fate *fate = &attempt->fates[job->id];
    const bool ran = status_has_run(job);

    *fate = (struct task_fate){
        .site = ran ? job->site : NONE,
        .released = since_start(attempt, job->released),
        .staged = since_start(attempt, job->stage_in_end),
        .start = ran ? since_start(attempt, job->start) : NEVER,
        .end = ran ? since_start(attempt, job->end) : NEVER,
        .fetched = fate->fetched,
        .reason = job->outcome == OUTCOME_SUCCEEDED || !job->reason
                      ? NULL
                      : g_string_chunk_insert_const(attempt->reasons, job->reason),
    };
    if (ran)
        attempt->done = MAX(attempt->done, since_start(attempt, job->done));
    else if (!*attempt->cause.message)
        error_set(&attempt->cause, ERR_LIMIT, "task %s would never start: %s",
                  workload_id(attempt->workload, (int32_t)job->id), job->reason ? job->reason : "");
}

static void record(const struct record *record, void *context)
{
    struct attempt *attempt = context;

    if (record->kind == RECORD_JOB && record->job->state == JOB_DONE)
        record_task(attempt, record->job);
    if (record->kind != RECORD_STRETCH || record->stretch->route_length < 2)
        return;

    const int64_t bytes = MIN(record->stretch->bytes, BYTES_MAX - attempt->moved);

    attempt->moved += bytes;
    if (record->stretch->kind == TRANSFER_STAGE_IN)
        attempt->fates[record->stretch->job].fetched += bytes;
}

static void simulate(struct attempt *attempt, const struct topology *grid)
{
    struct settings *none = settings_create();
    struct replay replay = { attempt->workload, grid, &attempt->options, { 0 } };
    struct summary summary = { 0 };

    attempt->fates = g_new0(struct task_fate, (gsize)attempt->workload->job_count);
    attempt->reasons = g_string_chunk_new(256);
    attempt->simulated =
        window_choose(&replay.window, attempt->workload, none, &attempt->cause) == 0 &&
        replay_check(&replay, &attempt->cause) == 0 &&
        replay_run(&replay, (struct record_sink){ record, attempt }, (struct progress){ 0 },
                   &summary, &attempt->cause) == 0;
    summary_clear(&summary);
    settings_destroy(none);
}

static bool is_placed(const struct attempt *attempt)
{
    return !*attempt->cause.message;
}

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

static json_t *tasks_json(const struct attempt *attempt, const struct topology *grid)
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

static json_t *attempt_json(const struct attempt *attempt, const struct topology *grid,
                            const GPtrArray *warnings)
{
    json_t *notes = json_array();

    for (guint i = 0; warnings && i < warnings->len; i++)
        json_array_append_new(
            notes, json_pack("{sn so}", "line", "text", text_to_json(warnings->pdata[i])));
    return json_pack("{ss sb sb so so sI so so}", "model", attempt->options.model->choice.name,
                     "allowed", attempt->allowed, "placed", is_placed(attempt), "cause",
                     text_to_json(is_placed(attempt) ? NULL : attempt->cause.message), "done",
                     seconds_to_json(attempt->simulated ? attempt->done : NEVER), "wan_bytes",
                     (json_int_t)attempt->moved, "tasks", tasks_json(attempt, grid), "notes",
                     notes);
}

static void print_outcome(const struct attempt *attempt, const struct topology *grid)
{
    g_autofree int32_t *counts = g_new0(int32_t, (gsize)grid->site_count);
    g_autoptr(GString) sites = g_string_new(NULL);

    if (!is_placed(attempt)) {
        say("  model %-4s %s: %s", attempt->options.model->numeral,
            attempt->allowed ? "refused" : "not allowed", attempt->cause.message);
        return;
    }
    for (int32_t row = 0; row < attempt->workload->job_count; row++)
        counts[attempt->fates[row].site]++;
    for (int32_t i = 0; i < grid->site_count; i++)
        if (counts[i])
            g_string_append_printf(sites, "%s%d at %s", sites->len ? ", " : "; ", counts[i],
                                   grid->sites[i].name);
    say("  model %-4s all done after %s; moves %s between sites%s", attempt->options.model->numeral,
        describe_time(attempt->done).text,
        attempt->moved ? describe_size(attempt->moved).text : "nothing", sites->str);
}

static void print_tasks(const struct attempt *attempt, const struct topology *grid)
{
    const struct workload *workload = attempt->workload;
    const int32_t shown = MIN(workload->job_count, TASKS_SHOWN);
    int width = 4;

    for (int32_t row = 0; row < shown; row++)
        width = MAX(width, (int)MIN(strlen(workload_id(workload, row)), 60));
    say("Model %s:", attempt->options.model->numeral);
    say("  %-*s  %-10s %-9s %s", width, "task", "site", "starts", "ends");
    for (int32_t row = 0; row < shown; row++) {
        const struct task_fate *fate = &attempt->fates[row];
        const bool ran = fate->site != NONE;
        g_autofree char *why = describe_wait(fate);

        say("  %-*s  %-10s %-9s %-*s%s", width, workload_id(workload, row),
            ran ? grid->sites[fate->site].name : "-", ran ? describe_time(fate->start).text : "-",
            *why ? 10 : 0, ran ? describe_time(fate->end).text : "-", why);
    }
    if (shown < workload->job_count)
        say("  and %d more, which --json lists", workload->job_count - shown);
}

static void print_attempts(const char *path, const struct attempt *attempts, size_t count,
                           const struct topology *grid)
{
    const struct workload *workload = attempts->workload;
    const struct attempt *lead = attempts;
    g_auto(task_graph_t) graph = { 0 };

    task_graph_build(&graph, workload);
    say("%s: %d task%s in %d segment%s; the critical path takes %s at speed 1", path,
        workload->job_count, plural(workload->job_count), graph.segment_count,
        plural(graph.segment_count), describe_time(task_graph_length(&graph)).text);
    for (size_t i = 0; i < count; i++) {
        print_outcome(&attempts[i], grid);
        if (!is_placed(lead) && is_placed(&attempts[i]))
            lead = &attempts[i];
    }
    if (lead->simulated)
        print_tasks(lead, grid);
    for (guint i = 0; i < workload->warnings->len; i++)
        say("  %-8s %s", i ? "" : "notes", (const char *)workload->warnings->pdata[i]);
}

bool place_workflow(const char *path, const struct topology *grid,
                    const struct grid_options *options, size_t count, bool for_scripts,
                    json_t *results)
{
    struct error refusal = { 0 };
    struct workload *workload = workload_read_workflow(path, grid, false, &refusal);
    g_autofree struct attempt *attempts = g_new0(struct attempt, count);
    json_auto_t *placements = json_array();
    bool placed = false;

    if (workload && for_scripts)
        workload_warn(workload, "--qsub and --behind are ignored for a workflow");
    for (size_t i = 0; i < count; i++) {
        struct attempt *attempt = &attempts[i];

        *attempt = (struct attempt){ .workload = workload, .options = *options, .cause = refusal };
        if (count > 1)
            attempt->options.model = (const struct model *)models[i];
        attempt->allowed = engine_options_check(&attempt->options, &attempt->cause) == 0;
        if (workload && attempt->allowed)
            simulate(attempt, grid);
        placed = placed || is_placed(attempt);
        if (results)
            json_array_append_new(
                placements, attempt_json(attempt, grid, workload ? workload->warnings : NULL));
    }
    if (results)
        json_array_append_new(results, json_pack("{so sb sO}", "script", text_to_json(path),
                                                 "workflow", true, "placements", placements));
    else if (workload)
        print_attempts(path, attempts, count, grid);
    else
        say("refused: %s", refusal.message);
    for (size_t i = 0; i < count; i++) {
        g_free(attempts[i].fates);
        g_clear_pointer(&attempts[i].reasons, g_string_chunk_free);
    }
    workload_destroy(workload);
    return placed;
}
