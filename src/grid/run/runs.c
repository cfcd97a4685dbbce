#include "grid/run/runs.h"

#include "grid/booking/catalogue.h"
#include "grid/booking/nodes.h"
#include "grid/data/checkpoint.h"
#include "grid/estimate/plan_search.h"
#include "grid/run/stage_out.h"
#include "grid/schedule/run_queue.h"

void jim_accept(struct grid *grid, struct job *job)
{
    tell(grid, job->id, AT(SSS, job->site), AT(JIM, job->site), "INVOKE");
    g_clear_pointer(&job->plan, plan_free);
    index_list_clear(&job->visited);
    job->start = job->nodes.start;
    job_set_timer(grid, job, EVENT_START, job->start);
    job_enter(grid, job, JOB_BOOKED, NULL);
}

void jim_order(struct grid *grid, const struct job *job, enum order_kind kind)
{
    grid_emit(grid, (struct record){ .kind = RECORD_ORDER,
                                     .order = &(struct order_record){ kind, job->id, job->run_count,
                                                                      NONE, NULL } });
}

static bool has_length(const struct job *job)
{
    return job->nodes.end > job->nodes.start;
}

static void count_use(struct grid *grid, const struct job *job)
{
    for (struct site_cores part = { 0 };
         allocation_next_site(&job->nodes, grid->topology, &part);) {
        struct site_agent *agent = &grid->agents[part.site];

        agent->used = later_by(agent->used,
                               scale_down(agent->busy_cores, grid->now - agent->used_since, 1000));
        agent->used_since = grid->now;
        grid_touch(grid, ROW_SITE, part.site);
    }
}

static void change_busy(struct grid *grid, struct job *job, int32_t sign)
{
    if (grid->hook.count)
        grid->hook.count(job, sign, grid->hook.context);
    if (!has_length(job))
        return;

    const uint64_t user = fitter_user(job->user);

    for (int32_t i = 0; i < job->slots.count; i++) {
        const struct slot_range range = job->slots.items[i];

        (sign > 0 ? slots_take : slots_free)(&grid->slots[range.node], range);
        fitter_count_user(grid->fitter, range.node, user, sign);
    }
    for (struct site_cores part = { 0 };
         allocation_next_site(&job->nodes, grid->topology, &part);) {
        grid->agents[part.site].busy_cores += sign * (int32_t)part.cores;
        grid->agents[part.site].queue->idle_cores -= sign * (int32_t)part.cores;
    }
}

void jim_occupy(struct grid *grid, struct job *job)
{
    change_busy(grid, job, 1);
}

void jim_retry_starts(struct grid *grid)
{
    GHashTableIter iter;
    gpointer value;

    g_hash_table_iter_init(&iter, grid->jobs);
    while (grid->starts_put_off && g_hash_table_iter_next(&iter, NULL, &value)) {
        struct job *job = value;

        if (job->state == JOB_BOOKED && job->timer_kind == EVENT_OVERRUN && job->awaited == 0)
            job_set_timer(grid, job, EVENT_START, grid->now);
    }
    grid->starts_put_off = false;
}

static void vacate(struct grid *grid, struct job *job)
{
    change_busy(grid, job, -1);
    if (grid->starts_put_off)
        jim_retry_starts(grid);
    for (int32_t i = 0; grid->hook.count && i < grid->topology->site_count; i++)
        if (grid->queues[i].vetoed)
            run_queue_call_pass(grid, &grid->queues[i], grid->now);
}

/* A run of no length holds nothing, so it just names each node's first cores. */
static void choose_slots(struct grid *grid, struct job *job)
{
    const slot_list none = { 0 };

    for (int32_t i = 0; i < job->nodes.shares.count; i++) {
        const struct share *share = &job->nodes.shares.items[i];

        slots_choose(has_length(job) ? &grid->slots[share->node] : &none, share->node, share->slots,
                     &job->slots);
    }
}

/* When the run began, had it never been suspended. */
static int64_t steady_start(const struct job *job)
{
    return job->nodes.start + job->paused;
}

void jim_set_timer(struct grid *grid, struct job *job)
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

void jim_start(struct grid *grid, struct job *job)
{
    const char *full =
        grid->hook.machine_full ? grid->hook.machine_full(job, grid->hook.context) : NULL;

    if (job->awaited > 0 || full) {
        job_set_timer(grid, job, EVENT_OVERRUN, job->nodes.end);
        grid->starts_put_off |= full != NULL;
        if (full)
            job_enter(grid, job, JOB_BOOKED, grid_phrase(grid, "%s", full));
        return;
    }
    lrs_nodes_started(grid, job);
    job->site = job->nodes.site;
    job->start = grid->now;
    job->run_count++;
    job->start_unconfirmed = job->executed;
    choose_slots(grid, job);
    count_use(grid, job);
    jim_occupy(grid, job);
    job->paused = grid->now - job->nodes.start;
    jim_set_timer(grid, job);
    job_enter(grid, job, JOB_RUNNING, NULL);
    if (job->paused > 0)
        jim_retime(grid, job);
    if (job->executed)
        jim_order(grid, job, ORDER_START);
}

