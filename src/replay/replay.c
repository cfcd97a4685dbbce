#include "replay/replay.h"

#include "replay/dependants.h"
#include "study/infer_grid.h"
#include "workload/task_graph.h"
#include "workload/workflow/workflow.h"

#include <string.h>

#define PROGRESS_STEP 256

struct run {
    const struct replay *replay;
    const struct workload *workload;
    bool as_recorded, has_rules;
    /* The grid on the workload's clock, while its outages and cycle are still to be imposed. */
    const struct topology *ruled_grid;
    struct record_sink results;
    struct progress progress;
    struct summary_builder *builder;
    int64_t finished, selected;
    GArray *chunks, *files, *parents; /* what the spec in hand points to */
    struct shape shape;
    struct dependants *dependants;  /* NULL if no row has a parent */
    const struct task_graph *graph; /* only for dispatch by segments */
};

static bool follows_record(const struct grid_options *options)
{
    return strcmp(engine_options_get(options, "discipline").text, "recorded") == 0;
}

struct grid_clock replay_clock(const struct replay *replay)
{
    const struct workload *workload = replay->workload;

    return (struct grid_clock){ .calendar = &workload->calendar,
                                .start = workload->format == WORKLOAD_LOG ? workload->start : 0 };
}

bool replay_is_exempt(const struct replay *replay, int32_t row)
{
    return replay->workload->runs &&
           (workload_run(replay->workload, row).start < replay->window.start ||
            follows_record(replay->options));
}

int replay_check(const struct replay *replay, struct error *err)
{
    const enum workload_format format = replay->workload->format;
    const bool recorded = format == WORKLOAD_LOG || format == WORKLOAD_SWF;

    if (follows_record(replay->options) && !recorded)
        return error_set(err, ERR_USAGE,
                         "the discipline \"recorded\" needs recorded starts, which a %s does not "
                         "have",
                         format == WORKLOAD_TABLE ? "job table" : "workflow");
    if (replay->options->segments && recorded)
        return error_set(err, ERR_USAGE, "dispatch by segments needs a workflow or a job table");
    return 0;
}

static void take_record(const struct record *record, void *context)
{
    struct run *run = context;

    if (record->kind == RECORD_JOB && run->dependants)
        dependants_learn(run->dependants, record->job);
    if (record->kind == RECORD_JOB && record->job->state == JOB_DONE) {
        summary_add_job(run->builder, record->job);
        if (++run->finished % PROGRESS_STEP == 0 && run->progress.report)
            run->progress.report("jobs", run->finished, run->selected, run->progress.context);
    } else if (record->kind == RECORD_INTERRUPTION) {
        summary_add_interruption(run->builder, record->job);
    } else if (record->kind == RECORD_STRETCH && record->stretch->route_length > 1) {
        summary_add_transfer(run->builder, record->stretch);
    }
    if (run->results.emit)
        run->results.emit(record, run->results.context);
}

/* Names the recorded hosts in run->shape, if the grid has them all and they are large enough. */
static void pin_to_hosts(struct run *run, struct slice hosts, int32_t origin)
{
    const struct topology *grid = run->replay->grid;

    g_array_set_size(run->chunks, 0);
    for (int32_t i = 0; i < hosts.count; i++) {
        const struct host_share *share = &run->workload->shares.items[hosts.first + i];
        const int32_t node =
            infer_node_of_host(grid, names_text(run->workload->hosts, share->host), origin);

        if (node == NONE || grid->nodes[node].cores < share->cores)
            return;

        const struct chunk chunk = { .count = 1,
                                     .cores = share->cores,
                                     .host = (char *)grid->nodes[node].name };

        g_array_append_val(run->chunks, chunk);
    }
    if (hosts.count > 0) {
        run->shape.chunks = (struct chunk *)run->chunks->data;
        run->shape.chunk_count = hosts.count;
    }
}

