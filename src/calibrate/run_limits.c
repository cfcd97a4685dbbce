/* Run limits. A limit is tried only at levels that the log kept to while the subject's jobs waited,
 * and its gain is guessed by putting those jobs alone through it, none sooner than in the replay.
 */
#include "calibrate/evidence.h"

#include "base/events.h"
#include "base/select.h"

#include <math.h>
#include <stdlib.h>

/* For so much of the time in which its jobs waited, a named subject must have been within its
 * limit. One for all users has more jobs to answer to, and so more leeway. */
#define NAMED_WITHIN 0.5
#define GENERAL_WITHIN 0.25
#define LEVELS_TRIED 24
#define PASSED_OVER 32
/* Of the levels that come so near to the best gain, the highest is taken. */
#define NEARLY_BEST 0.9
/* A limit that the log shows to be passed must not stand in for a lack of nodes. For so much of
 * their waiting, its jobs must have had room. */
#define SHARE_WITH_ROOM 0.5
/* A queue that fills so much of the grid is limited by the grid. */
#define WHOLE_GRID 0.9

struct family {
    enum limit_scope scope;
    bool by_queue;
    bool named;      /* a limit for each subject, or else one that they all have */
    bool below_peak; /* it may be one that the log shows to be passed */
};

/* Of two limits that gain the same, the earlier is preferred. */
static const struct family general[] = {
    { LIMIT_USER, false, false, true },
    { LIMIT_USER, true, false, false },
    { LIMIT_GROUP, false, false, false },
    { LIMIT_ALL, true, true, false },
};

static const struct family particular[] = {
    { LIMIT_ALL, true, true, true },
    { LIMIT_USER, false, true, true },
    { LIMIT_GROUP, false, true, true },
};

/* Entries with the same queue and subject count together. */
struct entry {
    int32_t queue, subject;
    const struct observation *job;
};

/* The entries that one rule would govern. */
struct span {
    const struct evidence *evidence;
    const struct entry *first, *end;
    bool by_cores;
};

static int by_subject(const void *left, const void *right)
{
    const struct entry *a = left;
    const struct entry *b = right;

    if (a->queue != b->queue || a->subject != b->subject)
        return a->queue != b->queue ? a->queue - b->queue : a->subject - b->subject;
    if (a->job->simulated != b->job->simulated)
        return a->job->simulated < b->job->simulated ? -1 : 1;
    return a->job->row - b->job->row;
}

static const struct entry *end_of_run(const struct entry *first, const struct entry *end,
                                      bool one_subject)
{
    const struct entry *entry = first;

    while (entry < end && entry->queue == first->queue &&
           (!one_subject || entry->subject == first->subject))
        entry++;
    return entry;
}

static struct span subject_at(const struct span *span, const struct entry *first)
{
    return (struct span){ span->evidence, first, end_of_run(first, span->end, true),
                          span->by_cores };
}

static int64_t size_of(const struct span *span, const struct observation *job)
{
    return span->by_cores ? job->cores : 1;
}

/* ---- What the log shows ---- */

struct levels {
    int64_t peak;
    int64_t usual; /* the lowest worth trying */
    moment_list
        reached; /* each level, in place of a time, and how often a start led to it; most first */
};

static int64_t weighted_quantile(moment_list *weights, double share)
{
    double left = 0;

    moments_sort(weights);
    for (int32_t i = 0; i < weights->count; i++)
        left += share * weights->items[i].value;
    for (int32_t i = 0; i < weights->count; i++) {
        left -= weights->items[i].value;
        if (left <= 0)
            return weights->items[i].time;
    }
    return 0;
}

