#include "calibrate/evidence.h"

#include "base/events.h"
#include "waiting/idle_spells.h"

#include <math.h>
#include <stdlib.h>

#define WEIGHT_OF_MEAN 0.5

static int32_t site_of(const struct replay *replay, int32_t row, int32_t node)
{
    const struct workload *workload = replay->workload;
    const struct topology *grid = replay->grid;
    const char *origin = names_text(workload->names, workload_traits(workload, row)->origin);
    const int32_t site = origin ? topology_find_site(grid, origin) : NONE;

    if (node != NONE)
        return grid->nodes[node].site;
    return site != NONE ? site : topology_default_origin(grid);
}

static int by_start(const void *left, const void *right)
{
    const struct observation *a = left;
    const struct observation *b = right;

    return a->start != b->start ? (a->start > b->start) - (a->start < b->start) : a->row - b->row;
}

static int32_t first_ending_after(const struct silence *silences, int32_t count, int64_t time)
{
    int32_t low = 0;

    while (low < count) {
        const int32_t middle = low + (count - low) / 2;

        if (silences[middle].end <= time)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

/* A record can be written a little after what it tells of. */
static void mark_silence_at(const struct workload *workload, int64_t time, bool *marks)
{
    const int32_t i = first_ending_after(workload->silences.items, workload->silences.count,
                                         later_by(time, MINUTE));

    if (i < workload->silences.count && workload->silences.items[i].start + MINUTE < time)
        marks[i] = true;
}

/* A silence lacks records if it is unusually long, or if a later record tells of something that
 * happened well within it. */
static void find_missing(struct evidence *evidence, const struct workload *workload)
{
    g_autofree bool *eventful = g_new0(bool, (gsize)workload->silences.count + 1);

    for (int32_t row = 0; row < workload->job_count; row++) {
        mark_silence_at(workload, workload_job(workload, row).submit, eventful);
        if (workload_run(workload, row).start != NEVER)
            mark_silence_at(workload, workload_run(workload, row).start, eventful);
    }
    for (int32_t i = 0; i < workload->silences.count; i++)
        if (eventful[i] || workload->silences.items[i].gap)
            LIST_APPEND(evidence->missing, workload->silences.items[i]);
}

static void add_up_request(struct observation *job, const struct shape *shape)
{
    for (const struct chunk *chunk = shape->chunks; chunk < shape->chunks + shape->chunk_count;
         chunk++) {
        job->memory = later_by(job->memory, scale_up(chunk->count, chunk->memory, 1));
        job->gpus += (int64_t)chunk->count * chunk->gpus;
    }
}

/* The jobs must still be in the order of their rows. */
static void give_turns(struct evidence *evidence)
{
    moment_list arrivals = { 0 };
    int64_t first = NEVER;
    int32_t scored = 0;

    for (int32_t i = 0; i < evidence->jobs.count; i++)
        LIST_APPEND(arrivals, ((struct moment){ evidence->jobs.items[i].eligible, i }));
    moments_sort(&arrivals);
    for (int32_t turn = 0; turn < arrivals.count; turn++) {
        struct observation *job = &evidence->jobs.items[(int32_t)arrivals.items[turn].value];

        job->turn = turn;
        job->half = scored < evidence->scored_count / 2 ? EARLIER : LATER;
        evidence->middle += job->half == EARLIER;
        if (job->scored) {
            scored++;
            first = MIN(first, job->eligible);
            evidence->length = job->eligible - first;
        }
    }
    LIST_FREE(arrivals);
}

static void credit_samples(struct evidence *evidence)
{
    const int32_t rows = evidence->replay->workload->job_count;

    evidence->job_of_row = g_new(int32_t, (gsize)rows + 1);
    for (int32_t row = 0; row < rows; row++)
        evidence->job_of_row[row] = NONE;
    for (int32_t i = 0; i < evidence->jobs.count; i++)
        evidence->job_of_row[evidence->jobs.items[i].row] = i;
    for (int32_t i = 0; i < evidence->samples->list.count; i++) {
        const struct wait_sample *sample = &evidence->samples->list.items[i];
        const int32_t index = evidence->job_of_row[sample->row];

        if (index != NONE && had_room(sample))
            evidence->jobs.items[index].roomy += evidence->samples->seconds;
    }
}

void evidence_gather(struct evidence *evidence, const struct replay *replay,
                     const struct wait_samples *samples)
{
    const struct workload *workload = replay->workload;
    const struct window *window = &replay->window;

    *evidence = (struct evidence){ .replay = replay, .samples = samples };
    for (int32_t row = 0; row < workload->job_count; row++) {
        const struct recorded_run run = workload_run(workload, row);
        const struct job_traits *traits = workload_traits(workload, row);

        if (run.start == NEVER || !window_has_job(window, workload, row))
            continue;

        const int32_t node =
            run.hosts.count > 0 ? recorded_node(workload, replay->grid, row, 0) : NONE;
        struct observation job = {
            .row = row,
            .site = site_of(replay, row, node),
            .node = node,
            .user = traits->user,
            .group = traits->group,
            .queue = traits->queue,
            .scored =
                !traits->background && run.eligible >= window->start && run.eligible <= window->end,
            .background = traits->background == BACKGROUND_UNENDED,
            .cores = shape_cores(workload_shape(workload, row)),
            .walltime = workload_job(workload, row).walltime,
            .runtime = workload_job(workload, row).runtime,
            .eligible = run.eligible,
            .start = run.start,
        };

        add_up_request(&job, workload_shape(workload, row));
        evidence->scored_count += job.scored;
        LIST_APPEND(evidence->jobs, job);
    }
    give_turns(evidence);
    if (evidence->jobs.count > 1)
        qsort(evidence->jobs.items, (size_t)evidence->jobs.count, sizeof *evidence->jobs.items,
              by_start);
    credit_samples(evidence);
    find_missing(evidence, workload);
}

void evidence_clear(struct evidence *evidence)
{
    LIST_FREE(evidence->jobs);
    LIST_FREE(evidence->missing);
    g_free(evidence->job_of_row);
    *evidence = (struct evidence){ 0 };
}

const struct observation *evidence_job(const struct evidence *evidence, int32_t row)
{
    const int32_t index = evidence->job_of_row[row];

    return index == NONE ? NULL : &evidence->jobs.items[index];
}

int32_t evidence_first_sample(const struct evidence *evidence, int64_t time)
{
    const struct wait_samples *samples = evidence->samples;
    int32_t low = 0;

    for (int32_t high = samples->list.count; low < high;) {
        const int32_t middle = low + (high - low) / 2;

        if (samples->list.items[middle].time < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct turns evidence_other_half(const struct evidence *evidence, enum half half)
{
    return half == EARLIER ? (struct turns){ evidence->middle, INT32_MAX, true }
                           : (struct turns){ 0, MAX(evidence->middle, 1), true };
}

int32_t evidence_busiest_queues(const struct evidence *evidence, int32_t queues[RANKED_QUEUES])
{
    moment_list names = { 0 };

    for (int32_t i = 0; i < evidence->jobs.count; i++)
        if (evidence->jobs.items[i].queue != NONE && evidence->jobs.items[i].scored)
            LIST_APPEND(names, ((struct moment){ evidence->jobs.items[i].queue, 1 }));
    moments_keep_heaviest(&names, RANKED_QUEUES);

    const int32_t count = names.count;

    for (int32_t i = 0; i < count; i++)
        queues[i] = (int32_t)names.items[i].time;
    LIST_FREE(names);
    return count;
}

bool evidence_states_user_limit(const struct evidence *evidence, enum limit_kind kind)
{
    const struct site_policy *policy = evidence->grid->rules.policy;

    return policy && site_policy_resolve(policy, CREDENTIAL_USER, NULL).most[kind][LEVEL_HARD] > 0;
}

void effect_join(struct effect *effect, const struct effect *more)
{
    for (enum half half = 0; half < HALVES; half++) {
        effect->gain[half] += more->gain[half];
        effect->added[half] += more->added[half];
    }
    effect->helped += more->helped;
}

double effect_merit(const struct evidence *evidence, const struct effect *effect, enum half half)
{
    const double deficit = evidence->deficit[half];

    return effect->gain[half] +
           WEIGHT_OF_MEAN * (fabs(deficit) - fabs(deficit - effect->added[half]));
}

bool effect_holds(const struct evidence *evidence, const struct effect *effect)
{
    return effect->helped >= LEAST_JOBS && effect->gain[EARLIER] > 0 && effect->gain[LATER] > 0 &&
           effect_total(effect) >= evidence->least_gain;
}

int64_t evidence_missing(const struct evidence *evidence, int64_t start, int64_t end)
{
    int64_t total = 0;

    for (int32_t i = first_ending_after(evidence->missing.items, evidence->missing.count, start);
         i < evidence->missing.count && evidence->missing.items[i].start < end; i++)
        total +=
            MIN(end, evidence->missing.items[i].end) - MAX(start, evidence->missing.items[i].start);
    return total;
}

static int by_time(const void *left, const void *right)
{
    const struct moment *a = left;
    const struct moment *b = right;

    if (a->time != b->time)
        return a->time < b->time ? -1 : 1;
    return (a->value > b->value) - (a->value < b->value);
}

void moments_sort(moment_list *moments)
{
    if (moments->count > 1)
        qsort(moments->items, (size_t)moments->count, sizeof *moments->items, by_time);
}

static int by_weight(const void *left, const void *right)
{
    const struct moment *a = left;
    const struct moment *b = right;

    return a->value != b->value ? (a->value < b->value) - (a->value > b->value) : by_time(a, b);
}

void moments_keep_heaviest(moment_list *moments, int32_t count)
{
    int32_t sums = 0;

    moments_sort(moments);
    for (int32_t i = 0; i < moments->count; i++) {
        if (sums > 0 && moments->items[sums - 1].time == moments->items[i].time)
            moments->items[sums - 1].value += moments->items[i].value;
        else
            moments->items[sums++] = moments->items[i];
    }
    if (sums > 1)
        qsort(moments->items, (size_t)sums, sizeof *moments->items, by_weight);
    moments->count = MIN(sums, count);
}
