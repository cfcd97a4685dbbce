#include "replay/summary.h"

#include "base/array.h"
#include "base/select.h"
#include "replay/energy.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define SLOWDOWN_FLOOR (10 * SECOND)
#define MAX_REASONS 100
#define JOULES_IN_KWH 3.6e6

/* Sums of times and of core-times are exact, so they do not depend on the order of the jobs. */
__extension__ typedef __int128 total_t;

typedef LIST_OF(int64_t) wait_list;

struct queue_builder {
    wait_list simulated, recorded;
    total_t misprediction, recorded_waited;
};

struct wait_sum {
    total_t waited;
    int64_t jobs, longest;
};

struct user_builder {
    struct wait_sum all, simulated, recorded; /* the last two within the window */
    total_t used;
};

struct summary_builder {
    const struct workload *workload;
    const struct window *window;
    const struct topology *grid;
    bool metered;
    double joules; /* of the runs, within the window */
    struct summary summary;
    total_t used, background_used, used_in_window, recorded_in_window;
    total_t interrupted, wasted, preempted, preempted_wasted;
    total_t waited, misprediction, recorded_waited;
    total_t turnaround, bytes_read, bytes_fetched;
    struct data_tally data;
    double slowdown;
    int64_t first_submit, last_end, last_interruption;
    wait_list simulated, recorded; /* those in a queue's lists join these at the end */
    wait_list unrecorded;          /* the simulated waits of jobs that have no recorded one */
    struct user_builder *users;    /* indexed as the queues are */
    struct queue_builder **queues; /* by the name's number plus one, so that NONE is first */
};

static void count_reason(struct tallies *tallies, const char *reason)
{
    for (int32_t i = 0; i < tallies->count; i++) {
        if (i == MAX_REASONS || strcmp(tallies->items[i].reason, reason) == 0) {
            tallies->items[i].count++;
            return;
        }
    }

    const struct tally tally = { g_strdup(tallies->count < MAX_REASONS ? reason : "other reasons"),
                                 1 };

    LIST_APPEND(*tallies, tally);
}

static int compare_tallies(const void *a, const void *b)
{
    const struct tally *x = a;
    const struct tally *y = b;

    if (x->count != y->count)
        return x->count > y->count ? -1 : 1;
    return strcmp(x->reason, y->reason);
}

static void sort_tallies(struct tallies *tallies)
{
    if (tallies->count > 1)
        qsort(tallies->items, (size_t)tallies->count, sizeof *tallies->items, compare_tallies);
}

static void clear_tallies(struct tallies *tallies)
{
    for (int32_t i = 0; i < tallies->count; i++)
        g_free(tallies->items[i].reason);
    g_free(tallies->items);
}

void summary_clear(struct summary *summary)
{
    g_clear_pointer(&summary->unread_parameters, g_free);
    clear_tallies(&summary->skip_reasons);
    clear_tallies(&summary->rejection_reasons);
    clear_tallies(&summary->loss_reasons);
    for (int32_t i = 0; i < summary->queues.count; i++)
        g_free(summary->queues.items[i].name);
    LIST_FREE(summary->queues);
    for (int32_t i = 0; i < summary->users.count; i++)
        g_free(summary->users.items[i].name);
    LIST_FREE(summary->users);
    for (int32_t i = 0; i < summary->work.count; i++)
        g_free(summary->work.items[i].name);
    LIST_FREE(summary->work);
    *summary = (struct summary){ 0 };
}

int64_t summary_recorded_wait(const struct workload *workload, int32_t row)
{
    if (!workload->runs || workload_run(workload, row).start == NEVER)
        return NEVER;
    return workload_run(workload, row).start - workload_run(workload, row).eligible;
}

static int64_t time_in_window(const struct window *window, int64_t start, int64_t end)
{
    return MAX(MIN(end, window->end) - MAX(start, window->start), 0);
}

