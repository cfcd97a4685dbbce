#include "grid/run/invoker.h"

#include "grid/booking/nodes.h"
#include "grid/data/checkpoint.h"
#include "grid/policy/steward.h"
#include "grid/run/lifecycle.h"
#include "grid/run/stage_out.h"
#include "grid/state/discipline.h"
#include "grid/state/file.h"
#include "grid/state/sites.h"
#include "grid/state/trace.h"
#include "grid/state/wait_lists.h"

struct invoker {
    bool starts_put_off; /* booked jobs may be waiting for room on the machine */
};

struct invoker *invoker_create(void)
{
    return g_new0(struct invoker, 1);
}

void invoker_destroy(struct invoker *invoker)
{
    g_free(invoker);
}

static int32_t start_list_of(const struct grid *grid, const struct job *job)
{
    return job->nodes.spans ? grid->topology->site_count : job->nodes.site;
}

void invoker_accept(struct grid *grid, struct job *job)
{
    trace_message(grid, job->id, AT(SITE_SCHEDULER, job->site), AT(JOB_INVOKER, job->site),
                  "INVOKE");
    job_drop_plan(grid, job);
    index_list_clear(&job->visited);
    job->start = job->nodes.start;
    wait_list_join(grid, job, WAIT_START, start_list_of(grid, job), wait_list_rank(grid, job));
    job_set_timer(grid, job, EVENT_START, job->start);
    job_enter(grid, job, JOB_BOOKED, NULL);
    /* Cores may have been given back while its plan was on the way. */
    if (grid->options.control_latency > 0)
        wait_lists_wake_booked(grid, job->site);
}

void invoker_order(struct grid *grid, const struct job *job, enum order_kind kind)
{
    grid_emit(grid, (struct record){ .kind = RECORD_ORDER,
                                     .order = &(struct order_record){ kind, job->id, job->run_count,
                                                                      NONE, NULL } });
}

static void change_busy(struct grid *grid, struct job *job, int32_t sign)
{
    if (grid->hook.count)
        grid->hook.count(job, sign, grid->hook.context);
    if (grid->steward)
        steward_count_run(grid, job, sign);
    if (grid->options.discipline->count_run)
        grid->options.discipline->count_run(job, sign, grid->discipline);
    if (!job_run_has_length(job))
        return;
    nodes_use_slots(grid, job, sign);
    sites_count_busy(grid, job, sign);
}

static void list_as_yielded(struct grid *grid, struct job *job)
{
    GPtrArray *yielded = grid->agents[job->site].queue->yielded;
    guint place = yielded->len;

    while (place > 0 && ((const struct job *)yielded->pdata[place - 1])->serial > job->serial)
        place--;
    g_ptr_array_insert(yielded, (gint)place, job);
}

void invoker_resume(struct grid *grid, struct job *job)
{
    if (job_has_yielded(job))
        list_as_yielded(grid, job);
    else if (job->state == JOB_RUNNING)
        change_busy(grid, job, 1);
    else if (job->state == JOB_BOOKED && job->timer_kind == EVENT_OVERRUN)
        grid->invoker->starts_put_off = true;
    /* The caller puts it in its list, which a store of format 3 does not name. */
    if (job->state == JOB_BOOKED) {
        job->waits_in = WAIT_START;
        job->wait_index = start_list_of(grid, job);
    }
}

void invoker_retry_starts(struct grid *grid)
{
    for (struct job *job = NULL;
         grid->invoker->starts_put_off && (job = job_table_next(&grid->jobs, job));) {
        if (job->state == JOB_BOOKED && job->timer_kind == EVENT_OVERRUN && job->awaited == 0)
            job_set_timer(grid, job, EVENT_START, grid->now);
    }
    grid->invoker->starts_put_off = false;
}

