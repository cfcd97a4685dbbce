#include "resource/spans.h"

/* 1970 began on a Thursday. */
#define SINCE_SUNDAY (4 * DAY)

static int64_t period_of(const struct recurring_span *when)
{
    return when->recurrence == RECUR_DAILY ? DAY : WEEK;
}

int64_t span_period_start(const struct recurring_span *when, int64_t local_zero, int64_t time,
                          int32_t later)
{
    const int64_t shift = local_zero + SINCE_SUNDAY;
    const int64_t period = period_of(when);

    if (when->recurrence != RECUR_DAILY && when->recurrence != RECUR_WEEKLY)
        return NEVER;
    return (floor_divide(time + shift, period) + MIN(later, TIME_MAX / WEEK)) * period - shift;
}

static bool begins_on(const struct recurring_span *when, int64_t local_midnight)
{
    const int64_t day = floor_divide(local_midnight + SINCE_SUNDAY, DAY);

    return when->recurrence == RECUR_WEEKLY || (when->days >> (day - 7 * floor_divide(day, 7)) & 1);
}

struct time_span span_after(const struct recurring_span *when, int64_t local_zero, int64_t time)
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
    int64_t base = span_period_start(when, local_zero, time, -1);

    for (int32_t tries = 0; tries < 9; tries++, base += period)
        if (base + end > time && begins_on(when, base + local_zero))
            return (struct time_span){ base + when->start, base + end };
    return none;
}