static void add_recorded_use(struct summary_builder *builder, int32_t row)
{
    const struct workload *workload = builder->workload;
    const int64_t start = workload_run(workload, row).start;

    if (start != NEVER)
        builder->recorded_in_window +=
            (total_t)shape_cores(workload_shape(workload, row)) *
            time_in_window(builder->window, start, start + workload_job(workload, row).runtime);
}

struct summary_builder *summary_begin(const struct workload *workload, const struct window *window,
                                      const struct topology *grid)
{
    struct summary_builder *builder = g_new(struct summary_builder, 1);

    *builder = (struct summary_builder){ .workload = workload,
                                         .window = window,
                                         .grid = grid,
                                         .metered = energy_metered_nodes(grid) > 0,
                                         .first_submit = NEVER };
    builder->users = g_new0(struct user_builder, (gsize)names_count(workload->names) + 1);
    builder->queues = g_new0(struct queue_builder *, (gsize)names_count(workload->names) + 1);
    for (int32_t i = 0; i < workload->skipped.count; i++) {
        const struct skipped_record *record = &workload->skipped.items[i];

        if (MAX(record->time, 0) < window->from || record->time >= window->to) {
            builder->summary.outside++;
        } else {
            builder->summary.skipped++;
            count_reason(&builder->summary.skip_reasons, record->reason);
        }
    }
    for (int32_t row = 0; row < workload->job_count; row++) {
        if (!window_has_job(window, workload, row))
            builder->summary.outside += !workload_traits(workload, row)->background;
        else if (workload->format == WORKLOAD_LOG)
            add_recorded_use(builder, row);
    }
    return builder;
}

static void add_to_queue(struct queue_builder **slot, int64_t wait, int64_t recorded)
{
    if (!*slot)
        *slot = g_new0(struct queue_builder, 1);

    struct queue_builder *queue = *slot;

    LIST_APPEND(queue->simulated, wait);
    LIST_APPEND(queue->recorded, recorded);
    queue->recorded_waited += recorded;
    queue->misprediction += ABS(wait - recorded);
}

static void add_to_sum(struct wait_sum *sum, int64_t wait)
{
    sum->waited += wait;
    sum->jobs++;
    sum->longest = MAX(sum->longest, wait);
}

static void add_wait(struct summary_builder *builder, int32_t row, const struct job_status *done)
{
    const int64_t eligible = workload_eligible(builder->workload, row);
    const int64_t wait = done->start - done->released;
    const int64_t runtime = done->end - done->start;
    const int64_t recorded = summary_recorded_wait(builder->workload, row);
    struct user_builder *user = &builder->users[workload_traits(builder->workload, row)->user + 1];

    add_to_sum(&user->all, wait);
    builder->waited += wait;
    builder->slowdown += MAX(1.0, (double)(wait + runtime) / (double)MAX(runtime, SLOWDOWN_FLOOR));
    if (eligible < builder->window->start || eligible > builder->window->end)
        return;
    add_to_sum(&user->simulated, wait);
    if (recorded == NEVER) {
        LIST_APPEND(builder->unrecorded, wait);
        return;
    }
    add_to_sum(&user->recorded, recorded);
    builder->recorded_waited += recorded;
    builder->misprediction += ABS(wait - recorded);
    add_to_queue(&builder->queues[workload_traits(builder->workload, row)->queue + 1], wait,
                 recorded);
}

static void add_outcome(struct summary_builder *builder, int32_t row, const struct job_status *done)
{
    struct summary *summary = &builder->summary;
    const bool timed = done->deadline != NEVER;
    const bool met = timed && done->end <= done->deadline && !status_was_cut(done) &&
                     done->outcome != OUTCOME_DELETED;

    summary->submitted++;
    summary->deadline_jobs += timed;
    summary->deadlines_met += met;
    summary->missed_through_fault += timed && !met && done->displaced;
    builder->first_submit = MIN(builder->first_submit, workload_job(builder->workload, row).submit);
    if (!status_has_run(done) && done->outcome == OUTCOME_DELETED && !done->displaced) {
        summary->cancelled++;
        return;
    }
    if (!status_has_run(done)) {
        ++*(done->displaced ? &summary->lost : &summary->rejected);
        count_reason(done->displaced ? &summary->loss_reasons : &summary->rejection_reasons,
                     done->reason ? done->reason : "rejected");
        return;
    }
    summary->completed++;
    summary->succeeded += done->outcome == OUTCOME_SUCCEEDED;
    summary->killed += done->outcome == OUTCOME_KILLED;
    summary->cut += status_was_cut(done);
    builder->last_end = MAX(builder->last_end, done->end);
    builder->turnaround += done->end - workload_job(builder->workload, row).submit;
    builder->bytes_read += done->input_bytes;
    data_tally_job(&builder->data, done, workload_job(builder->workload, row).submit);
    add_wait(builder, row, done);
}

