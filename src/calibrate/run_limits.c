/* Run limits. A limit is tried only at levels that the log kept to while the subject's jobs waited,
 * and its gain is guessed by putting those jobs alone through it, none sooner than in the replay.
 */
#include "calibrate/evidence.h"

#include "base/events.h"

#include <stdlib.h>

/* For so much of the time in which its jobs waited, a subject must have been within its limit. */
#define SHARE_WITHIN 0.5
#define LEVELS_TRIED 6
/* A queue that fills so much of the grid is limited by the grid. */
#define WHOLE_GRID 0.9

struct family {
    enum limit_scope scope;
    bool by_queue;
    bool named; /* a limit for each subject, or else one that they all have */
};

/* Of two limits that gain the same, the earlier is preferred. */
static const struct family families[] = {
    { LIMIT_USER, false, false }, { LIMIT_USER, true, false }, { LIMIT_GROUP, false, false },
    { LIMIT_ALL, true, true },    { LIMIT_USER, false, true }, { LIMIT_GROUP, false, true },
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
    int64_t usual; /* seldom passed while jobs waited, and enough for the widest job */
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

/* Of one subject. */
static struct levels read_levels(const struct span *span)
{
    const int64_t from = span->evidence->replay->window.start;
    moment_list changes = { 0 }; /* in what runs; 0 for a job that begins to wait */
    moment_list dwell = { 0 }; /* a level in place of a time, and for how long jobs waited at it */
    struct levels levels = { 0 };
    int64_t level = 0;
    int32_t waiting = 0;

    for (const struct entry *entry = span->first; entry < span->end; entry++) {
        const struct observation *job = entry->job;
        const int64_t size = size_of(span, job);

        LIST_APPEND(changes, ((struct moment){ MAX(job->eligible, from), 0 }));
        LIST_APPEND(changes, ((struct moment){ MAX(job->start, from), (double)size }));
        LIST_APPEND(changes,
                    ((struct moment){ MAX(job->start + job->runtime, from), -(double)size }));
        levels.usual = MAX(levels.usual, size);
    }
    moments_sort(&changes);
    for (int32_t i = 0; i + 1 < changes.count; i++) {
        const struct moment *change = &changes.items[i];
        const int64_t length = change[1].time - change->time;

        level += (int64_t)change->value;
        waiting += (change->value == 0) - (change->value > 0);
        if (length > 0)
            levels.peak = MAX(levels.peak, level);
        if (length == 0 || waiting == 0)
            continue;

        const int64_t missing = evidence_missing(span->evidence, change->time, change[1].time);

        LIST_APPEND(dwell, ((struct moment){ level, (double)(length - missing) }));
    }
    level = weighted_quantile(&dwell, SHARE_WITHIN);
    levels.usual = MAX(levels.usual, level);
    levels.peak = MAX(levels.peak, levels.usual);
    LIST_FREE(changes);
    LIST_FREE(dwell);
    return levels;
}

/* ---- What a limit would do ---- */

struct effect {
    double gain;
    int32_t jobs, subjects; /* that it helps */
};

static void limit_subject(const struct span *span, int64_t most, struct effect *effect)
{
    const int32_t helped_before = effect->jobs;
    struct event_queue ends = { 0 }; /* each with its job's size as the id */
    int64_t now = 0;
    int64_t used = 0;

    for (const struct entry *entry = span->first; entry < span->end; entry++) {
        const struct observation *job = entry->job;
        const bool exempt = job->start < span->evidence->replay->window.start;

        now = MAX(now, job->simulated);
        used += size_of(span, job);
        while (ends.count > 0 && (events_first(&ends)->time <= now || (used > most && !exempt))) {
            const struct event end = events_pop(&ends);

            now = MAX(now, end.time);
            used -= end.id;
        }
        events_push(&ends, (struct event){ .time = now + job->runtime, .id = size_of(span, job) });

        const double gain = gain_if_started(job, now);

        effect->gain += gain;
        effect->jobs += gain > 0;
    }
    effect->subjects += effect->jobs > helped_before;
    events_clear(&ends);
}

/* 0 for a limit that explains too few jobs, or that is said to be everyone's for the sake of one.
 */
static double estimate(const struct span *span, const struct family *family, int64_t most)
{
    struct effect effect = { 0 };

    for (struct span one = subject_at(span, span->first); one.first < span->end;
         one = subject_at(span, one.end))
        limit_subject(&one, most, &effect);
    return effect.jobs >= LEAST_JOBS && (family->named || effect.subjects > 1) ? effect.gain : 0;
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

static void propose_level(const struct span *span, const struct family *family, rule_list *rules)
{
    const struct evidence *evidence = span->evidence;
    const struct names *names = evidence->replay->workload->names;
    struct levels levels = { 0 };
    struct rule rule = { .kind = RULE_LIMIT };

    for (struct span one = subject_at(span, span->first); one.first < span->end;
         one = subject_at(span, one.end)) {
        const struct levels own = read_levels(&one);

        levels = own.peak > levels.peak ? own : levels;
    }
    if (span->by_cores && (double)levels.peak > WHOLE_GRID * evidence->grid->cores)
        return;
    /* A limit for everyone is one that nobody passed. */
    if (!family->named)
        levels.usual = levels.peak;

    const int64_t steps = MIN(LEVELS_TRIED - 1, levels.peak - levels.usual);

    for (int64_t step = 0; step <= steps; step++) {
        const int64_t most = levels.peak - (levels.peak - levels.usual) * step / MAX(steps, 1);
        const double gain = estimate(span, family, most);

        /* Each step away from what the log shows must earn its keep. */
        if (gain < rule.gain + evidence->least_gain)
            continue;
        rule.gain = gain;
        rule.peak = levels.peak;
        rule.limit = (struct run_limit){
            .queue = names_text(names, span->first->queue),
            .scope = family->scope,
            .name = family->named ? names_text(names, span->first->subject) : NULL,
            .jobs = span->by_cores ? UNLIMITED : most,
            .cores = span->by_cores ? most : UNLIMITED,
        };
    }
    if (rule.gain <= 0)
        return;

    const int64_t widest = widest_job(evidence->replay->workload, &rule.limit);

    rule.limit.cores = MAX(rule.limit.cores, widest);
    LIST_APPEND(*rules, rule);
}

static void propose_for_span(struct span span, const struct family *family, rule_list *rules)
{
    double unexplained = 0;
    bool sizes_differ = false;

    for (const struct entry *entry = span.first; entry < span.end; entry++) {
        if (entry->job->simulated < entry->job->start)
            unexplained += gain_if_started(entry->job, entry->job->start);
        sizes_differ |= entry->job->cores != span.first->job->cores;
    }
    if (span.end - span.first < LEAST_JOBS || unexplained < span.evidence->least_gain)
        return;
    propose_level(&span, family, rules);
    span.by_cores = true;
    if (sizes_differ)
        propose_level(&span, family, rules);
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

void propose_limits(const struct evidence *evidence, rule_list *rules)
{
    for (size_t i = 0; i < G_N_ELEMENTS(families); i++)
        propose_family(evidence, &families[i], rules);
}