static void vacate(struct grid *grid, struct job *job)
{
    change_busy(grid, job, -1);
    if (grid->invoker->starts_put_off)
        invoker_retry_starts(grid);
    for (int32_t i = 0; grid->hook.count && i < grid->topology->site_count; i++)
        if (grid->queues[i].vetoed)
            run_queue_call_pass(grid, &grid->queues[i], grid->now);
}

/* When the run began, had it never been suspended. */
static int64_t steady_start(const struct job *job)
{
    return job->nodes.start + job->paused;
}

void invoker_set_timer(struct grid *grid, struct job *job)
{
    if (job->executed || job->suspended_at != NEVER) {
        job_set_timer(grid, job, EVENT_OVERRUN, job->nodes.end);
        return;
    }

    const int64_t length = at_speed(MIN(job->runtime, job->walltime), job->nodes.speed);
    const int64_t end = MAX(later_by(steady_start(job), length), grid->now);
    const int64_t interval = job->checkpoints ? job->checkpoints->interval : 0;
    const int64_t checkpoint =
        interval ? later_by(grid->now, interval - (grid->now - steady_start(job)) % interval)
                 : NEVER;

    job_set_timer(grid, job, checkpoint < end ? EVENT_CHECKPOINT : EVENT_RUN_END,
                  MIN(checkpoint, end));
}

void invoker_start(struct grid *grid, struct job *job)
{
    const struct reason *full = job_machine_full(grid, job);

    if (job->awaited > 0 || full) {
        job_set_timer(grid, job, EVENT_OVERRUN, job->nodes.end);
        grid->invoker->starts_put_off |= full != NULL;
        if (full)
            job_enter(grid, job, JOB_BOOKED, full);
        return;
    }
    wait_list_leave(grid, job);
    nodes_note_start(grid, job);
    job->site = job->nodes.site;
    job->start = grid->now;
    job->run_count++;
    job->awaits_room = false;
    job->start_unconfirmed = job->executed;
    nodes_choose_slots(grid, job);
    sites_count_use(grid, job);
    change_busy(grid, job, 1);
    job->paused = grid->now - job->nodes.start;
    invoker_set_timer(grid, job);
    job_enter(grid, job, JOB_RUNNING, NULL);
    if (job->paused > 0)
        invoker_retime(grid, job);
    if (job->executed)
        invoker_order(grid, job, ORDER_START);
}

void invoker_inputs_arrived(struct grid *grid, struct job *job)
{
    backlog_entry(wait_list_backlog(grid, job->wait_index), job)->awaits_bandwidth = false;
    if (job->timer_kind == EVENT_OVERRUN)
        job_set_timer(grid, job, EVENT_START, grid->now);
    else if (job->nodes.start > grid->now)
        wait_lists_wake_booked(grid, job->site);
}

void invoker_time_is_up(struct grid *grid, struct job *job)
{
    if (job->runtime > job->walltime)
        invoker_stop(grid, job, OUTCOME_KILLED, EXIT_WALLTIME);
    else
        invoker_end(grid, job, job->exit_status);
}

static void end_or_order(struct grid *grid, struct job *job, int32_t exit_status)
{
    grid_touch(grid, ROW_JOB, job->id);
    if (job->executed)
        invoker_order(grid, job, ORDER_END);
    else
        invoker_end(grid, job, exit_status);
}

void invoker_stop(struct grid *grid, struct job *job, enum job_outcome outcome, int32_t exit_status)
{
    if (job->ending != OUTCOME_NONE)
        return;
    job->ending = outcome;
    job->interrupted = false;
    /* Kept for a real process, whose own status will only tell of the signal. */
    job->exit_status = exit_status;
    end_or_order(grid, job, exit_status);
}

void invoker_interrupt(struct grid *grid, struct job *job, const struct reason *reason)
{
    if (job->ending != OUTCOME_NONE || job->interrupted)
        return;
    job->interrupted = true;
    job_set_reason(job, reason);
    end_or_order(grid, job, job->exit_status);
}