void jim_inputs_arrived(struct grid *grid, struct job *job)
{
    if (job->timer_kind == EVENT_OVERRUN)
        job_set_timer(grid, job, EVENT_START, grid->now);
}

void jim_run_ends(struct grid *grid, struct job *job)
{
    if (job->runtime > job->walltime)
        jim_stop(grid, job, OUTCOME_KILLED, EXIT_WALLTIME);
    else
        jim_end(grid, job, job->exit_status);
}

static void end_or_order(struct grid *grid, struct job *job, int32_t exit_status)
{
    grid_touch(grid, ROW_JOB, job->id);
    if (job->executed)
        jim_order(grid, job, ORDER_END);
    else
        jim_end(grid, job, exit_status);
}

void jim_stop(struct grid *grid, struct job *job, enum job_outcome outcome, int32_t exit_status)
{
    if (job->ending != OUTCOME_NONE)
        return;
    job->ending = outcome;
    job->interrupted = false;
    /* Kept for a real process, whose own status will only tell of the signal. */
    job->exit_status = exit_status;
    end_or_order(grid, job, exit_status);
}

void jim_interrupt(struct grid *grid, struct job *job, const char *reason)
{
    if (job->ending != OUTCOME_NONE || job->interrupted)
        return;
    job->interrupted = true;
    job->reason = reason;
    end_or_order(grid, job, job->exit_status);
}

static bool is_overbooked(struct grid *grid, const struct job *job)
{
    grid->claims.count = 0;
    allocation_claims(&job->nodes, grid->firm, &grid->claims);
    return tables_overbooked(grid->firm, &grid->claims) != NONE;
}

static void move_end(struct grid *grid, struct job *job, int64_t end)
{
    lrs_move_end(grid, job, end);
    jim_set_timer(grid, job);
    if (!is_overbooked(grid, job))
        return;

    g_autoptr(GPtrArray) jobs = jobs_in_order(grid);

    for (guint i = jobs->len; i-- > 0;) {
        struct job *other = g_ptr_array_index(jobs, i);

        if (other->state == JOB_BOOKED && is_overbooked(grid, other))
            job_displace(grid, other);
    }
}

void jim_overrun(struct grid *grid, struct job *job)
{
    if (job->state == JOB_BOOKED) {
        job_displace(grid, job);
        return;
    }
    /* Doubling keeps both the guess and the number of guesses small. */
    move_end(grid, job, later_by(grid->now, MAX(SECOND, grid->now - job->limit)));
}

void jim_retime(struct grid *grid, struct job *job)
{
    job->limit = later_by(steady_start(job), at_speed(job->walltime, job->nodes.speed));
    if (has_length(job))
        move_end(grid, job, MAX(job->limit, grid->now + 1));
    job_enter(grid, job, JOB_RUNNING, job->reason);
}

void jim_suspend(struct grid *grid, struct job *job, bool suspended)
{
    if (suspended == (job->suspended_at != NEVER) || !has_length(job))
        return;
    if (!suspended)
        job->paused += grid->now - job->suspended_at;
    job->suspended_at = suspended ? grid->now : NEVER;
    jim_retime(grid, job);
}

static void report_reads(const struct grid *grid, const struct job *job)
{
    const int64_t start = job->nodes.start;
    const int64_t end = MIN(grid->now, job->reads_end);

    for (int32_t i = 0; i < job->input_count && end > start; i++) {
        const struct job_input *input = &job->inputs[i];

        if (input->read_from == NONE)
            continue;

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
            .bytes = scale_down(input->replica->size, end - start, job->reads_end - start),
        };

        grid_emit(grid, (struct record){ .kind = RECORD_STRETCH, .stretch = &record });
    }
}

static void charge(struct grid *grid, const struct job *job)
{
    if (!grid->options.order->charge)
        return;

    const struct job_view view = { job };

    grid->options.order->charge(&view, job->end - job->start, &grid->order_state);
    grid->charges++;
}

static void requeue(struct grid *grid, struct job *job)
{
    struct job_status status;

    job_describe(job, &status);
    if (job->checkpoints)
        status.kept =
            MIN(at_speed(job->checkpoints->saved - job->checkpoints->resumed, job->nodes.speed),
                job->end - job->start);
    grid_emit(grid, (struct record){ .kind = RECORD_INTERRUPTION, .job = &status });
    job->interrupted = false;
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

void jim_end(struct grid *grid, struct job *job, int32_t exit_status)
{
    job->end = grid->now;
    job->start_unconfirmed = false;
    job->suspended_at = NEVER;
    report_reads(grid, job);
    count_use(grid, job);
    vacate(grid, job);
    charge(grid, job);
    checkpoint_cancel(grid, job);
    if (job->interrupted) {
        requeue(grid, job);
        return;
    }
    judge(job, exit_status);
    job_cancel_bookings(grid, job);
    stage_out_begin(grid, job,
                    job->outcome == OUTCOME_KILLED  ? "killed at its walltime"
                    : job->ending == OUTCOME_FAILED ? job->reason
                                                    : NULL);
}