static void add_use(struct summary_builder *builder, const struct job_status *run, total_t cores)
{
    const int64_t time = time_in_window(builder->window, run->start, run->end);

    builder->used_in_window += cores * time;
    if (builder->metered)
        builder->joules += energy_of_run(builder->grid, run, time);
}

void summary_add_part(struct summary_builder *builder, const struct job_status *part)
{
    const struct job_traits *traits = workload_traits(builder->workload, (int32_t)part->id);
    const bool background = traits->background;
    total_t cores = 0;

    for (int32_t i = 0; i < part->slot_count; i++)
        cores += part->slots[i].count;
    *(background ? &builder->background_used : &builder->used) += cores * (part->end - part->start);
    if (!background)
        builder->users[traits->user + 1].used += cores * (part->end - part->start);
    add_use(builder, part, cores);
    if (status_was_cut(part))
        builder->wasted += cores * (part->end - part->start);
}

void summary_add_job(struct summary_builder *builder, const struct job_status *done)
{
    const int32_t row = (int32_t)done->id;
    const enum background background = workload_traits(builder->workload, row)->background;

    if (status_has_run(done))
        summary_add_part(builder, done);
    builder->summary.background += background == BACKGROUND_UNENDED;
    builder->summary.requeued_runs += background == BACKGROUND_REQUEUED;
    builder->summary.deleted_in_queue += background == BACKGROUND_DELETED;
    if (background == BACKGROUND_NONE)
        add_outcome(builder, row, done);
}

void summary_add_interruption(struct summary_builder *builder, const struct job_status *run)
{
    const total_t cores = shape_cores(workload_shape(builder->workload, (int32_t)run->id));
    const total_t used = cores * (run->end - run->start);

    if (run->reason_code == REASON_PREEMPTED) {
        builder->summary.preempted_runs++;
        builder->preempted += used;
        builder->preempted_wasted += used - cores * run->kept;
    } else {
        builder->summary.interruptions++;
        builder->interrupted += used;
        builder->wasted += used - cores * run->kept;
    }
    add_use(builder, run, cores);
    builder->last_interruption = run->end;
}

void summary_add_suspension(struct summary_builder *builder)
{
    builder->summary.suspensions++;
}

void summary_add_transfer(struct summary_builder *builder, const struct stretch_record *stretch,
                          int64_t time)
{
    data_tally_stretch(&builder->data, stretch, time);
    builder->summary.wan_bytes += MIN(stretch->bytes, INT64_MAX - builder->summary.wan_bytes);
    if (stretch->kind != TRANSFER_STAGE_OUT)
        builder->bytes_fetched += stretch->bytes;
}

void summary_add_eviction(struct summary_builder *builder, const struct replica_record *replica)
{
    data_tally_eviction(&builder->data, replica);
}

static double ratio(total_t part, total_t whole)
{
    return whole > 0 ? (double)((long double)part / (long double)whole) : NAN;
}

static struct mean_wait mean_of(const struct wait_sum *sum)
{
    return (struct mean_wait){ sum->jobs, ratio(sum->waited, (total_t)sum->jobs * SECOND),
                               sum->longest };
}

static int compare_users(const void *a, const void *b)
{
    const char *x = ((const struct user_waits *)a)->name;
    const char *y = ((const struct user_waits *)b)->name;

    return names_compare(x ? x : "", y ? y : "");
}

