/* live_clock.h - a live system's time, in microseconds since the epoch. The caller supplies the
 * real time. */
#ifndef PBSGRID_LIVE_LIVE_CLOCK_H
#define PBSGRID_LIVE_LIVE_CLOCK_H

#include "lib/base/units.h"

/* A rate is a factor, in millionths. */
#define CLOCK_MANUAL 0
#define CLOCK_REAL FACTOR_ONE

/* It read time at the real time since, and has run at rate from then. */
struct live_clock {
    int64_t rate, time, since;
};

/* Reads "real", "manual" or a factor. Returns 0, or -1 (ERR_USAGE). */
int live_clock_parse(const char *text, int64_t *rate, struct error *err);
struct unit_text live_clock_mode(const struct live_clock *clock);

struct live_clock live_clock_start(int64_t rate, int64_t real);
/* After the server was down: only a real clock has run meanwhile. */
void live_clock_resume(struct live_clock *clock, int64_t real);
/* A clock that becomes real catches up with the real time, but never goes back to it. */
void live_clock_set_rate(struct live_clock *clock, int64_t rate, int64_t real);
void live_clock_set(struct live_clock *clock, int64_t time, int64_t real);

int64_t live_clock_read(const struct live_clock *clock, int64_t real);
/* The real time left until it reads time, or NEVER. */
int64_t live_clock_wait(const struct live_clock *clock, int64_t time, int64_t real);

#endif
