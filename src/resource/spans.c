#include "resource/spans.h"

/* 1970 began on a Thursday. */
#define SINCE_SUNDAY (4 * DAY)

static int64_t period_of(const struct recurring_span *when)
{
    return when->recurrence == RECUR_DAILY ? DAY : WEEK;
}

/* The local time at which the day or week that holds the time begins. */
static int64_t local_period_start(const struct local_clock *clock, int64_t period, int64_t time)
{
    const int64_t start =
        floor_divide(local_clock_reading(clock, time) + SINCE_SUNDAY, period) * period -
        SINCE_SUNDAY;

    /* The clock may have gone back over a midnight. */
    return local_clock_reaches(clock, start + period) <= time ? start + period : start;
}

int64_t span_period_start(const struct recurring_span *when, const struct local_clock *clock,
                          int64_t time, int32_t later)
{
    const int64_t period = period_of(when);

    if (when->recurrence != RECUR_DAILY && when->recurrence != RECUR_WEEKLY)
        return NEVER;
    return local_clock_reaches(clock, local_period_start(clock, period, time) +
                                          MIN(later, TIME_MAX / WEEK) * period);
}

static bool begins_on(const struct recurring_span *when, int64_t local_midnight)
{
    const int64_t day = floor_divide(local_midnight + SINCE_SUNDAY, DAY);

    return when->recurrence == RECUR_WEEKLY || (when->days >> (day - 7 * floor_divide(day, 7)) & 1);
}

struct time_span span_after(const struct recurring_span *when, const struct local_clock *clock,
                            int64_t time)
{
    const struct time_span none = { NEVER, NEVER };

    if (time > 2 * TIME_MAX)
        return none;
    if (when->recurrence == RECUR_ALWAYS)
        return (struct time_span){ -TIME_MAX, NEVER };
    if (when->recurrence == RECUR_ONCE)
        return when->end > time ? (struct time_span){ when->start, when->end } : none;

    const int64_t period = period_of(when);
    const int64_t end = when->end > when->start ? when->end : when->end + period;
    int64_t base = local_period_start(clock, period, time) - period;

    /* One occurrence may lie within an hour that the clock skips. */
    for (int32_t tries = 0; tries < 16; tries++, base += period) {
        if (!begins_on(when, base))
            continue;

        const struct time_span span = { local_clock_reaches(clock, base + when->start),
                                        local_clock_reaches(clock, base + end) };

        if (span.end > MAX(time, span.start))
            return span;
    }
    return none;
}