static int compare_work(const void *a, const void *b)
{
    const struct user_work *x = a;
    const struct user_work *y = b;
    const int order = (x->core_seconds < y->core_seconds) - (x->core_seconds > y->core_seconds);

    return order ? order : names_compare(x->name, y->name);
}

static void end_users(const struct summary_builder *builder, struct summary *summary)
{
    const struct names *names = builder->workload->names;

    for (int32_t name = NONE; name < names_count(names); name++) {
        const struct user_builder *user = &builder->users[name + 1];

        if (user->simulated.jobs > 0)
            LIST_APPEND(summary->users, ((struct user_waits){ g_strdup(names_text(names, name)),
                                                              mean_of(&user->simulated),
                                                              mean_of(&user->recorded) }));
        if (user->used > 0 && name != NONE)
            LIST_APPEND(summary->work, ((struct user_work){ g_strdup(names_text(names, name)),
                                                            ratio(user->used, SECOND) }));
    }
    if (summary->work.count > 1)
        qsort(summary->work.items, (size_t)summary->work.count, sizeof *summary->work.items,
              compare_work);
    if (summary->users.count > 1)
        qsort(summary->users.items, (size_t)summary->users.count, sizeof *summary->users.items,
              compare_users);
}

static double energy_kwh(const struct summary_builder *builder, int64_t start, int64_t end)
{
    return builder->metered
               ? (builder->joules + energy_idle(builder->grid, start, end)) / JOULES_IN_KWH
               : NAN;
}

static double mean_over_users(const struct summary_builder *builder)
{
    double sum = 0;
    int64_t users = 0;

    for (int32_t i = 0; i <= names_count(builder->workload->names); i++) {
        if (builder->users[i].all.jobs == 0)
            continue;
        sum += mean_of(&builder->users[i].all).mean;
        users++;
    }
    return users ? sum / (double)users : NAN;
}

static struct wait_figures describe_waits(wait_list *waits)
{
    struct wait_figures figures = { .jobs = waits->count };
    total_t total = 0;

    if (waits->count == 0)
        return figures;
    for (int32_t i = 0; i < waits->count; i++) {
        total += waits->items[i];
        figures.longest = MAX(figures.longest, waits->items[i]);
    }
    figures.mean = ratio(total, (total_t)waits->count * SECOND);

    const int32_t ninetieth = (int32_t)scale_up(waits->count, 9, 10);

    figures.ninetieth = nth_smallest(waits->items, waits->count, ninetieth - 1);
    figures.median = nth_smallest(waits->items, ninetieth, (waits->count - 1) / 2);
    return figures;
}

static double wait_error(total_t misprediction, total_t recorded_waited)
{
    return misprediction == 0 ? 0 : ratio(misprediction, recorded_waited);
}

static int compare_queues(const void *a, const void *b)
{
    const char *x = ((const struct queue_waits *)a)->name;
    const char *y = ((const struct queue_waits *)b)->name;

    return names_compare(x ? x : "", y ? y : "");
}

static void move_waits(wait_list *from, wait_list *to)
{
    if (from->count > to->count) {
        const wait_list shorter = *to;

        *to = *from;
        *from = shorter;
    }
    for (int32_t i = 0; i < from->count; i++)
        LIST_APPEND(*to, from->items[i]);
    LIST_FREE(*from);
}

static void end_queues(struct summary_builder *builder, struct summary *summary)
{
    const struct names *names = builder->workload->names;

    for (int32_t name = NONE; name < names_count(names); name++) {
        struct queue_builder *queue = builder->queues[name + 1];

        if (!queue)
            continue;

        const struct queue_waits figures = {
            g_strdup(names_text(names, name)), describe_waits(&queue->simulated),
            describe_waits(&queue->recorded),
            wait_error(queue->misprediction, queue->recorded_waited)
        };

        LIST_APPEND(summary->queues, figures);
        move_waits(&queue->simulated, &builder->simulated);
        move_waits(&queue->recorded, &builder->recorded);
        g_free(queue);
    }
    g_free(builder->queues);
    if (summary->queues.count > 1)
        qsort(summary->queues.items, (size_t)summary->queues.count, sizeof *summary->queues.items,
              compare_queues);
}

