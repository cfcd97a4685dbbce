/* What users and operators do to jobs that the engine has. */
#include "engine/engine.h"

#include "engine/internal.h"
#include "engine/reasons.h"
#include "grid/estimate/information.h"
#include "grid/run/invoker.h"
#include "grid/run/lifecycle.h"
#include "grid/schedule/queued_jobs.h"
#include "grid/schedule/stage_in.h"
#include "grid/schedule/why_queued.h"
#include "grid/state/file.h"
#include "grid/state/sites.h"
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
        invoker_stop(engine->grid, job, OUTCOME_DELETED, EXIT_DELETED);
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
        job_call_check(engine->grid, job);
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

/* Where a job stood. */
struct position {
    int64_t serial, rank;
    enum wait_list list;
    int32_t index;
};

static struct position leave_position(struct grid *grid, struct job *job)
{
    const struct position position = { job->serial, job->rank, job->waits_in, job->wait_index };

    wait_list_leave(grid, job);
    return position;
}

static void renumber(struct grid *grid, struct job *job, int64_t serial,
                     const struct position *before)
{
    job->serial = serial;
    if (before->list != WAIT_NONE)
        wait_list_join(grid, job, before->list, before->index, before->rank);
    if (before->list == WAIT_RUN)
        run_queue_break_promises(grid, &grid->queues[before->index]);
    job_set_timer(grid, job, job->timer_kind, job->timer);
}

int engine_swap(struct engine *engine, int64_t first, int64_t second, struct error *err)
{
    struct job *a = find_waiting(engine, first, err);
    struct job *b = a ? find_waiting(engine, second, err) : NULL;

    if (!b || a == b)
        return b ? 0 : -1;

    const struct position old_a = leave_position(engine->grid, a);
    const struct position old_b = leave_position(engine->grid, b);

    renumber(engine->grid, a, old_b.serial, &old_a);
    renumber(engine->grid, b, old_a.serial, &old_b);
    return done(engine);
}

/* A site where that need fits now: the job's own if it can be, for its inputs may be there. */
static int32_t site_with_room(struct grid *grid, const struct job *job, const struct need *need)
{
    const struct index_list sites =
        information_within_reach(grid, job, information_sites_for(grid, need));
    struct allocation found = { 0 };
    int32_t site = NONE;

    for (int32_t i = 0; i < sites.count; i++) {
        struct fit_query query =
            queued_job_query(grid, job, grid->firm, sites.items[i], grid->now, false);

        query.need = need;
        query.user = 0;
        query.terms = NULL;
        if ((site == NONE || sites.items[i] == job->site) &&
            fitter_find(grid->fitter, &query, &found))
            site = sites.items[i];
    }
    LIST_FREE(found.shares);
    return site;
}

static void force(struct engine *engine, struct job *job, const struct need *need, int32_t site)
{
    struct grid *grid = engine->grid;
    const bool staged =
        job->waits_in == WAIT_RUN && job->site == site && job->booking == NODES_NONE;

    if (staged) {
        run_queue_call_pass(grid, &grid->queues[job->wait_index], grid->now);
        wait_list_leave(grid, job);
        site_uncount_queued(grid, job);
    } else {
        job_cancel_bookings(grid, job);
    }
    g_clear_pointer(&job->plan, booking_plan_free);
    job->held = false;
    job->not_before = job->after_segment = 0;
    job->forced = true;
    job->released = MIN(job->released, grid->now);
    job->own_need = job->own_need ? job->own_need : job->need;
    job->need = need;
    job->site = site;
    if (staged)
        queued_job_join(grid, job);
    else
        stage_in_begin(grid, job);
}

int engine_run_job(struct engine *engine, int64_t id, const struct shape *where, struct error *err)
{
    struct grid *grid = engine->grid;
    struct job *job = find_waiting(engine, id, err);

    if (!job || (where && grid_check_shape(engine->grid, where, err) < 0))
        return -1;
    if (job->submit > grid->now || job_must_abort(job))
        return error_set(err, ERR_STATE, "the job cannot run");
    for (int32_t i = 0; i < job->input_count; i++)
        if (!file_exists(job->inputs[i].file) || job->inputs[i].file->writers > 0)
            return error_set(err, ERR_STATE, "its input %s has not been written yet",
                             job->inputs[i].file->name);

    const struct reason *full = job_machine_full(grid, job);

    if (full)
        return error_set(err, ERR_LIMIT, "it is %s", reason_words(grid, full));

    const struct need *need = where ? needs_intern(grid->needs, where) : job->need;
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
    invoker_interrupt(engine->grid, job, BECAUSE(REASON_REQUEUED));
    return done(engine);
}

int engine_end_run(struct engine *engine, int64_t id, int32_t exit_status, struct error *err)
{
    struct job *job = find_running(engine, id, err);

    if (!job)
        return -1;
    invoker_stop(engine->grid, job, exit_status == 0 ? OUTCOME_SUCCEEDED : OUTCOME_FAILED,
                 exit_status);
    return done(engine);
}

int engine_suspend(struct engine *engine, int64_t id, bool suspended, struct error *err)
{
    struct job *job = find_running(engine, id, err);

    if (!job)
        return -1;
    if (job_has_yielded(job) && !suspended)
        return error_set(err, ERR_STATE,
                         "the job was preempted, and resumes when its nodes are free");
    invoker_suspend(engine->grid, job, suspended);
    return done(engine);
}

int engine_abort(struct engine *engine, int64_t id, const char *reason, struct error *err)
{
    struct job *job = find_waiting(engine, id, err);

    if (!job)
        return -1;

    const struct reason stated = { .code = REASON_STATED, .name = grid_keep(engine->grid, reason) };

    if (job->state != JOB_HELD) {
        job_finish(engine->grid, job, OUTCOME_ABORTED, &stated);
    } else if (!job_must_abort(job)) {
        job->abort_reason = stated;
        job_call_check(engine->grid, job);
    }
    return done(engine);
}

static void give_up(struct grid *grid, struct job *job)
{
    if (job->state == JOB_STAGING_OUT && job->outcome != OUTCOME_SUCCEEDED) {
        job_finish(grid, job, job->outcome, &job->reason);
        return;
    }
    if (job->state == JOB_STAGING_OUT) {
        job_finish(grid, job, OUTCOME_FAILED, BECAUSE(REASON_OUTPUT_WAITING_AT_END));
        return;
    }

    const struct reason present = job_present_reason(grid, job);
    const struct reason waiting = reason_following(&present, REASON_WAITING_AT_END);

    job_cancel_bookings(grid, job);
    job->site = NONE;
    job_finish(grid, job, OUTCOME_ABORTED, job_must_abort(job) ? &job->abort_reason : &waiting);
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