/* Of one subject. It appends to dwell each level, with how long jobs waited at it. */
static void read_subject(const struct span *span, struct levels *levels, moment_list *dwell)
{
    const int64_t from = span->evidence->replay->window.start;
    moment_list changes = { 0 }; /* in what runs; 0 for a job that begins to wait */
    int64_t level = 0;
    int32_t waiting = 0;

    for (const struct entry *entry = span->first; entry < span->end; entry++) {
        const struct observation *job = entry->job;
        const int64_t size = size_of(span, job);

        LIST_APPEND(changes, ((struct moment){ MAX(job->eligible, from), 0 }));
        LIST_APPEND(changes, ((struct moment){ MAX(job->start, from), (double)size }));
        LIST_APPEND(changes,
                    ((struct moment){ MAX(job->start + job->runtime, from), -(double)size }));
        levels->peak = MAX(levels->peak, size);
    }
    moments_sort(&changes);
    for (int32_t i = 0; i + 1 < changes.count; i++) {
        const struct moment *change = &changes.items[i];
        const int64_t length = change[1].time - change->time;

        level += (int64_t)change->value;
        waiting += (change->value == 0) - (change->value > 0);
        if (length > 0)
            levels->peak = MAX(levels->peak, level);
        if (length > 0 && change->value > 0)
            LIST_APPEND(levels->reached, ((struct moment){ level, 1 }));
        if (length == 0 || waiting == 0 || level == 0)
            continue;

        const int64_t missing = evidence_missing(span->evidence, change->time, change[1].time);

        LIST_APPEND(*dwell, ((struct moment){ level, (double)(length - missing) }));
    }
    LIST_FREE(changes);
}

/* The caller frees the list. */
static struct levels read_levels(const struct span *span, double within)
{
    moment_list dwell = { 0 };
    struct levels levels = { 0 };

    for (struct span one = subject_at(span, span->first); one.first < span->end;
         one = subject_at(span, one.end))
        read_subject(&one, &levels, &dwell);
    moments_keep_heaviest(&levels.reached, levels.reached.count);
    levels.usual = dwell.count > 0 ? weighted_quantile(&dwell, within) : levels.peak;
    LIST_FREE(dwell);
    return levels;
}

/* ---- What a limit would do ---- */

/* One subject's jobs on their way through a limit. */
struct gate {
    const struct span *span;
    int64_t most, used;
    struct event_queue ends; /* each with its job's size as the id */
    LIST_OF(const struct observation *) waiting;
    int32_t front;
    struct effect *effect;
};

static void start_job(struct gate *gate, const struct observation *job, int64_t now)
{
    const int64_t size = size_of(gate->span, job);

    gate->used += size;
    events_push(&gate->ends, (struct event){ .time = now + job->runtime, .id = size });
    effect_add(gate->effect, job, now);
}

static bool has_room(const struct gate *gate, const struct observation *job)
{
    return gate->used == 0 || gate->used + size_of(gate->span, job) <= gate->most;
}

/* A narrow job may pass a few wider ones. */
static void start_waiting(struct gate *gate, int64_t now)
{
    const struct observation *passed[PASSED_OVER];
    int32_t count = 0;

    while (gate->front < gate->waiting.count && count < PASSED_OVER && gate->used < gate->most) {
        const struct observation *job = gate->waiting.items[gate->front++];

        if (has_room(gate, job))
            start_job(gate, job, now);
        else
            passed[count++] = job;
    }
    while (count > 0)
        gate->waiting.items[--gate->front] = passed[--count];
}

static void run_until(struct gate *gate, int64_t time)
{
    while (gate->ends.count > 0 && events_first(&gate->ends)->time <= time) {
        const struct event end = events_pop(&gate->ends);

        gate->used -= end.id;
        start_waiting(gate, end.time);
    }
}

static void limit_subject(const struct span *span, int64_t most, struct effect *effect)
{
    struct gate gate = { .span = span, .most = most, .effect = effect };

    for (const struct entry *entry = span->first; entry < span->end; entry++) {
        const struct observation *job = entry->job;

        run_until(&gate, job->simulated);
        if (has_room(&gate, job) || job->start < span->evidence->replay->window.start)
            start_job(&gate, job, job->simulated);
        else
            LIST_APPEND(gate.waiting, job);
    }
    run_until(&gate, NEVER);
    events_clear(&gate.ends);
    LIST_FREE(gate.waiting);
}

/* Nothing for a limit that is said to be everyone's for the sake of one. */
static struct effect estimate(const struct span *span, const struct family *family, int64_t most)
{
    struct effect effect = { 0 };
    int32_t subjects = 0;

