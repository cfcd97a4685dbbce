#include "replay/playback.h"

#include "replay/recorded_hosts.h"
#include "workload/workflow/workflow.h"

#include <string.h>

/* A server takes a moment to free a job whose dependency is met. */
#define RELEASE_LAG MINUTE
/* A visitor's segments are numbered from here, clear of its host's. */
#define VISITOR_SEGMENTS (INT64_C(1) << 62)

bool replay_follows_record(const struct grid_options *options)
{
    return strcmp(engine_options_get(options, "discipline").text, "recorded") == 0;
}

struct grid_clock replay_clock(const struct replay *replay)
{
    const struct workload *workload = replay->workload;

    return (struct grid_clock){ .calendar = &workload->calendar,
                                .start = workload->format == WORKLOAD_LOG ? workload->start : 0 };
}

bool replay_keeps_record(const struct replay *replay, int32_t row)
{
    return replay->workload->runs &&
           (workload_run(replay->workload, row).start < replay->window.start ||
            replay_follows_record(replay->options));
}

bool replay_is_exempt(const struct replay *replay, int32_t row)
{
    return replay_keeps_record(replay, row) || workload_is_reserved(replay->workload, row) ||
           workload_traits(replay->workload, row)->background == BACKGROUND_PART;
}

bool replay_is_exclusive(const struct replay *replay, int32_t row)
{
    return workload_shape(replay->workload, row)->exclusive &&
           !(replay_keeps_record(replay, row) && workload_run(replay->workload, row).crowded);
}

bool replay_keeps_link(const struct replay *replay, int32_t row, struct workload_link link)
{
    const struct workload *workload = replay->workload;

    return window_has_job(&replay->window, workload, link.parent) &&
           (!replay_keeps_record(replay, row) ||
            workload_link_met(workload, link) <= workload_run(workload, row).start);
}

