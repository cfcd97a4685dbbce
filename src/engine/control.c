/* What users and operators do to jobs that the engine has. */
#include "engine/internal.h"

#include "grid/booking/catalogue.h"
#include "grid/data/data_manager.h"
#include "grid/estimate/information.h"
#include "grid/estimate/plan_search.h"
#include "grid/run/runs.h"
#include "grid/schedule/run_queue.h"
#include "grid/state/model.h"
#include "grid/state/wait_lists.h"

static struct job *find_waiting(const struct engine *engine, int64_t id, struct error *err)
{
    struct job *job = engine_find(engine, id, err);

    if (!job || job_is_waiting(job))
        return job;
    error_set(err, ERR_STATE, "the job has started");
    return NULL;
}

static struct job *find_running(const struct engine *engine, int64_t id, struct error *err)
{
    struct job *job = engine_find(engine, id, err);

    if (!job || job->state == JOB_RUNNING)
        return job;
    error_set(err, ERR_STATE, "the job is not running");
    return NULL;
}

static int done(struct engine *engine)
{
    grid_tidy(engine->grid);
    return 0;
}

int engine_delete(struct engine *engine, int64_t id, struct error *err)
{
    struct job *job = engine_find(engine, id, err);

    if (!job)
        return -1;
    if (job->state == JOB_RUNNING)
        jim_stop(engine->grid, job, OUTCOME_DELETED, EXIT_DELETED);
    else
        job_finish(engine->grid, job, OUTCOME_DELETED, NULL);
    return done(engine);
}

static int set_hold(struct engine *engine, int64_t id, bool held, struct error *err)
{
    struct job *job = engine_find(engine, id, err);

    if (!job)
        return -1;
    job->held = held;
    grid_touch(engine->grid, ROW_JOB, id);
    if (job->state == JOB_HELD)
        gate_call(engine, job);
    else if (held && job_is_waiting(job))
        job_withdraw(engine->grid, job);
    return done(engine);
}

int engine_hold(struct engine *engine, int64_t id, struct error *err)
{
    return set_hold(engine, id, true, err);
}

int engine_release(struct engine *engine, int64_t id, struct error *err)
{
    return set_hold(engine, id, false, err);
}

static void renumber(struct grid *grid, struct job *job, int64_t serial, const struct job *before)
{
    job->serial = serial;
    if (before->line != LINE_NONE)
        line_join(grid, job, before->line, before->line_index, before->rank);
    if (before->line == LINE_RUN)
        run_queue_break_promises(grid, &grid->queues[before->line_index]);
    job_set_timer(grid, job, job->timer_kind, job->timer);
}

int engine_swap(struct engine *engine, int64_t first, int64_t second, struct error *err)
{
    struct job *a = find_waiting(engine, first, err);
    struct job *b = a ? find_waiting(engine, second, err) : NULL;

    if (!b || a == b)
        return b ? 0 : -1;

    const struct job old_a = *a;
    const struct job old_b = *b;

    line_leave(engine->grid, a);
    line_leave(engine->grid, b);
    renumber(engine->grid, a, old_b.serial, &old_a);
    renumber(engine->grid, b, old_a.serial, &old_b);
    return done(engine);
}

/* A site where that need fits now: the job's own if it can be, for its inputs may be there. */
static int32_t site_with_room(struct grid *grid, const struct job *job, struct need *need)
{
    struct job trial = *job;
    int32_t site = NONE;

    trial.need = need;
    trial.asked_by = NONE;
    trial.forced = true;

    const struct index_list sites = gis_able_sites(grid, &trial);

    for (int32_t i = 0; i < sites.count; i++) {
        const struct fit_query query =
            run_queue_query(grid, &trial, grid->firm, sites.items[i], grid->now, false);

        if ((site == NONE || sites.items[i] == job->site) &&
            fitter_find(grid->fitter, &query, &grid->found))
            site = sites.items[i];
    }
    return site;
}