    for (struct span one = subject_at(span, span->first); one.first < span->end;
         one = subject_at(span, one.end)) {
        const int32_t helped_before = effect.helped;

        limit_subject(&one, most, &effect);
        subjects += effect.helped > helped_before;
    }
    return family->named || subjects > 1 ? effect : (struct effect){ 0 };
}

/* Of the whole workload, for a limit that is fitted to a part must let the rest run too. */
static int64_t widest_job(const struct workload *workload, const struct run_limit *limit)
{
    int64_t widest = 0;

    for (guint i = 0; i < workload->traits->len; i++) {
        const struct job_traits *traits = workload->traits->pdata[i];
        const int32_t subject = limit->scope == LIMIT_USER ? traits->user : traits->group;

        if ((!limit->queue || limit->queue == names_text(workload->names, traits->queue)) &&
            (!limit->name || limit->name == names_text(workload->names, subject)))
            widest = MAX(widest, shape_cores(workload->shapes->pdata[traits->shape]));
    }
    return widest;
}

/* Without its level. */
static struct rule rule_for(const struct span *span, const struct family *family, int64_t peak)
{
    const struct names *names = span->evidence->replay->workload->names;

    return (struct rule){
        .kind = RULE_LIMIT,
        .peak = peak,
        .limit = { .queue = names_text(names, span->first->queue),
                   .scope = family->scope,
                   .name = family->named ? names_text(names, span->first->subject) : NULL,
                   .jobs = UNLIMITED,
                   .cores = UNLIMITED },
    };
}

/* The later half of the jobs that the replay starts too soon. */
static struct turns later_own_jobs(const struct span *span)
{
    g_autofree int64_t *turns = g_new(int64_t, (gsize)(span->end - span->first));
    int32_t count = 0;

    for (const struct entry *entry = span->first; entry < span->end; entry++)
        if (unexplained_wait(entry->job) > 0)
            turns[count++] = entry->job->turn;
    return (struct turns){ count ? (int32_t)nth_smallest(turns, count, count / 2) : 0, INT32_MAX,
                           false };
}

/* A queue's ceiling is not fitted to waits, and may have bound only one burst of jobs. */
static void propose_queue_ceiling(const struct span *span, const struct family *family,
                                  struct rule rule, int64_t widest, rule_list *rules)
{
    const struct effect effect = estimate(span, family, rule.peak);

    *(span->by_cores ? &rule.limit.cores : &rule.limit.jobs) = MAX(rule.peak, widest);
    rule.gain = effect_total(&effect);
    rule.unseen = later_own_jobs(span);
    if (effect.helped >= LEAST_JOBS && rule.gain >= span->evidence->least_gain)
        LIST_APPEND(*rules, rule);
}

/* The peak, and from there down in bands of equal ratio, the level of each that was reached most
 * often, or else its middle. Returns their number. */
static int32_t list_levels(const struct levels *levels, int64_t tried[LEVELS_TRIED + 1])
{
    const double band = log((double)levels->peak / (double)levels->usual) / (LEVELS_TRIED - 1);
    int64_t bands[LEVELS_TRIED];
    int32_t count = 1;

    for (int32_t i = 0; i < LEVELS_TRIED; i++)
        bands[i] = llround((double)levels->peak / exp(i * band));
    for (int32_t i = levels->reached.count - 1; i >= 0; i--) {
        const int64_t level = levels->reached.items[i].time;

        if (level >= levels->usual && level < levels->peak)
            bands[lround(log((double)levels->peak / (double)level) / band)] = level;
    }
    tried[0] = levels->peak;
    for (int32_t i = 0; i < LEVELS_TRIED; i++)
        if (bands[i] < tried[count - 1])
            tried[count++] = bands[i];
    return count;
}

static void propose_level(const struct span *span, const struct family *family, bool below_peak,
                          struct levels levels, rule_list *rules)
{
    const struct evidence *evidence = span->evidence;
    struct rule rule = rule_for(span, family, levels.peak);
    const int64_t widest = span->by_cores ? widest_job(evidence->replay->workload, &rule.limit) : 1;
    int64_t tried[LEVELS_TRIED + 1];
    struct effect effects[LEVELS_TRIED + 1] = { 0 };