/* No wait at all is as good a match as any other equal pair. */
static double wait_ratio(total_t simulated, total_t recorded)
{
    return simulated == recorded ? 1 : ratio(simulated, recorded);
}

/* The lists must be of the same jobs. */
static void compare_waits(struct summary_builder *builder, struct summary *summary)
{
    const int32_t count = builder->recorded.count;
    int64_t *simulated = builder->simulated.items;
    int64_t *recorded = builder->recorded.items;
    total_t distance = 0;
    total_t waited = 0;

    summary->wait_error = summary->wait_distance = NAN;
    summary->mean_wait_ratio = summary->p90_wait_ratio = NAN;
    if (count == 0)
        return;
    sort_numbers(simulated, count);
    sort_numbers(recorded, count);
    for (int32_t i = 0; i < count; i++) {
        distance += ABS(simulated[i] - recorded[i]);
        waited += simulated[i];
    }

    const int64_t ninetieth = scale_up(count, 9, 10) - 1;

    summary->wait_error = wait_error(builder->misprediction, builder->recorded_waited);
    summary->wait_distance = wait_error(distance, builder->recorded_waited);
    summary->mean_wait_ratio = wait_ratio(waited, builder->recorded_waited);
    summary->p90_wait_ratio = wait_ratio(simulated[ninetieth], recorded[ninetieth]);
}

void summary_end(struct summary_builder *builder, struct summary *summary)
{
    const struct window *window = builder->window;
    const bool is_log = builder->workload->format == WORKLOAD_LOG;
    const int64_t last_use = MAX(builder->last_end, builder->last_interruption);

    *summary = builder->summary;
    summary->window_start = window->start;
    summary->window_end = is_log ? window->end : CLAMP(last_use, window->start, window->end);

    const total_t capacity =
        (total_t)builder->grid->cores * (summary->window_end - summary->window_start);

    summary->makespan = summary->completed ? builder->last_end - builder->first_submit : 0;
    summary->core_seconds = ratio(builder->used, SECOND);
    summary->background_core_seconds = ratio(builder->background_used, SECOND);
    summary->interrupted_core_seconds = ratio(builder->interrupted, SECOND);
    summary->lost_core_seconds = ratio(builder->wasted, SECOND);
    summary->preempted_core_seconds = ratio(builder->preempted, SECOND);
    summary->preemption_lost_core_seconds = ratio(builder->preempted_wasted, SECOND);
    summary->mean_wait = ratio(builder->waited, (total_t)summary->completed * SECOND);
    summary->user_wait = mean_over_users(builder);
    summary->mean_turnaround = ratio(builder->turnaround, (total_t)summary->completed * SECOND);
    summary->network_usage = ratio(builder->bytes_fetched, builder->bytes_read);
    summary->data = data_tally_figures(&builder->data, builder->first_submit);
    summary->mean_bounded_slowdown =
        summary->completed ? builder->slowdown / (double)summary->completed : NAN;
    summary->utilization = ratio(builder->used_in_window, capacity);
    summary->recorded_utilization =
        is_log && !builder->workload->retimed ? ratio(builder->recorded_in_window, capacity) : NAN;
    summary->deadline_satisfaction = ratio(summary->deadlines_met, summary->deadline_jobs);
    summary->energy_kwh = energy_kwh(builder, summary->window_start, summary->window_end);
    end_users(builder, summary);
    end_queues(builder, summary);
    compare_waits(builder, summary);
    move_waits(&builder->unrecorded, &builder->simulated);
    summary->simulated = describe_waits(&builder->simulated);
    summary->recorded = describe_waits(&builder->recorded);
    sort_tallies(&summary->skip_reasons);
    sort_tallies(&summary->rejection_reasons);
    sort_tallies(&summary->loss_reasons);
    g_free(builder->simulated.items);
    g_free(builder->recorded.items);
    g_free(builder->users);
    g_free(builder);
}