bool invoker_preempt(struct grid *grid, struct job *job)
{
    /* A firm booking was a promise, and an operator's order goes before any discipline. */
    if (!job->rerunnable || job_has_deadline(job) || job->need->split || job->forced ||
        job->ending != OUTCOME_NONE || job->interrupted)
        return false;
    invoker_interrupt(grid, job, BECAUSE(REASON_PREEMPTED));
    return true;
}

/* It is no fault if the machine has no room for its script. */
static void lose_booking(struct grid *grid, struct job *job)
{
    const struct reason *full = job_machine_full(grid, job);

    if (!full) {
        job_displace(grid, job);
    } else if (job_has_deadline(job) &&
               later_by(grid->now, job->nodes.end - job->nodes.start) >= job->deadline) {
        const struct reason reason = reason_following(full, REASON_DEADLINE_AFTER_WAIT);

        job_reject(grid, job, &reason);
    } else {
        job_withdraw(grid, job);
    }
}

static void move_end(struct grid *grid, struct job *job, int64_t end)
{
    nodes_move_end(grid, job, end);
    invoker_set_timer(grid, job);
    if (!nodes_are_overbooked(grid, job))
        return;

    g_autoptr(GPtrArray) jobs = jobs_in_order(grid);

    for (guint i = jobs->len; i-- > 0;) {
        struct job *other = g_ptr_array_index(jobs, i);

        if (other->state == JOB_BOOKED && nodes_are_overbooked(grid, other))
            lose_booking(grid, other);
    }
}

void invoker_overrun(struct grid *grid, struct job *job)
{
    if (job->state == JOB_BOOKED) {
        lose_booking(grid, job);
        return;
    }
    /* Doubling keeps both the guess and the number of guesses small. */
    move_end(grid, job, later_by(grid->now, MAX(SECOND, grid->now - job->limit)));
}

void invoker_retime(struct grid *grid, struct job *job)
{
    if (job_has_yielded(job)) {
        job_enter(grid, job, JOB_RUNNING, &job->reason);
        return;
    }
    job->limit = later_by(steady_start(job), at_speed(job->walltime, job->nodes.speed));
    if (job_run_has_length(job))
        move_end(grid, job, MAX(job->limit, grid->now + 1));
    job_enter(grid, job, JOB_RUNNING, &job->reason);
}

void invoker_suspend(struct grid *grid, struct job *job, bool suspended)
{
    if (suspended == (job->suspended_at != NEVER) || !job_run_has_length(job) ||
        job_has_yielded(job))
        return;
    if (!suspended)
        job->paused += grid->now - job->suspended_at;
    job->suspended_at = suspended ? grid->now : NEVER;
    invoker_retime(grid, job);
}

/* The piece that ends now. A job that has yielded has one of no length. */
static void report_piece(const struct grid *grid, struct job *job)
{
    struct job_status status;

    job_describe(job, &status);
    status.start = job_has_yielded(job) ? grid->now : MAX(job->start, job->nodes.start);
    status.end = grid->now;
    grid->listener.report(RECORD_PART, job, &status, grid->listener.context);
}

void invoker_yield(struct grid *grid, struct job *job)
{
    job->in_pieces = true;
    report_piece(grid, job);
    sites_count_use(grid, job);
    vacate(grid, job);
    list_as_yielded(grid, job);
    nodes_release(grid, job);
    job->suspended_at = grid->now;
    job->limit = NEVER;
    job_set_timer(grid, job, job->timer_kind, NEVER);
    job_enter(grid, job, JOB_RUNNING, BECAUSE(REASON_PREEMPTED));
}

void invoker_rest_of_run(const struct grid *grid, const struct job *job, struct allocation *rest)
{
    const int64_t worked = job->suspended_at - steady_start(job);

    allocation_copy(rest, &job->nodes);
    rest->start = grid->now;
    rest->end = later_by(grid->now, MAX(at_speed(job->walltime, rest->speed) - worked, 1));
}

