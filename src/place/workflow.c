#include "place/workflow.h"

#include "engine/options.h"
#include "replay/replay.h"
#include "workload/read/workload_read.h"

static int64_t since_start(const struct workflow_attempt *attempt, int64_t time)
{
    return time == NEVER ? NEVER : time - attempt->zero;
}

static void record_task(struct workflow_attempt *attempt, const struct job_status *job)
{
    struct task_fate *fate = &attempt->fates[job->id];
    const bool ran = status_has_run(job);

    *fate = (struct task_fate){
        .site = ran ? job->site : NONE,
        .released = ran ? fate->released : since_start(attempt, job->released),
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
    else if (!*attempt->cause.message && job->outcome != OUTCOME_DELETED)
        error_set(&attempt->cause, ERR_LIMIT, "task %s would never start: %s",
                  workload_id(attempt->workload, (int32_t)job->id), job->reason ? job->reason : "");
}

static void record(const struct record *record, void *context)
{
    struct workflow_attempt *attempt = context;

    /* A replay's last record leaves out the wait for a segment. */
    if (record->kind == RECORD_JOB && record->job->state == JOB_RUNNING)
        attempt->fates[record->job->id].released = since_start(attempt, record->job->released);
    if (record->kind == RECORD_JOB && record->job->state == JOB_DONE)
        record_task(attempt, record->job);
    if (record->kind != RECORD_STRETCH || record->stretch->route_length < 2)
        return;

    const int64_t bytes = MIN(record->stretch->bytes, BYTES_MAX - attempt->moved);

    attempt->moved += bytes;
    if (record->stretch->kind == TRANSFER_STAGE_IN)
        attempt->fates[record->stretch->job].fetched += bytes;
}

static int run_alone(struct workflow_attempt *attempt, const struct replay *replay)
{
    struct summary summary = { 0 };

    attempt->zero = attempt->workload->start;

    const int status = replay_run(replay, (struct record_sink){ record, attempt },
                                  (struct progress){ 0 }, &summary, &attempt->cause);

    summary_clear(&summary);
    return status;
}

/* The workflow in an engine that has other jobs. */
struct visit {
    struct workflow_attempt *attempt;
    const struct replay *replay;
    int32_t first_id;
    struct replay_visitor *visitor;
    struct reaction reaction;
};

static bool is_task(const struct visit *visit, int64_t id)
{
    return id >= visit->first_id && id - visit->first_id < visit->attempt->workload->job_count;
}

static void record_among_others(const struct record *any, void *context)
{
    const struct visit *visit = context;

    if (any->kind == RECORD_JOB && is_task(visit, any->job->id)) {
        struct job_status job = *any->job;

        job.id -= visit->first_id;
        if (job.outcome == OUTCOME_DELETED)
            job.reason = "cancelled";
        replay_visitor_learn(visit->visitor, &job);
        record(&(struct record){ .kind = RECORD_JOB, .job = &job }, visit->attempt);
    } else if (any->kind == RECORD_STRETCH && is_task(visit, any->stretch->job)) {
        struct stretch_record stretch = *any->stretch;

        stretch.job -= visit->first_id;
        record(&(struct record){ .kind = RECORD_STRETCH, .stretch = &stretch }, visit->attempt);
    }
}

static int arrive(struct batch *batch, void *context, struct error *err)
{
    struct visit *visit = context;

    visit->attempt->zero = batch_now(batch);
    visit->visitor = replay_visitor_create(visit->replay, batch->engine, visit->first_id);
    visit->reaction = replay_visitor_reaction(visit->visitor);
    return replay_visitor_submit(visit->visitor, err);
}

static int run_behind(struct workflow_attempt *attempt, const struct replay *replay,
                      const struct scene *scene)
{
    struct visit visit = { .attempt = attempt,
                           .replay = replay,
                           .first_id = scene_first_id(scene) };
    const struct newcomer newcomer = { attempt->workload->job_count, arrive, record_among_others,
                                       &visit, &visit.reaction };
    const int status = scene_play(scene, &attempt->options, &newcomer, &attempt->cause);

    replay_visitor_destroy(visit.visitor);
    return status;
}

static void simulate(struct workflow_attempt *attempt, const struct scene *scene)
{
    struct settings *none = settings_create();
    struct replay replay = { attempt->workload, scene->topology, &attempt->options, { 0 } };
    const bool alone = !scene->load && scene->ahead_count == 0;

    attempt->fates = g_new0(struct task_fate, (gsize)attempt->workload->job_count);
    attempt->reasons = g_string_chunk_new(256);
    attempt->simulated =
        window_choose(&replay.window, attempt->workload, none, &attempt->cause) == 0 &&
        replay_check(&replay, &attempt->cause) == 0 &&
        (alone ? run_alone(attempt, &replay) : run_behind(attempt, &replay, scene)) == 0;
    settings_destroy(none);
}

bool workflow_attempt_placed(const struct workflow_attempt *attempt)
{
    return !*attempt->cause.message;
}

bool workflow_placement_evaluate(struct workflow_placement *placement, const char *path,
                                 const struct scene *scene, const struct grid_options *options,
                                 size_t count)
{
    const struct topology *grid = scene->topology;
    bool placed = false;

    *placement = (struct workflow_placement){ .path = path,
                                              .grid = grid,
                                              .attempts = g_new(struct workflow_attempt, count),
                                              .count = count };
    placement->workload = workload_read_workflow(path, grid, false, &placement->refusal);
    for (size_t i = 0; i < count; i++) {
        struct workflow_attempt *attempt = &placement->attempts[i];

        *attempt = (struct workflow_attempt){ .workload = placement->workload,
                                              .options = *options,
                                              .cause = placement->refusal };
        if (count > 1)
            attempt->options.model = engine_model_at((size_t)i);
        attempt->allowed = engine_options_check(&attempt->options, &attempt->cause) == 0;
        if (placement->workload && attempt->allowed)
            simulate(attempt, scene);
        placed = placed || workflow_attempt_placed(attempt);
    }
    return placed;
}

void workflow_placement_clear(struct workflow_placement *placement)
{
    for (size_t i = 0; i < placement->count; i++) {
        g_free(placement->attempts[i].fates);
        g_clear_pointer(&placement->attempts[i].reasons, g_string_chunk_free);
    }
    g_free(placement->attempts);
    workload_destroy(placement->workload);
}
