/* The scheduler's cycle, from the gaps between starts and the waits of jobs that nothing held. */
#include "calibrate/evidence.h"

#define LONGEST_CYCLE HOUR
/* Starts so close together belong to one pass of the scheduler. */
#define PASS_LENGTH (2 * SECOND)
#define MAX_SAMPLE 2000
/* Below this a gap is near some multiple by chance too often. */
#define SHORTEST_BEAT (10 * SECOND)
#define SHARE_ON_BEAT 0.8

static int32_t stride_for(int32_t count)
{
    return count / MAX_SAMPLE + 1;
}

/* From the first start of each pass to that of the next, in order of length. */
static void find_gaps(const struct evidence *evidence, moment_list *gaps)
{
    int64_t pass = NEVER;

    for (int32_t i = 1; i < evidence->jobs.count; i++) {
        const int64_t start = evidence->jobs.items[i].start;

        if (start < evidence->replay->window.start ||
            start - evidence->jobs.items[i - 1].start <= PASS_LENGTH)
            continue;
        if (pass != NEVER)
            LIST_APPEND(*gaps, ((struct moment){ start - pass, 0 }));
        pass = start;
    }
    moments_sort(gaps);
}

/* A cycle alone spreads waits evenly over its length, so their lower quartile is a quarter of it.
 * The bound leaves half as much again for chance. */
static int64_t longest_by_waits(const struct evidence *evidence)
{
    moment_list waits = { 0 };

    for (int32_t i = 0; i < evidence->jobs.count; i++) {
        const struct observation *job = &evidence->jobs.items[i];

        if (job->scored && job->simulated == job->eligible)
            LIST_APPEND(waits, ((struct moment){ job->start - job->eligible, 0 }));
    }
    moments_sort(&waits);

    const int64_t quartile = waits.count < LEAST_JOBS ? 0 : waits.items[waits.count / 4].time;

    LIST_FREE(waits);
    return 6 * MIN(quartile, LONGEST_CYCLE);
}

static bool is_beat(const moment_list *gaps, int64_t cycle)
{
    int32_t seen = 0;
    int32_t on_beat = 0;

    for (int32_t i = 0; i < gaps->count; i += stride_for(gaps->count)) {
        seen++;
        on_beat += (gaps->items[i].time + SECOND) % cycle <= 2 * SECOND;
    }
    return on_beat >= SHARE_ON_BEAT * seen;
}

/* A beat is read from the starts. Any other length is fitted to the waits of the earlier half. */
static struct rule estimate(const struct evidence *evidence, int64_t cycle, bool on_beat)
{
    const int32_t stride = stride_for(evidence->jobs.count);
    struct rule rule = { .kind = RULE_CYCLE, .cycle = cycle };

    if (!on_beat)
        rule.unseen = evidence_other_half(evidence, EARLIER);
    for (int32_t i = 0; i < evidence->jobs.count; i += stride) {
        const struct observation *job = &evidence->jobs.items[i];

        if (job->simulated != NEVER && (on_beat || job->half == EARLIER))
            rule.gain += stride * gain_if_started(job, scale_up(job->simulated, 1, cycle) * cycle);
    }
    return rule;
}

void propose_cycle(const struct evidence *evidence, rule_list *rules)
{
    moment_list gaps = { 0 };
    struct rule best = { 0 };
    struct rule beat = { 0 };

    if (evidence->grid->rules.cycle)
        return;
    find_gaps(evidence, &gaps);

    const int64_t by_gaps =
        gaps.count < LEAST_JOBS ? 0 : MIN(gaps.items[gaps.count / 2].time, LONGEST_CYCLE);
    const int64_t by_waits = longest_by_waits(evidence);

    for (int64_t cycle = SECOND; cycle <= by_gaps; cycle += SECOND) {
        if (cycle >= SHORTEST_BEAT && is_beat(&gaps, cycle))
            beat = estimate(evidence, cycle, true);
        if (cycle <= by_waits) {
            const struct rule rule = estimate(evidence, cycle, false);

            best = rule.gain > best.gain ? rule : best;
        }
    }
    /* A steady beat is the cycle itself, even if another length happens to score better. */
    if (beat.gain > 0)
        LIST_APPEND(*rules, beat);
    else if (best.gain > 0)
        LIST_APPEND(*rules, best);
    LIST_FREE(gaps);
}
