#include "resource/local_clock.h"

#include <glib.h>
#include <stdbool.h>

static int64_t ahead_after(const struct local_clock *clock, int32_t changes)
{
    return changes > 0 ? clock->changes[changes - 1].ahead : clock->zero;
}

/* How many changes have come by then. A local time is judged by the clock before each change. */
static int32_t changes_by(const struct local_clock *clock, int64_t time, bool is_local)
{
    int32_t low = 0;

    for (int32_t high = clock->change_count; low < high;) {
        const int32_t middle = low + (high - low) / 2;

        if (clock->changes[middle].time + (is_local ? ahead_after(clock, middle) : 0) <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

int64_t local_clock_reading(const struct local_clock *clock, int64_t time)
{
    return time + ahead_after(clock, changes_by(clock, time, false));
}

int64_t local_clock_reaches(const struct local_clock *clock, int64_t local)
{
    const int32_t changes = changes_by(clock, local, true);
    const int64_t time = local - ahead_after(clock, changes);

    return changes > 0 ? MAX(time, clock->changes[changes - 1].time) : time;
}
