/* Times of day. A class of jobs must show a span of the day or the week in which it hardly starts.
 * The span's end is read from the record, and its beginning is chosen by the guessed gain. */
#include "calibrate/evidence.h"

#include "resource/spans.h"

#define DAY_HOURS 24
#define WEEK_HOURS (7 * DAY_HOURS)
/* An hour with less of the usual starts than this speaks for a closed span. */
#define QUIET 0.3
#define SHORTEST_SPAN 3
/* A pattern must have come round so often in each half of the jobs. */
#define LEAST_PERIODS 2
#define COMMON_WALLTIMES 12

enum pattern { DAILY, ON_WEEKDAYS, WEEKLY, PATTERNS };

/* A job of the class in hand. Its times are local, and count from the start of their week. */
struct member {
    const struct observation *job;
    int64_t recorded, simulated;
};

struct job_class {
    const struct evidence *evidence;
    const struct member *all;
    int32_t all_count;
    int64_t half_length[HALVES];
    int64_t all_time[WEEK_HOURS], missing_time[WEEK_HOURS]; /* of the log, by hour of the week */
    struct start_hours selector;
    LIST_OF(const struct member *) members;
};

static int64_t time_of_week(const struct local_clock *clock, int64_t time)
{
    /* 1970 began on a Thursday. */
    return ((local_clock_reading(clock, time) + 4 * DAY) % WEEK + WEEK) % WEEK;
}

static int32_t period_of(enum pattern pattern)
{
    return pattern == WEEKLY ? WEEK_HOURS : DAY_HOURS;
}

/* NONE for a time at which the pattern is always open. */
static int32_t hour_in(enum pattern pattern, int64_t time)
{
    if (pattern == ON_WEEKDAYS && (time < DAY || time >= 6 * DAY))
        return NONE;
    return (int32_t)(time / HOUR) % period_of(pattern);
}

struct closure {
    int32_t opens, length; /* hours */
};

/* The hours that lack most starts. On weekdays alone they must not pass midnight. */
static struct closure find_quiet(const struct job_class *jobs, enum pattern pattern, enum half half)
{
    const int32_t period = period_of(pattern);
    double starts[WEEK_HOURS] = { 0 };
    double usual = 0;
    double most = 0;
    struct closure quiet = { 0 };

    for (int32_t i = 0; i < jobs->members.count; i++) {
        const struct member *member = jobs->members.items[i];
        const int32_t hour = hour_in(pattern, member->recorded);

        if (hour != NONE && member->job->half == half) {
            starts[hour]++;
            usual += 1.0 / period;
        }
    }
    for (int32_t opens = 0; opens < period; opens++) {
        double lack = 0;

        for (int32_t length = 1; length <= (pattern == ON_WEEKDAYS ? opens : period - 1);
             length++) {
            lack += QUIET * usual - starts[(opens - length + period) % period];
            if (lack > most) {
                most = lack;
                quiet = (struct closure){ opens, length };
            }
        }
    }
    return quiet;
}

/* An excerpt of each day has no starts in the rest of it. */
static bool is_witnessed(const struct job_class *jobs, enum pattern pattern, struct closure quiet)
{
    int64_t margin = 0;

    for (int32_t hour = 0; hour < WEEK_HOURS; hour++)
        if ((quiet.opens - 1 - hour + WEEK_HOURS) % period_of(pattern) < quiet.length)
            margin += jobs->all_time[hour] - 2 * jobs->missing_time[hour];
    return margin > 0;
}

static void propose_closure(const struct job_class *jobs, enum pattern pattern, enum half half,
                            rule_list *rules)
{
    const int64_t period = period_of(pattern) * HOUR;
    const struct closure quiet = find_quiet(jobs, pattern, half);
    struct effect by_hour[WEEK_HOURS + 1] = { 0 }; /* before the opening, from 1 */
    struct effect sum = { 0 };
    struct effect best = { 0 };
    int64_t closes = 0;

    if (quiet.length < SHORTEST_SPAN || !is_witnessed(jobs, pattern, quiet))
        return;
    for (int32_t i = 0; i < jobs->members.count; i++) {
        const struct member *member = jobs->members.items[i];
        const int64_t delay = period - (member->simulated + period - quiet.opens * HOUR) % period;

        if (hour_in(pattern, member->simulated) != NONE)
            effect_add(&by_hour[(delay + HOUR - 1) / HOUR], member->job,
                       member->job->simulated + delay);
    }
    for (int32_t length = 1; length <= quiet.length; length++) {
        effect_join(&sum, &by_hour[length]);
        if (length >= SHORTEST_SPAN &&
            effect_merit(jobs->evidence, &sum, half) >= effect_merit(jobs->evidence, &best, half)) {
            best = sum;
            closes = ((quiet.opens - length) * HOUR + period) % period;
        }
    }
    if (!effect_holds(jobs->evidence, &best))
        return;

    struct rule rule = { .kind = RULE_HOURS,
                         .hours = jobs->selector,
                         .open_at_weekends = pattern == ON_WEEKDAYS,
                         .unseen = evidence_other_half(jobs->evidence, half),
                         .gain = effect_merit(jobs->evidence, &best, EARLIER) +
                                 effect_merit(jobs->evidence, &best, LATER) };

    rule.hours.when =
        (struct recurring_span){ .recurrence = pattern == WEEKLY ? RECUR_WEEKLY : RECUR_DAILY,
                                 .start = quiet.opens * HOUR,
                                 .end = closes,
                                 .days = EVERY_DAY };
    LIST_APPEND(*rules, rule);
}

