/* spans.h - when a span that recurs by the day or the week is in force. Times are on the engine's
 * clock. */
#ifndef PBSGRID_SPANS_H
#define PBSGRID_SPANS_H

#include "resource/local_clock.h"
#include "resource/site_policy.h"

#define WEEK (7 * DAY)

/* From start up to, but not including, end. */
struct time_span {
    int64_t start, end;
};

static inline int64_t floor_divide(int64_t number, int64_t by)
{
    return number / by - (number % by < 0);
}

/* The first occurrence that ends after the time. Without one, both members are NEVER. */
struct time_span span_after(const struct recurring_span *when, const struct local_clock *clock,
                            int64_t time);

/* When the day or week that holds the time begins, moved on by so many of them. NEVER for a span
 * that does not recur. */
int64_t span_period_start(const struct recurring_span *when, const struct local_clock *clock,
                          int64_t time, int32_t later);

#endif