int replay_check(const struct replay *replay, struct error *err)
{
    const enum workload_format format = replay->workload->format;
    const bool recorded = format == WORKLOAD_LOG || format == WORKLOAD_SWF;

    if (replay_follows_record(replay->options) && !recorded)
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
static int64_t links_met(const struct playback *play, int32_t row, bool in_record)
{
    const struct workload *workload = play->workload;
    const struct slice after = workload_needs(workload, row).after;
    int64_t latest = 0;

    for (int32_t i = after.first; i < after.first + after.count; i++) {
        const struct workload_link link = workload_link(workload, i);

        if (replay_keeps_link(play->replay, row, link) &&
            workload_traits(workload, link.parent)->background != BACKGROUND_REQUEUED)
            latest = MAX(latest, in_record ? workload_link_met(workload, link)
                                           : dependants_met(play->dependants, link));
    }
    return latest;
}

static bool follows_parents(const struct playback *play, int32_t row)
{
    return play->dependants && play->workload->runs && !replay_keeps_record(play->replay, row);
}

/* When the job is eligible, but for its parents. A recorded eligibility that they account for moves
 * with them, so that the job gains if they end sooner. */
static int64_t own_eligibility(const struct playback *play, int32_t row)
{
    const int64_t eligible = workload_eligible(play->workload, row);
    const int64_t submit = workload_job(play->workload, row).submit;
    const int64_t met = follows_parents(play, row) ? links_met(play, row, true) : 0;

    return met > submit && eligible - met <= RELEASE_LAG ? submit : eligible;
}

/* Of a job of a table or a workflow that has run: when its parents had ended, and its inputs were
 * written. The engine's own time is later if a segment or a fault has held the job too. */
static int64_t ready_time(const struct playback *play, const struct job_status *done)
{
    const int64_t met = play->dependants ? links_met(play, (int32_t)done->id, false) : 0;

    return play->graph || done->displaced ? met : MAX(met, done->released);
}

int64_t playback_released(const struct playback *play, const struct job_status *done)
{
    const int32_t row = (int32_t)done->id;
    const int64_t own = own_eligibility(play, row);

    if (follows_parents(play, row))
        return MAX(own, links_met(play, row, false));
    if (!play->workload->runs && status_has_run(done))
        return CLAMP(ready_time(play, done), own, done->start);
    return own;
}

static void react(void *context)
{
    const struct playback *play = context;

    if (play->dependants)
        dependants_react(play->dependants);
    if (play->guest)
        play->guest->react(play->guest->context);
}

static void apply_record(struct playback *play, int32_t row, struct job_spec *spec)
{
    const struct recorded_run record = workload_run(play->workload, row);
    const int64_t window_start = play->replay->window.start;
    const enum background background = workload_traits(play->workload, row)->background;

    spec->not_before = MAX(own_eligibility(play, row), window_start);
    spec->held =
        background == BACKGROUND_PART || (background == BACKGROUND_DELETED && play->as_recorded);
    spec->exempt = play->has_rules && replay_is_exempt(play->replay, row);
    if (record.start == NEVER || (!play->as_recorded && record.start >= window_start))
        return;
    spec->not_before = record.start;
    play->shape = *spec->shape;
    play->shape.exclusive = play->shape.exclusive && !record.crowded;
    if (recorded_hosts_list(play->workload, row, play->replay->grid, spec->origin, play->chunks)) {
        play->shape.chunks = (struct chunk *)play->chunks->data;
        play->shape.chunk_count = (int32_t)play->chunks->len;
    }
    spec->fallback = spec->shape;
    spec->shape = &play->shape;
}

static int32_t find_site(const struct playback *play, int32_t name)
{
    if (name == NONE)
        return NONE;
    return topology_find_site(play->replay->grid, names_text(play->workload->names, name));
}

bool playback_has_row(const struct playback *play, int32_t row)
{
    return window_has_job(&play->replay->window, play->workload, row);
}

static void add_files(struct playback *play, struct slice files, bool inputs)
{
    for (int32_t i = 0; i < files.count; i++) {
        const struct workload_file file = workload_file(play->workload, files.first + i);
        struct job_file entry = { names_text(play->workload->names, file.name), file.size,
                                  find_site(play, file.site) };

        /* What a row outside the window writes is taken to be there. */
        if (inputs && file.writer != NONE && playback_has_row(play, file.writer))
            entry.size = SIZE_UNKNOWN;
        g_array_append_val(play->files, entry);
    }
}

static void apply_needs(struct playback *play, int32_t row, struct job_spec *spec)
{
    const struct job_needs needs = workload_needs(play->workload, row);

    g_array_set_size(play->files, 0);
    g_array_set_size(play->parents, 0);
    add_files(play, needs.inputs, true);
    add_files(play, needs.outputs, false);
    for (int32_t i = 0; i < needs.after.count; i++) {
        const struct workload_link link = workload_link(play->workload, needs.after.first + i);

        if (replay_keeps_link(play->replay, row, link))
            g_array_append_val(play->parents, link);
    }
    spec->deadline = needs.deadline;
    spec->checkpoint_interval = needs.checkpoint_interval;
    spec->checkpoint_size = needs.checkpoint_size;
    spec->rerunnable = !needs.runs_once;
    spec->inputs = (const struct job_file *)play->files->data;
    spec->input_count = needs.inputs.count;
    spec->outputs = spec->inputs + spec->input_count;
    spec->output_count = needs.outputs.count;
}

int playback_impose_rules(struct playback *play, struct engine *engine, int64_t time,
                          struct error *err)
{
    if (!play->ruled_grid || time < play->replay->window.start)
        return 0;
    engine_run_until(engine, play->replay->window.start - 1);
    return engine_reshape(engine, g_steal_pointer(&play->ruled_grid), err);
}

/* Each workflow has segments of its own. */
static void apply_segment(const struct playback *play, int32_t row, struct job_spec *spec)
{
    const struct task *task = play->workload->tasks ? play->workload->tasks->pdata[row] : NULL;

    spec->segment = play->graph->segments[row] +
                    (task ? (int64_t)task->workflow->number * play->graph->segment_count : 0);
    spec->segment += play->visiting ? VISITOR_SEGMENTS : 0;
    spec->after_segment = play->graph->segments[row] > 1 ? spec->segment - 1 : 0;
}

static int enter(const struct playback *play, struct engine *engine, struct job_spec *spec,
                 struct error *err)
{
    if (play->parents->len == 0) {
        spec->id += play->first_id;
        return engine_submit(engine, spec, err);
    }
    return dependants_submit(play->dependants, spec,
                             (const struct workload_link *)play->parents->data,
                             (int32_t)play->parents->len, err);
}

static void fill_spec(struct playback *play, int32_t row, struct job_spec *spec)
{
    const struct workload *workload = play->workload;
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
    spec->origin = find_site(play, traits->origin);
    spec->shape = workload_shape(workload, row);
    /* These runs are load from the record, in the pieces that it gives. */
    spec->unyielding =
        traits->background || (workload->has_parts && workload_run(workload, row).continued);
    if (workload->runs)
        apply_record(play, row, spec);
    if (workload->needs)
        apply_needs(play, row, spec);
    if (play->graph)
        apply_segment(play, row, spec);
    spec->submit += play->shift;
    spec->deadline = spec->deadline == NEVER ? NEVER : spec->deadline + play->shift;
}

/* An alarm may ring while a job is about to be submitted, whose spec must stay as it is. */
static void dismiss(const struct playback *play, int32_t row)
{
    g_autoptr(GArray) chunks = g_array_new(FALSE, FALSE, sizeof(struct chunk));
    g_autoptr(GArray) files = g_array_sized_new(FALSE, FALSE, sizeof(struct job_file), 1);
    g_autoptr(GArray) parents = g_array_new(FALSE, FALSE, sizeof(struct workload_link));
    struct playback aside = *play;

    aside.chunks = chunks;
    aside.files = files;
    aside.parents = parents;

    struct job_spec spec = JOB_SPEC_INIT;

    fill_spec(&aside, row, &spec);
    reserved_dismiss(play->reserved, &spec);
}

/* The job may have ended meanwhile, which is no fault. */
static void ring(int64_t number, void *context)
{
    const struct playback *play = context;
    const int32_t row = alarm_row(number);

    if (alarm_kind(number) == ALARM_RESERVE)
        reserved_book(play->reserved, row);
    else if (play->guest && row >= play->workload->job_count)
        play->guest->ring(number, play->guest->context);
    else if (alarm_kind(number) == ALARM_CANCEL)
        engine_delete(play->engine, row, NULL);
    else if (alarm_kind(number) == ALARM_RESUME && !replay_keeps_record(play->replay, row))
        parts_resume(play->parts, row);
    else if (alarm_kind(number) == ALARM_LEAVE)
        dismiss(play, row);
    else
        engine_release(play->engine, row, NULL);
}

struct reaction playback_reaction(struct playback *play)
{
    return (struct reaction){ react, play, ring };
}

int playback_submit(struct playback *play, struct engine *engine, int32_t row, struct error *err)
{
    const struct workload *workload = play->workload;
    const int64_t cancel = workload_cancel_time(workload, row);
    struct job_spec spec = JOB_SPEC_INIT;

    fill_spec(play, row, &spec);
    if (playback_impose_rules(play, engine, spec.submit, err) < 0)
        return -1;
    /* A segment must know of its later rows too, so then all are given before the clock moves. A
     * visitor leaves the clock to its host. */
    if (!play->graph && !play->visiting)
        engine_run_until(engine, spec.submit - 1);
    if (play->reserved)
        reserved_admit(play->reserved, &spec);
    if (enter(play, engine, &spec, err) < 0)
        return error_prefix(err, "job %s: ", workload_id(workload, row));
    if (cancel != NEVER)
        alarm_set(engine, cancel + play->shift, ALARM_CANCEL, play->first_id + row);
    return engine_take_policy_fault(engine, err);
}

void playback_enrol_arrays(const struct playback *play)
{
    const struct workload *workload = play->workload;

    for (int32_t array = 0; array < workload->arrays.count; array++) {
        const struct slice members = workload->arrays.items[array];

        for (int32_t i = members.first; i < members.first + members.count; i++)
            if (playback_has_row(play, workload_link(workload, i).parent))
                dependants_enrol(play->dependants, array + 1, workload_link(workload, i));
    }
}