/* More hours for the same jobs would add to those, and so lift them. */
static bool has_hours(const struct site_policy *policy, const struct start_hours *selector)
{
    for (int32_t i = 0; policy && i < policy->hours.count; i++) {
        const struct start_hours *hours = &policy->hours.items[i];

        if (hours->longer_than == selector->longer_than &&
            hours->wider_than == selector->wider_than &&
            g_strcmp0(hours->queue, selector->queue) == 0)
            return true;
    }
    return false;
}

static void propose_for_class(struct job_class *jobs, struct start_hours selector, rule_list *rules)
{
    const struct evidence *evidence = jobs->evidence;
    const struct names *names = evidence->replay->workload->names;
    double unexplained = 0;

    jobs->selector = selector;
    jobs->members.count = 0;
    for (const struct member *member = jobs->all; member < jobs->all + jobs->all_count; member++) {
        const struct observation *job = member->job;

        if (job->walltime > selector.longer_than && job->cores > selector.wider_than &&
            (!selector.queue || selector.queue == names_text(names, job->queue))) {
            LIST_APPEND(jobs->members, member);
            unexplained += unexplained_wait(job);
        }
    }
    if (unexplained < evidence->least_gain || has_hours(evidence->grid->rules.policy, &selector))
        return;
    for (enum pattern pattern = 0; pattern < PATTERNS; pattern++)
        for (enum half half = 0; half < HALVES; half++)
            if (jobs->half_length[half] >= LEAST_PERIODS * (pattern == DAILY ? DAY : WEEK))
                propose_closure(jobs, pattern, half, rules);
}

/* Users ask for just the most that a class allows, so its bound is a common walltime, or else a
 * round one. */
static void propose_by_walltime(struct job_class *jobs, rule_list *rules)
{
    static const int64_t round_hours[] = { 1, 2, 3, 4, 6, 8, 12, 16, 24, 36, 48, 72 };
    moment_list walltimes = { 0 };

    for (int32_t i = 0; i < jobs->all_count; i++)
        LIST_APPEND(walltimes, ((struct moment){ jobs->all[i].job->walltime, 1 }));
    moments_keep_heaviest(&walltimes, COMMON_WALLTIMES);
    for (size_t i = 0; i < G_N_ELEMENTS(round_hours); i++)
        LIST_APPEND(walltimes, ((struct moment){ round_hours[i] * HOUR, 1 }));
    moments_keep_heaviest(&walltimes, walltimes.count);
    for (int32_t i = 0; i < walltimes.count; i++)
        propose_for_class(jobs, (struct start_hours){ .longer_than = walltimes.items[i].time },
                          rules);
    LIST_FREE(walltimes);
}

void propose_hours(const struct evidence *evidence, rule_list *rules)
{
    const struct grid_clock grid_clock = replay_clock(evidence->replay);
    const struct local_clock clock = grid_clock_local(&grid_clock);
    g_autofree struct member *all = g_new(struct member, (gsize)evidence->jobs.count + 1);
    struct job_class jobs = { .evidence = evidence, .all = all };
    int64_t first[HALVES] = { NEVER, NEVER };
    int32_t queues[RANKED_QUEUES];
    int64_t widest = 0;

    for (int32_t i = 0; i < evidence->jobs.count; i++) {
        const struct observation *job = &evidence->jobs.items[i];

        if (!job->scored || job->simulated == NEVER)
            continue;
        all[jobs.all_count++] = (struct member){ job, time_of_week(&clock, job->start),
                                                 time_of_week(&clock, job->simulated) };
        first[job->half] = MIN(first[job->half], job->start);
        jobs.half_length[job->half] = job->start - first[job->half];
        widest = MAX(widest, job->cores);
    }

    for (int64_t after = 0; after < evidence->length && first[EARLIER] != NEVER; after += HOUR) {
        const int64_t time = first[EARLIER] + after;
        const int64_t hour = time_of_week(&clock, time) / HOUR;

        jobs.all_time[hour] += HOUR;
        jobs.missing_time[hour] += evidence_missing(evidence, time, time + HOUR);
    }

    const int32_t queue_count = evidence_busiest_queues(evidence, queues);

    /* Of two classes with the same jobs, the earlier is preferred. */
    propose_for_class(&jobs, (struct start_hours){ 0 }, rules);
    for (int32_t i = 0; i < queue_count; i++)
        propose_for_class(&jobs,
                          (struct start_hours){
                              .queue = names_text(evidence->replay->workload->names, queues[i]) },
                          rules);
    propose_by_walltime(&jobs, rules);
    for (int64_t cores = 1; cores < widest; cores *= 2)
        propose_for_class(&jobs, (struct start_hours){ .wider_than = cores }, rules);
    LIST_FREE(jobs.members);
    g_free(clock.changes);
}
