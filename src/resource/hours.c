#include "resource/hours.h"

#include "resource/spans.h"

static bool is_for(const struct start_hours *rule, struct hours_subject job)
{
    return (!rule->queue || g_strcmp0(rule->queue, job.queue) == 0) &&
           (rule->longer_than == 0 || job.walltime > rule->longer_than) &&
           job.cores > rule->wider_than;
}

/* Under the rule, and those that are for the same jobs. */
static int64_t opening(const struct site_policy *policy, const struct local_clock *clock,
                       const struct start_hours *rule, int64_t from)
{
    int64_t first = NEVER;

    for (int32_t i = 0; i < policy->hours.count; i++) {
        const struct start_hours *other = &policy->hours.items[i];

        if (g_strcmp0(other->queue, rule->queue) == 0 && other->longer_than == rule->longer_than &&
            other->wider_than == rule->wider_than)
            first = MIN(first, span_after(&other->when, clock, from).start);
    }
    return MAX(first, from);
}

int64_t hours_next_start(const struct site_policy *policy, const struct local_clock *clock,
                         struct hours_subject job, int64_t from)
{
    for (int64_t time = from; time != NEVER && time - from <= WEEK + DAY;) {
        const int64_t tried = time;

        for (int32_t i = 0; i < policy->hours.count; i++)
            if (is_for(&policy->hours.items[i], job))
                time = opening(policy, clock, &policy->hours.items[i], time);
        if (time == tried)
            return time;
    }
    return NEVER;
}

int64_t hours_next_edge(const struct site_policy *policy, const struct local_clock *clock,
                        int64_t time)
{
    int64_t next = NEVER;

    for (int32_t i = 0; i < policy->hours.count; i++) {
        const struct time_span span = span_after(&policy->hours.items[i].when, clock, time);

        next = MIN(next, span.start > time ? span.start : span.end);
    }
    return next;
}
