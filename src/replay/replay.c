#include "replay/replay.h"

#include "replay/dependants.h"
#include "replay/parts.h"
#include "replay/pieces.h"
#include "replay/recorded_hosts.h"
#include "replay/reserved.h"
#include "workload/task_graph.h"
#include "workload/workflow/workflow.h"

#include <string.h>

#define PROGRESS_STEP 256
/* A server takes a moment to free a job whose dependency is met. */
#define RELEASE_LAG MINUTE
/* A visitor's segments are numbered from here, clear of its host's. */
#define VISITOR_SEGMENTS (INT64_C(1) << 62)

struct run {
    const struct replay *replay;
    const struct workload *workload;
    struct engine *engine;
    bool as_recorded, has_rules, visiting;
    /* The grid on the workload's clock, while its outages and cycle are still to be imposed. */
    const struct topology *ruled_grid;
    struct record_sink results;
    const struct replay_guest *guest; /* may be NULL */
    /* Of a visiting workload: what is added to its rows and times in the engine. */
    int32_t first_id;
    int64_t shift;
    struct progress progress;
    struct summary_builder *builder;
    char *unread_parameters;
    int64_t finished, selected;
    GArray *chunks, *files, *parents; /* what the spec in hand points to */
    struct shape shape;
    struct dependants *dependants;  /* NULL if no row has a parent */
    struct parts *parts;            /* NULL if every run is in one piece */
    struct pieces *pieces;          /* NULL without a policy, and until the first job comes */
    struct reserved *reserved;      /* NULL if no advance reservation is booked */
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

static bool keeps_record(const struct replay *replay, int32_t row)
{
    return replay->workload->runs &&
           (workload_run(replay->workload, row).start < replay->window.start ||
            follows_record(replay->options));
}

bool replay_is_exempt(const struct replay *replay, int32_t row)
{
    return keeps_record(replay, row) || workload_is_reserved(replay->workload, row) ||
           workload_traits(replay->workload, row)->background == BACKGROUND_PART;
}

bool replay_is_exclusive(const struct replay *replay, int32_t row)
{
    return workload_shape(replay->workload, row)->exclusive &&
           !(keeps_record(replay, row) && workload_run(replay->workload, row).crowded);
}

bool replay_keeps_link(const struct replay *replay, int32_t row, struct workload_link link)
{
    const struct workload *workload = replay->workload;

    return window_has_job(&replay->window, workload, link.parent) &&
           (!keeps_record(replay, row) ||
            workload_link_met(workload, link) <= workload_run(workload, row).start);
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

/* The latest time at which one of the row's links to other jobs is met, in the replay or in the
 * record; 0 if it has none. */
static int64_t links_met(const struct run *run, int32_t row, bool in_record)
{
    const struct workload *workload = run->workload;
    const struct slice after = workload_needs(workload, row).after;
    int64_t latest = 0;

    for (int32_t i = after.first; i < after.first + after.count; i++) {
        const struct workload_link link = workload_link(workload, i);

        if (replay_keeps_link(run->replay, row, link) &&
            workload_traits(workload, link.parent)->background != BACKGROUND_REQUEUED)
            latest = MAX(latest, in_record ? workload_link_met(workload, link)
                                           : dependants_met(run->dependants, link));
    }
    return latest;
}

static bool follows_parents(const struct run *run, int32_t row)
{
    return run->dependants && run->workload->runs && !keeps_record(run->replay, row);
}

/* When the job is eligible, but for its parents. A recorded eligibility that they account for moves
 * with them, so that the job gains if they end sooner. */
static int64_t own_eligibility(const struct run *run, int32_t row)
{
    const int64_t eligible = workload_eligible(run->workload, row);
    const int64_t submit = workload_job(run->workload, row).submit;
    const int64_t met = follows_parents(run, row) ? links_met(run, row, true) : 0;

    return met > submit && eligible - met <= RELEASE_LAG ? submit : eligible;
}

static void publish(const struct run *run, const struct record *record)
{
    if (run->results.emit)
        run->results.emit(record, run->results.context);
}

/* Of a job of a table or a workflow that has run: when its parents had ended, and its inputs were
 * written. The engine's own time is later if a segment or a fault has held the job too. */
static int64_t ready_time(const struct run *run, const struct job_status *done)
{
    const int64_t met = run->dependants ? links_met(run, (int32_t)done->id, false) : 0;

    return run->graph || done->displaced ? met : MAX(met, done->released);
}

static void take_done(struct run *run, const struct record *record)
{
    const int32_t row = (int32_t)record->job->id;
    struct job_status done = *record->job;

    done.released = own_eligibility(run, row);
    if (follows_parents(run, row))
        done.released = MAX(done.released, links_met(run, row, false));
    else if (!run->workload->runs && status_has_run(&done))
        done.released = CLAMP(ready_time(run, record->job), done.released, done.start);
    if (done.outcome == OUTCOME_DELETED)
        done.reason = "cancelled";
    summary_add_job(run->builder, &done);
    if (++run->finished % PROGRESS_STEP == 0 && run->progress.report)
        run->progress.report("jobs", run->finished, run->selected, run->progress.context);
    publish(run, &(struct record){ .kind = RECORD_JOB, .time = record->time, .job = &done });
}

static void take_joined(const struct record *record, void *context)
{
    struct run *run = context;

    if (record->kind == RECORD_JOB && run->dependants)
        dependants_learn(run->dependants, record->job);
    if (record->kind == RECORD_JOB && record->job->state == JOB_DONE) {
        take_done(run, record);
        return;
    }
    if (record->kind == RECORD_INTERRUPTION && run->reserved)
        reserved_watch(run->reserved, (int32_t)record->job->id);
    if (record->kind == RECORD_JOB && record->job->reason_code == REASON_PREEMPTED &&
        record->job->suspended)
        summary_add_suspension(run->builder);
    else if (record->kind == RECORD_INTERRUPTION)
        summary_add_interruption(run->builder, record->job);
    else if (record->kind == RECORD_PART)
        summary_add_part(run->builder, record->job);
    else if (record->kind == RECORD_STRETCH && record->stretch->route_length > 1)
        summary_add_transfer(run->builder, record->stretch, record->time);
    else if (record->kind == RECORD_REPLICA && record->replica->evicted)
        summary_add_eviction(run->builder, record->replica);
    publish(run, record);
}

static void take_whole(const struct record *record, void *context)
{
    const struct run *run = context;

    const bool of_job = record->kind == RECORD_JOB || record->kind == RECORD_INTERRUPTION;

    if (of_job && record->job->id >= run->workload->job_count)
        publish(run, record);
    else if (run->parts)
        parts_take(run->parts, record);
    else
        take_joined(record, context);
}

static void take_record(const struct record *record, void *context)
{
    const struct run *run = context;

    if (run->pieces)
        pieces_take(run->pieces, record);
    else
        take_whole(record, context);
}

static void react(void *context)
{
    const struct run *run = context;

    if (run->dependants)
        dependants_react(run->dependants);
    if (run->guest)
        run->guest->react(run->guest->context);
}

static void apply_record(struct run *run, int32_t row, struct job_spec *spec)
{
    const struct recorded_run record = workload_run(run->workload, row);
    const int64_t window_start = run->replay->window.start;
    const enum background background = workload_traits(run->workload, row)->background;

    spec->not_before = MAX(own_eligibility(run, row), window_start);
    spec->held =
        background == BACKGROUND_PART || (background == BACKGROUND_DELETED && run->as_recorded);
    spec->exempt = run->has_rules && replay_is_exempt(run->replay, row);
    if (record.start == NEVER || (!run->as_recorded && record.start >= window_start))
        return;
    spec->not_before = record.start;
    run->shape = *spec->shape;
    run->shape.exclusive = run->shape.exclusive && !record.crowded;
    if (recorded_hosts_list(run->workload, row, run->replay->grid, spec->origin, run->chunks)) {
        run->shape.chunks = (struct chunk *)run->chunks->data;
        run->shape.chunk_count = (int32_t)run->chunks->len;
    }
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
        const struct workload_link link = workload_link(run->workload, needs.after.first + i);

        if (replay_keeps_link(run->replay, row, link))
            g_array_append_val(run->parents, link);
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
    spec->segment += run->visiting ? VISITOR_SEGMENTS : 0;
    spec->after_segment = run->graph->segments[row] > 1 ? spec->segment - 1 : 0;
}

static int enter(const struct run *run, struct engine *engine, struct job_spec *spec,
                 struct error *err)
{
    if (run->parents->len == 0) {
        spec->id += run->first_id;
        return engine_submit(engine, spec, err);
    }
    return dependants_submit(run->dependants, spec,
                             (const struct workload_link *)run->parents->data,
                             (int32_t)run->parents->len, err);
}

static void fill_spec(struct run *run, int32_t row, struct job_spec *spec)
{
    const struct workload *workload = run->workload;
    const struct job_traits *traits = workload_traits(workload, row);

    spec->id = row;
    spec->user = names_text(workload->names, traits->user);
    spec->group = names_text(workload->names, traits->group);
    spec->priority = traits->priority;
    spec->queue = names_text(workload->names, traits->queue);
    spec->account = names_text(workload->names, traits->account);
    spec->qos = names_text(workload->names, traits->qos);
    spec->submit = workload_job(workload, row).submit;
    spec->walltime = workload_job(workload, row).walltime;
    spec->runtime = workload_job(workload, row).runtime;
    spec->exit_status = traits->exit_status;
    spec->origin = find_site(run, traits->origin);
    spec->shape = workload_shape(workload, row);
    /* These runs are load from the record, in the pieces that it gives. */
    spec->unyielding =
        traits->background || (workload->has_parts && workload_run(workload, row).continued);
    if (workload->runs)
        apply_record(run, row, spec);
    if (workload->needs)
        apply_needs(run, row, spec);
    if (run->graph)
        apply_segment(run, row, spec);
    spec->submit += run->shift;
    spec->deadline = spec->deadline == NEVER ? NEVER : spec->deadline + run->shift;
}

/* An alarm may ring while a job is about to be submitted, whose spec must stay as it is. */
static void dismiss(const struct run *run, int32_t row)
{
    g_autoptr(GArray) chunks = g_array_new(FALSE, FALSE, sizeof(struct chunk));
    g_autoptr(GArray) files = g_array_sized_new(FALSE, FALSE, sizeof(struct job_file), 1);
    g_autoptr(GArray) parents = g_array_new(FALSE, FALSE, sizeof(struct workload_link));
    struct run aside = *run;

    aside.chunks = chunks;
    aside.files = files;
    aside.parents = parents;

    struct job_spec spec = JOB_SPEC_INIT;

    fill_spec(&aside, row, &spec);
    reserved_dismiss(run->reserved, &spec);
}

/* The job may have ended meanwhile, which is no fault. */
static void ring(int64_t number, void *context)
{
    const struct run *run = context;
    const int32_t row = alarm_row(number);

    if (alarm_kind(number) == ALARM_RESERVE)
        reserved_book(run->reserved, row);
    else if (run->guest && row >= run->workload->job_count)
        run->guest->ring(number, run->guest->context);
    else if (alarm_kind(number) == ALARM_CANCEL)
        engine_delete(run->engine, row, NULL);
    else if (alarm_kind(number) == ALARM_RESUME && !keeps_record(run->replay, row))
        parts_resume(run->parts, row);
    else if (alarm_kind(number) == ALARM_LEAVE)
        dismiss(run, row);
    else
        engine_release(run->engine, row, NULL);
}

static int submit(struct run *run, struct engine *engine, int32_t row, struct error *err)
{
    const struct workload *workload = run->workload;
    const int64_t cancel = workload_cancel_time(workload, row);
    struct job_spec spec = JOB_SPEC_INIT;

    fill_spec(run, row, &spec);
    if (impose_rules(run, engine, spec.submit, err) < 0)
        return -1;
    /* A segment must know of its later rows too, so then all are given before the clock moves. A
     * visitor leaves the clock to its host. */
    if (!run->graph && !run->visiting)
        engine_run_until(engine, spec.submit - 1);
    if (run->reserved)
        reserved_admit(run->reserved, &spec);
    if (enter(run, engine, &spec, err) < 0)
        return error_prefix(err, "job %s: ", workload_id(workload, row));
    if (cancel != NEVER)
        alarm_set(engine, cancel + run->shift, ALARM_CANCEL, run->first_id + row);
    return engine_take_policy_fault(engine, err);
}

static void admit_guest(struct run *run, struct engine *engine)
{
    const struct workload *workload = run->workload;

    engine_run_until(
        engine, workload_job(workload, workload_row_at(workload, workload->job_count - 1)).submit);
    run->guest->arrive(engine, run->guest->context);
    engine_set_reaction(engine, (struct reaction){ react, run, ring });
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
    if (run->guest)
        admit_guest(run, engine);
    engine_drain(engine);
    engine_abort_held(engine);
    if (engine_take_policy_fault(engine, err) < 0)
        return -1;
    if (run->finished != run->selected)
        return error_set(err, ERR_STATE, "the simulation stalled with %d jobs unfinished",
                         (int)(run->selected - run->finished));
    return 0;
}

static void enrol_arrays(const struct run *run)
{
    const struct workload *workload = run->workload;

    for (int32_t array = 0; array < workload->arrays.count; array++) {
        const struct slice members = workload->arrays.items[array];

        for (int32_t i = members.first; i < members.first + members.count; i++)
            if (is_replayed(run, workload_link(workload, i).parent))
                dependants_enrol(run->dependants, array + 1, workload_link(workload, i));
    }
}

static int simulate(struct run *run, struct engine *engine, struct error *err)
{
    const struct workload *workload = run->workload;

    run->engine = engine;
    if (run->replay->grid->rules.policy)
        run->pieces = pieces_create((struct record_sink){ take_whole, run });
    if (workload->links.count > 0) {
        run->dependants = dependants_create(engine, workload, 0);
        enrol_arrays(run);
    }
    if (workload->has_parts)
        run->parts = parts_create(engine, workload, run->replay->grid,
                                  (struct record_sink){ take_joined, run });
    if (workload->reservations.count > 0 && !run->as_recorded)
        run->reserved = reserved_create(engine, run->replay);
    if (workload->needs || workload->has_parts || run->reserved)
        engine_set_reaction(engine, (struct reaction){ react, run, ring });

    const int status = drive(run, engine, err);

    run->unread_parameters = engine_unread_parameters(engine);
    engine_destroy(engine);
    reserved_destroy(run->reserved);
    pieces_destroy(run->pieces);
    parts_destroy(run->parts);
    dependants_destroy(run->dependants);
    return status;
}

/* Counts the jobs to replay, and returns when the clock must start. */
static int64_t select_jobs(struct run *run)
{
    const struct workload *workload = run->workload;
    int64_t first_submit = run->replay->window.start;

    for (int32_t row = 0; row < workload->job_count; row++) {
        if (is_replayed(run, row) &&
            workload_traits(workload, row)->background != BACKGROUND_PART) {
            run->selected++;
            first_submit = MIN(first_submit, workload_job(workload, row).submit);
        }
    }
    return first_submit;
}

static int run_with(const struct replay *replay, const struct replay_guest *guest,
                    struct record_sink results, struct progress progress, struct summary *summary,
                    struct error *err)
{
    const struct workload *workload = replay->workload;
    g_autoptr(GArray) chunks = g_array_new(FALSE, FALSE, sizeof(struct chunk));
    g_autoptr(GArray) files = g_array_sized_new(FALSE, FALSE, sizeof(struct job_file), 1);
    g_autoptr(GArray) parents = g_array_new(FALSE, FALSE, sizeof(struct workload_link));
    struct run run = { .replay = replay,
                       .workload = workload,
                       .as_recorded = follows_record(replay->options),
                       .has_rules = topology_has_rules(replay->grid),
                       .results = results,
                       .guest = guest,
                       .progress = progress,
                       .chunks = chunks,
                       .files = files,
                       .parents = parents };
    const int64_t first_submit = select_jobs(&run);
    g_auto(task_graph_t) graph = { 0 };

    if (replay->options->segments) {
        task_graph_build(&graph, workload);
        run.graph = &graph;
    }

    const struct grid_clock clock = replay_clock(replay);
    g_autoptr(grid_view_t) grid = grid_clock_apply(&clock, replay->grid);
    struct topology first_grid = *grid;

    /* What was fitted to the arrivals must stay with them. */
    if (workload->load)
        topology_move_fitted(grid, replay->window.start, workload->load);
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
    run.builder = summary_begin(workload, &replay->window, grid);

    const int status = simulate(&run, engine, err);

    summary_end(run.builder, summary);
    summary->unread_parameters = run.unread_parameters;
    if (status < 0)
        summary_clear(summary);
    return status;
}

int replay_run(const struct replay *replay, struct record_sink results, struct progress progress,
               struct summary *summary, struct error *err)
{
    return run_with(replay, NULL, results, progress, summary, err);
}

int replay_host(const struct replay *replay, const struct replay_guest *guest,
                struct record_sink results, struct error *err)
{
    struct summary summary = { 0 };
    const int status = run_with(replay, guest, results, (struct progress){ 0 }, &summary, err);

    summary_clear(&summary);
    return status;
}

/* ---- A workload that visits another's engine ---- */

struct replay_visitor {
    struct run run;
    struct task_graph graph;
};

struct replay_visitor *replay_visitor_create(const struct replay *replay, struct engine *engine,
                                             int32_t first_id)
{
    const struct workload *workload = replay->workload;
    struct replay_visitor *visitor = g_new0(struct replay_visitor, 1);

    g_assert(!workload->runs);
    visitor->run =
        (struct run){ .replay = replay,
                      .workload = workload,
                      .engine = engine,
                      .visiting = true,
                      .first_id = first_id,
                      .shift = engine_now(engine) - workload->start,
                      .files = g_array_sized_new(FALSE, FALSE, sizeof(struct job_file), 1),
                      .parents = g_array_new(FALSE, FALSE, sizeof(struct workload_link)),
                      .dependants = dependants_create(engine, workload, first_id) };
    enrol_arrays(&visitor->run);
    if (replay->options->segments) {
        task_graph_build(&visitor->graph, workload);
        visitor->run.graph = &visitor->graph;
    }
    return visitor;
}

void replay_visitor_destroy(struct replay_visitor *visitor)
{
    if (!visitor)
        return;
    dependants_destroy(visitor->run.dependants);
    g_array_unref(visitor->run.files);
    g_array_unref(visitor->run.parents);
    task_graph_clear(&visitor->graph);
    g_free(visitor);
}

int replay_visitor_submit(struct replay_visitor *visitor, struct error *err)
{
    struct run *run = &visitor->run;

    for (int32_t i = 0; i < run->workload->job_count; i++)
        if (submit(run, run->engine, workload_row_at(run->workload, i), err) < 0)
            return -1;
    return 0;
}

void replay_visitor_learn(struct replay_visitor *visitor, const struct job_status *job)
{
    dependants_learn(visitor->run.dependants, job);
}

struct reaction replay_visitor_reaction(struct replay_visitor *visitor)
{
    return (struct reaction){ react, &visitor->run, ring };
}
