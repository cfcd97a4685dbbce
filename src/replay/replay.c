#include "replay/replay.h"

#include "replay/playback.h"

#define PROGRESS_STEP 256

static void publish(const struct playback *play, const struct record *record)
{
    if (play->results.emit)
        play->results.emit(record, play->results.context);
}

static void take_done(struct playback *play, const struct record *record)
{
    struct job_status done = *record->job;

    done.released = playback_released(play, record->job);
    if (done.outcome == OUTCOME_DELETED)
        done.reason = "cancelled";
    summary_add_job(play->builder, &done);
    if (++play->finished % PROGRESS_STEP == 0 && play->progress.report)
        play->progress.report("jobs", play->finished, play->selected, play->progress.context);
    publish(play, &(struct record){ .kind = RECORD_JOB, .time = record->time, .job = &done });
}

static void take_joined(const struct record *record, void *context)
{
    struct playback *play = context;

    if (record->kind == RECORD_JOB && play->dependants)
        dependants_learn(play->dependants, record->job);
    if (record->kind == RECORD_JOB && record->job->state == JOB_DONE) {
        take_done(play, record);
        return;
    }
    if (record->kind == RECORD_INTERRUPTION && play->reserved)
        reserved_watch(play->reserved, (int32_t)record->job->id);
    if (record->kind == RECORD_JOB && record->job->reason_code == REASON_PREEMPTED &&
        record->job->suspended)
        summary_add_suspension(play->builder);
    else if (record->kind == RECORD_INTERRUPTION)
        summary_add_interruption(play->builder, record->job);
    else if (record->kind == RECORD_PART)
        summary_add_part(play->builder, record->job);
    else if (record->kind == RECORD_STRETCH && record->stretch->route_length > 1)
        summary_add_transfer(play->builder, record->stretch, record->time);
    else if (record->kind == RECORD_REPLICA && record->replica->evicted)
        summary_add_eviction(play->builder, record->replica);
    publish(play, record);
}

static void take_whole(const struct record *record, void *context)
{
    const struct playback *play = context;

    const bool of_job = record->kind == RECORD_JOB || record->kind == RECORD_INTERRUPTION;

    if (of_job && record->job->id >= play->workload->job_count)
        publish(play, record);
    else if (play->parts)
        parts_take(play->parts, record);
    else
        take_joined(record, context);
}

static void take_record(const struct record *record, void *context)
{
    const struct playback *play = context;

    if (play->pieces)
        pieces_take(play->pieces, record);
    else
        take_whole(record, context);
}

static void admit_guest(struct playback *play, struct engine *engine)
{
    const struct workload *workload = play->workload;

    engine_run_until(
        engine, workload_job(workload, workload_row_at(workload, workload->job_count - 1)).submit);
    play->guest->arrive(engine, play->guest->context);
    engine_set_reaction(engine, playback_reaction(play));
}

static int drive(struct playback *play, struct engine *engine, struct error *err)
{
    const struct workload *workload = play->workload;

    for (int32_t i = 0; i < workload->job_count; i++)
        if (playback_has_row(play, workload_row_at(workload, i)) &&
            playback_submit(play, engine, workload_row_at(workload, i), err) < 0)
            return -1;
    if (playback_impose_rules(play, engine, NEVER, err) < 0)
        return -1;
    if (play->guest)
        admit_guest(play, engine);
    engine_drain(engine);
    engine_abort_held(engine);
    if (engine_take_policy_fault(engine, err) < 0)
        return -1;
    if (play->finished != play->selected)
        return error_set(err, ERR_STATE, "the simulation stalled with %d jobs unfinished",
                         (int)(play->selected - play->finished));
    return 0;
}

static int simulate(struct playback *play, struct engine *engine, struct error *err)
{
    const struct workload *workload = play->workload;

    play->engine = engine;
    if (play->replay->grid->rules.policy)
        play->pieces = pieces_create((struct record_sink){ take_whole, play });
    if (workload->links.count > 0) {
        play->dependants = dependants_create(engine, workload, 0);
        playback_enrol_arrays(play);
    }
    if (workload->has_parts)
        play->parts = parts_create(engine, workload, play->replay->grid,
                                   (struct record_sink){ take_joined, play });
    if (workload->reservations.count > 0 && !play->as_recorded)
        play->reserved = reserved_create(engine, play->replay);
    if (workload->needs || workload->has_parts || play->reserved)
        engine_set_reaction(engine, playback_reaction(play));

    const int status = drive(play, engine, err);

    play->unread_parameters = engine_unread_parameters(engine);
    engine_destroy(engine);
    reserved_destroy(play->reserved);
    pieces_destroy(play->pieces);
    parts_destroy(play->parts);
    dependants_destroy(play->dependants);
    return status;
}

/* Counts the jobs to replay, and returns when the clock must start. */
static int64_t select_jobs(struct playback *play)
{
    const struct workload *workload = play->workload;
    int64_t first_submit = play->replay->window.start;

    for (int32_t row = 0; row < workload->job_count; row++) {
        if (playback_has_row(play, row) &&
            workload_traits(workload, row)->background != BACKGROUND_PART) {
            play->selected++;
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
    struct playback play = { .replay = replay,
                             .workload = workload,
                             .as_recorded = replay_follows_record(replay->options),
                             .has_rules = topology_has_rules(replay->grid),
                             .results = results,
                             .guest = guest,
                             .progress = progress,
                             .chunks = chunks,
                             .files = files,
                             .parents = parents };
    const int64_t first_submit = select_jobs(&play);
    g_auto(task_graph_t) graph = { 0 };

    if (replay->options->segments) {
        task_graph_build(&graph, workload);
        play.graph = &graph;
    }

    const struct grid_clock clock = replay_clock(replay);
    g_autoptr(grid_view_t) grid = grid_clock_apply(&clock, replay->grid);
    struct topology first_grid = *grid;

    /* What was fitted to the arrivals must stay with them. */
    if (workload->load)
        topology_move_fitted(grid, replay->window.start, workload->load);
    if ((play.as_recorded || first_submit < replay->window.start) &&
        (grid->outage_count > 0 || grid->rules.cycle > 0)) {
        first_grid.outage_count = 0;
        first_grid.rules.cycle = 0;
        play.ruled_grid = play.as_recorded ? NULL : grid;
    }

    struct engine *engine = engine_create(&first_grid, replay->options, first_submit,
                                          (struct record_sink){ take_record, &play }, err);

    if (!engine)
        return -1;
    play.builder = summary_begin(workload, &replay->window, grid);

    const int status = simulate(&play, engine, err);

    summary_end(play.builder, summary);
    summary->unread_parameters = play.unread_parameters;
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