static void apply_record(struct run *run, int32_t row, struct job_spec *spec)
{
    const struct recorded_run record = workload_run(run->workload, row);
    const int64_t window_start = run->replay->window.start;

    spec->not_before = MAX(record.eligible, window_start);
    spec->exempt = run->has_rules && replay_is_exempt(run->replay, row);
    if (record.start == NEVER || (!run->as_recorded && record.start >= window_start))
        return;
    spec->not_before = record.start;
    run->shape = *spec->shape;
    run->shape.exclusive = run->shape.exclusive && !record.crowded;
    pin_to_hosts(run, record.hosts, spec->origin);
    spec->fallback = spec->shape;
    spec->shape = &run->shape;
}

static int32_t find_site(const struct run *run, int32_t name)
{
    if (name == NONE)
        return NONE;
    return topology_find_site(run->replay->grid, names_text(run->workload->names, name));
}

static bool is_replayed(const struct run *run, int32_t row)
{
    return window_has_job(&run->replay->window, run->workload, row);
}

static void add_files(struct run *run, struct slice files, bool inputs)
{
    for (int32_t i = 0; i < files.count; i++) {
        const struct workload_file file = workload_file(run->workload, files.first + i);
        struct job_file entry = { names_text(run->workload->names, file.name), file.size,
                                  find_site(run, file.site) };

        /* What a row outside the window writes is taken to be there. */
        if (inputs && file.writer != NONE && is_replayed(run, file.writer))
            entry.size = SIZE_UNKNOWN;
        g_array_append_val(run->files, entry);
    }
}

static void apply_needs(struct run *run, int32_t row, struct job_spec *spec)
{
    const struct job_needs needs = workload_needs(run->workload, row);

    g_array_set_size(run->files, 0);
    g_array_set_size(run->parents, 0);
    add_files(run, needs.inputs, true);
    add_files(run, needs.outputs, false);
    for (int32_t i = 0; i < needs.after.count; i++) {
        const int32_t parent = run->workload->parents.items[needs.after.first + i];

        if (is_replayed(run, parent))
            g_array_append_vals(run->parents, &(struct job_dependency){ DEPEND_OK, parent }, 1);
    }
    spec->deadline = needs.deadline;
    spec->checkpoint_interval = needs.checkpoint_interval;
    spec->checkpoint_size = needs.checkpoint_size;
    spec->rerunnable = !needs.runs_once;
    spec->inputs = (const struct job_file *)run->files->data;
    spec->input_count = needs.inputs.count;
    spec->outputs = spec->inputs + spec->input_count;
    spec->output_count = needs.outputs.count;
}

/* Runs that began before the window keep their times, so outages and the cycle come after them. */
static int impose_rules(struct run *run, struct engine *engine, int64_t time, struct error *err)
{
    if (!run->ruled_grid || time < run->replay->window.start)
        return 0;
    engine_run_until(engine, run->replay->window.start - 1);
    return engine_reshape(engine, g_steal_pointer(&run->ruled_grid), err);
}

/* Each workflow has segments of its own. */
static void apply_segment(const struct run *run, int32_t row, struct job_spec *spec)
{
    const struct task *task = run->workload->tasks ? run->workload->tasks->pdata[row] : NULL;

    spec->segment = run->graph->segments[row] +
                    (task ? (int64_t)task->workflow->number * run->graph->segment_count : 0);
    spec->after_segment = run->graph->segments[row] > 1 ? spec->segment - 1 : 0;
}

static int enter(const struct run *run, struct engine *engine, const struct job_spec *spec,
                 struct error *err)
{
    if (run->parents->len == 0)
        return engine_submit(engine, spec, err);
    return dependants_submit(run->dependants, spec,
                             (const struct job_dependency *)run->parents->data,
                             (int32_t)run->parents->len, err);
}