    if (span->by_cores && family->named && (double)levels.peak > WHOLE_GRID * evidence->grid->cores)
        return;
    if (family->scope == LIMIT_ALL && !family->below_peak) {
        propose_queue_ceiling(span, family, rule, widest, rules);
        return;
    }
    if (!below_peak)
        levels.usual = levels.peak;
    /* Only the limit for each user has a way to let a wider job run. */
    if (family->named || evidence_states_user_limit(evidence, MOST_CORES))
        levels.usual = MAX(levels.usual, widest);

    int32_t count = list_levels(&levels, tried);

    for (int32_t i = 0; i < count; i++) {
        effects[i] = estimate(span, family, tried[i]);
        /* Lower levels are worse still, and their long queues are the dearest to guess at. */
        if (MAX(effects[i].gain[EARLIER], effects[i].gain[LATER]) < -evidence->least_gain)
            count = i + 1;
    }
    for (enum half half = 0; half < HALVES; half++) {
        double most = 0;
        int32_t chosen = 0;

        for (int32_t i = 0; i < count; i++)
            most = MAX(most, effect_merit(evidence, &effects[i], half));
        while (chosen < count &&
               effect_merit(evidence, &effects[chosen], half) < NEARLY_BEST * most)
            chosen++;
        if (chosen == count || !effect_holds(evidence, &effects[chosen]))
            continue;
        rule.wide_alone = chosen > 0 && tried[chosen] < widest;
        *(span->by_cores ? &rule.limit.cores : &rule.limit.jobs) =
            rule.wide_alone ? tried[chosen] : MAX(tried[chosen], widest);
        rule.gain = effect_total(&effects[chosen]);
        rule.unseen = evidence_other_half(evidence, half);
        LIST_APPEND(*rules, rule);
    }
}

static void propose_for_span(struct span span, const struct family *family, rule_list *rules)
{
    double unexplained = 0;
    double waited = 0;
    double roomy = 0;
    bool sizes_differ = false;

    for (const struct entry *entry = span.first; entry < span.end; entry++) {
        const struct observation *job = entry->job;

        unexplained += unexplained_wait(job);
        waited += recorded_wait(job);
        roomy += job->scored ? job->roomy : 0;
        sizes_differ |= job->cores != span.first->job->cores;
    }
    if (span.end - span.first < LEAST_JOBS || MIN(unexplained, roomy) < span.evidence->least_gain)
        return;

    const bool below_peak = family->below_peak && roomy >= SHARE_WITH_ROOM * waited;

    for (int32_t by_cores = 0; by_cores <= sizes_differ; by_cores++) {
        span.by_cores = by_cores;

        struct levels levels = read_levels(&span, family->named ? NAMED_WITHIN : GENERAL_WITHIN);

        propose_level(&span, family, below_peak, levels, rules);
        LIST_FREE(levels.reached);
    }
}

static void propose_family(const struct evidence *evidence, const struct family *family,
                           rule_list *rules)
{
    g_autofree struct entry *entries = g_new(struct entry, (gsize)evidence->jobs.count + 1);
    struct entry *end = entries;

    for (int32_t i = 0; i < evidence->jobs.count; i++) {
        const struct observation *job = &evidence->jobs.items[i];
        const int32_t subjects[] = { NONE, job->user, job->group };
        const struct entry entry = { family->by_queue ? job->queue : NONE, subjects[family->scope],
                                     job };

        if (job->simulated != NEVER && (entry.queue != NONE) == family->by_queue &&
            (entry.subject == NONE) == (family->scope == LIMIT_ALL))
            *end++ = entry;
    }
    qsort(entries, (size_t)(end - entries), sizeof *entries, by_subject);
    for (struct span span = { evidence, entries, NULL, false }; span.first < end;
         span.first = span.end) {
        span.end = end_of_run(span.first, end, family->named);
        propose_for_span(span, family, rules);
    }
}

void propose_general_limits(const struct evidence *evidence, rule_list *rules)
{
    for (size_t i = 0; i < G_N_ELEMENTS(general); i++)
        propose_family(evidence, &general[i], rules);
}

void propose_particular_limits(const struct evidence *evidence, rule_list *rules)
{
    for (size_t i = 0; i < G_N_ELEMENTS(particular); i++)
        propose_family(evidence, &particular[i], rules);
}