static void force(struct engine *engine, struct job *job, struct need *need, int32_t site)
{
    struct grid *grid = engine->grid;
    const bool staged = job->line == LINE_RUN && job->site == site && job->hold == NODES_NONE;

    if (staged) {
        run_queue_call_pass(grid, &grid->queues[job->line_index], grid->now);
        line_leave(grid, job);
        run_queue_uncount(grid, job);
    } else {
        job_cancel_bookings(grid, job);
    }
    g_clear_pointer(&job->plan, plan_free);
    job->held = false;
    job->not_before = job->after_segment = 0;
    job->forced = job->announced = true;
    job->released = MIN(job->released, grid->now);
    job->own_need = job->own_need ? job->own_need : job->need;
    job->need = need;
    job->site = site;
    job->state = JOB_QUEUED;
    if (staged)
        run_queue_join(grid, job);
    else if (grid->options.model->central)
        stage_in(grid, job, CENTRAL(GSS), dm_request);
    else
        stage_in(grid, job, AT(SSS, site), ldm_request);
}

int engine_run_job(struct engine *engine, int64_t id, const struct shape *where, struct error *err)
{
    struct grid *grid = engine->grid;
    struct job *job = find_waiting(engine, id, err);

    if (!job || (where && grid_check_shape(engine->grid, where, err) < 0))
        return -1;
    if (job->submit > grid->now || job->doom)
        return error_set(err, ERR_STATE, "the job cannot run");
    for (int32_t i = 0; i < job->input_count; i++)
        if (!file_exists(job->inputs[i].file) || job->inputs[i].file->writers > 0)
            return error_set(err, ERR_STATE, "its input %s has not been written yet",
                             job->inputs[i].file->name);

    const char *full =
        grid->hook.machine_full ? grid->hook.machine_full(job, grid->hook.context) : NULL;

    if (full)
        return error_set(err, ERR_LIMIT, "it is %s", full);

    struct need *need = where ? needs_intern(grid->needs, where) : job->need;
    const int32_t site = site_with_room(grid, job, need);

    if (site == NONE)
        return error_set(err, ERR_LIMIT, "the nodes that it needs are not free");
    force(engine, job, need, site);
    return done(engine);
}

int engine_requeue(struct engine *engine, int64_t id, struct error *err)
{
    struct job *job = find_running(engine, id, err);

    if (!job)
        return -1;
    jim_interrupt(engine->grid, job, "requeued on request");
    return done(engine);
}

int engine_end_run(struct engine *engine, int64_t id, int32_t exit_status, struct error *err)
{
    struct job *job = find_running(engine, id, err);

    if (!job)
        return -1;
    jim_stop(engine->grid, job, exit_status == 0 ? OUTCOME_SUCCEEDED : OUTCOME_FAILED, exit_status);
    return done(engine);
}

int engine_suspend(struct engine *engine, int64_t id, bool suspended, struct error *err)
{
    struct job *job = find_running(engine, id, err);

    if (!job)
        return -1;
    jim_suspend(engine->grid, job, suspended);
    return done(engine);
}

int engine_abort(struct engine *engine, int64_t id, const char *reason, struct error *err)
{
    struct job *job = find_waiting(engine, id, err);

    if (!job)
        return -1;

    const char *kept = grid_phrase(engine->grid, "%s", reason);

    if (job->state != JOB_HELD) {
        job_finish(engine->grid, job, OUTCOME_ABORTED, kept);
    } else if (!job->doom) {
        job->doom = kept;
        gate_call(engine, job);
    }
    return done(engine);
}

static void give_up(struct grid *grid, struct job *job)
{
    const char *veto = job->line == LINE_RUN ? job_veto(grid, job, false) : NULL;
    const char *state = veto ? veto : job->reason ? job->reason : "held";

    if (job->state == JOB_STAGING_OUT && job->outcome != OUTCOME_SUCCEEDED) {
        job_finish(grid, job, job->outcome, job->reason);
        return;
    }
    if (job->state == JOB_STAGING_OUT) {
        job_finish(grid, job, OUTCOME_FAILED,
                   "stage-out failed: the space or the route that it waited for never came");
        return;
    }
    job_cancel_bookings(grid, job);
    job->site = NONE;
    job_finish(grid, job, OUTCOME_ABORTED,
               job->doom ? job->doom : grid_phrase(grid, "at the end it was still %s", state));
}

void engine_abort_held(struct engine *engine)
{
    g_autoptr(GPtrArray) jobs = jobs_in_order(engine->grid);

    for (guint i = 0; i < jobs->len; i++) {
        struct job *job = g_ptr_array_index(jobs, i);

        if (job->state != JOB_RUNNING)
            give_up(engine->grid, job);
        engine_react(engine);
    }
    done(engine);
}