static int submit(struct run *run, struct engine *engine, int32_t row, struct error *err)
{
    const struct workload *workload = run->workload;
    const struct job_traits *traits = workload_traits(workload, row);
    struct job_spec spec = JOB_SPEC_INIT;

    spec.id = row;
    spec.user = names_text(workload->names, traits->user);
    spec.group = names_text(workload->names, traits->group);
    spec.priority = traits->priority;
    spec.queue = names_text(workload->names, traits->queue);
    spec.submit = workload_job(workload, row).submit;
    spec.walltime = workload_job(workload, row).walltime;
    spec.runtime = workload_job(workload, row).runtime;
    spec.exit_status = traits->exit_status;
    spec.origin = find_site(run, traits->origin);
    spec.shape = workload_shape(workload, row);
    if (workload->runs)
        apply_record(run, row, &spec);
    if (workload->needs)
        apply_needs(run, row, &spec);
    if (impose_rules(run, engine, spec.submit, err) < 0)
        return -1;
    /* A segment must know of its later rows too, so then all are given before the clock moves. */
    if (run->graph)
        apply_segment(run, row, &spec);
    else
        engine_run_until(engine, spec.submit - 1);
    if (enter(run, engine, &spec, err) < 0)
        return error_prefix(err, "job %s: ", workload_id(workload, row));
    return engine_take_policy_fault(engine, err);
}

static int drive(struct run *run, struct engine *engine, struct error *err)
{
    const struct workload *workload = run->workload;

    for (int32_t i = 0; i < workload->job_count; i++)
        if (is_replayed(run, workload_row_at(workload, i)) &&
            submit(run, engine, workload_row_at(workload, i), err) < 0)
            return -1;
    if (impose_rules(run, engine, NEVER, err) < 0)
        return -1;
    engine_drain(engine);
    engine_abort_held(engine);
    if (engine_take_policy_fault(engine, err) < 0)
        return -1;
    if (run->finished != run->selected)
        return error_set(err, ERR_STATE, "the simulation stalled with %d jobs unfinished",
                         (int)(run->selected - run->finished));
    return 0;
}

int replay_run(const struct replay *replay, struct record_sink results, struct progress progress,
               struct summary *summary, struct error *err)
{
    const struct workload *workload = replay->workload;
    g_autoptr(GArray) chunks = g_array_new(FALSE, FALSE, sizeof(struct chunk));
    g_autoptr(GArray) files = g_array_sized_new(FALSE, FALSE, sizeof(struct job_file), 1);
    g_autoptr(GArray) parents = g_array_new(FALSE, FALSE, sizeof(struct job_dependency));
    struct run run = { .replay = replay,
                       .workload = workload,
                       .as_recorded = follows_record(replay->options),
                       .has_rules = topology_has_rules(replay->grid),
                       .results = results,
                       .progress = progress,
                       .chunks = chunks,
                       .files = files,
                       .parents = parents };
    int64_t first_submit = replay->window.start;
    g_auto(task_graph_t) graph = { 0 };

    if (replay->options->segments) {
        task_graph_build(&graph, workload);
        run.graph = &graph;
    }
    for (int32_t row = 0; row < workload->job_count; row++) {
        if (is_replayed(&run, row)) {
            run.selected++;
            first_submit = MIN(first_submit, workload_job(workload, row).submit);
        }
    }

    const struct grid_clock clock = replay_clock(replay);
    g_autoptr(grid_view_t) grid = grid_clock_apply(&clock, replay->grid);
    struct topology first_grid = *grid;

    if ((run.as_recorded || first_submit < replay->window.start) &&
        (grid->outage_count > 0 || grid->rules.cycle > 0)) {
        first_grid.outage_count = 0;
        first_grid.rules.cycle = 0;
        run.ruled_grid = run.as_recorded ? NULL : grid;
    }

    struct engine *engine = engine_create(&first_grid, replay->options, first_submit,
                                          (struct record_sink){ take_record, &run }, err);

    if (!engine)
        return -1;
    if (workload->parents.count > 0)
        run.dependants = dependants_create(engine, workload->job_count);
    run.builder = summary_begin(workload, &replay->window);

    const int status = drive(&run, engine, err);

    engine_destroy(engine);
    dependants_destroy(run.dependants);
    summary_end(run.builder, replay->grid->cores, summary);
    if (status < 0)
        summary_clear(summary);
    return status;
}
