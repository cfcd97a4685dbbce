/* local_clock.h - the site's wall clock, against the engine's. A local time counts from 1970 as
 * though the wall clock showed UTC. */
#ifndef PBSGRID_LOCAL_CLOCK_H
#define PBSGRID_LOCAL_CLOCK_H

#include <stdint.h>

/* From that time on, the wall clock is so far ahead of the engine's. */
struct clock_change {
    int64_t time, ahead;
};

/* All zero is UTC, for an engine that counts from 1970. */
struct local_clock {
    int64_t zero;                 /* how far ahead it is before the first change */
    struct clock_change *changes; /* in order; whoever holds the clock frees them */
    int32_t change_count;
};

int64_t local_clock_reading(const struct local_clock *clock, int64_t time);

/* The first time at which it shows that local time, or has jumped past it. */
int64_t local_clock_reaches(const struct local_clock *clock, int64_t local);

#endif