bool invoker_reclaim(struct grid *grid, struct job *job, const struct allocation *rest)
{
    const int64_t worked = job->suspended_at - steady_start(job);

    if (job_machine_full(grid, job) || !nodes_book(grid, job, rest))
        return false;
    g_ptr_array_remove(grid->agents[job->site].queue->yielded, job);
    job->paused = -worked;
    job->suspended_at = NEVER;
    job->slots.count = 0;
    nodes_choose_slots(grid, job);
    sites_count_use(grid, job);
    change_busy(grid, job, 1);
    invoker_set_timer(grid, job);
    job_enter(grid, job, JOB_RUNNING, NULL);
    return true;
}

static void report_reads(const struct grid *grid, const struct job *job)
{
    const int64_t start = job->nodes.start;
    const int64_t end = MIN(grid->now, job->reads_end);

    for (int32_t i = 0; i < job->input_count && end > start; i++) {
        const struct job_input *input = &job->inputs[i];

        if (input->read_from == NONE)
            continue;

        const int64_t booked = job->reads_end - start;
        const int64_t bytes =
            MIN(input->replica->size, scale_down(input->read_rate, booked, SECOND));
        const struct stretch_record record = {
            .transfer = NONE,
            .job = job->id,
            .kind = TRANSFER_READ,
            .file = input->file->name,
            .route = &grid->topology->sites[job->site].vertex,
            .route_length = 1,
            .source = input->read_from,
            .target = NONE,
            .node = job->nodes.shares.items[0].node,
            .start = start,
            .end = end,
            .rate = input->read_rate,
            .bytes = scale_down(bytes, end - start, booked),
        };

        grid_emit(grid, (struct record){ .kind = RECORD_STRETCH, .stretch = &record });
    }
}

static void requeue(struct grid *grid, struct job *job)
{
    struct job_status status;

    job_describe(job, &status);
    if (job->checkpoints)
        status.kept =
            MIN(at_speed(job->checkpoints->saved - job->checkpoints->resumed, job->nodes.speed),
                job->end - job->start);
    grid->listener.report(RECORD_INTERRUPTION, job, &status, grid->listener.context);
    job->interrupted = job->in_pieces = false;
    job->end = NEVER;
    job->paused = 0;
    job->slots.count = 0;
    job_withdraw(grid, job);
    checkpoint_resume(job);
}

static void judge(struct job *job, int32_t exit_status)
{
    if (job->ending != OUTCOME_FAILED)
        job->exit_status = exit_status;
    if (job->ending != OUTCOME_NONE)
        job->outcome = job->ending;
    else if (job->executed && exit_status == EXIT_WALLTIME)
        job->outcome = OUTCOME_KILLED;
    else
        job->outcome = exit_status == 0 ? OUTCOME_SUCCEEDED : OUTCOME_FAILED;
}

void invoker_end(struct grid *grid, struct job *job, int32_t exit_status)
{
    job->end = grid->now;
    job->start_unconfirmed = false;
    if (job_has_yielded(job))
        job->paused += grid->now - job->suspended_at;
    job->suspended_at = NEVER;
    report_reads(grid, job);
    if (job->in_pieces)
        report_piece(grid, job);
    sites_count_use(grid, job);
    if (job_has_yielded(job))
        g_ptr_array_remove(grid->agents[job->site].queue->yielded, job);
    else
        vacate(grid, job);
    wait_lists_charge(grid, job);
    checkpoint_cancel(grid, job);
    if (job->interrupted) {
        requeue(grid, job);
        return;
    }
    judge(job, exit_status);
    job_cancel_bookings(grid, job);
    if (job->outcome == OUTCOME_KILLED)
        job_set_reason(job, BECAUSE(REASON_WALLTIME));
    else if (job->ending != OUTCOME_FAILED && job->reason.code != REASON_RESERVATION_ENDED)
        job_set_reason(job, NULL);
    stage_out_begin(grid, job);
}
