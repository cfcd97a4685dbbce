#include "live/live_clock.h"

#include <glib.h>
#include <string.h>

int live_clock_parse(const char *text, int64_t *rate, struct error *err)
{
    if (strcmp(text, "real") == 0)
        *rate = CLOCK_REAL;
    else if (strcmp(text, "manual") == 0)
        *rate = CLOCK_MANUAL;
    else if (parse_factor(text, rate, NULL) < 0)
        return error_set(err, ERR_USAGE,
                         "--clock takes real, manual or a factor above 0, not \"%s\"", text);
    return 0;
}

struct unit_text live_clock_mode(const struct live_clock *clock)
{
    if (clock->rate == CLOCK_REAL)
        return (struct unit_text){ "real" };
    if (clock->rate == CLOCK_MANUAL)
        return (struct unit_text){ "manual" };
    return format_seconds(clock->rate);
}

struct live_clock live_clock_start(int64_t rate, int64_t real)
{
    return (struct live_clock){ rate, rate == CLOCK_MANUAL ? real - real % SECOND : real, real };
}

void live_clock_resume(struct live_clock *clock, int64_t real)
{
    if (clock->rate != CLOCK_REAL)
        clock->since = real;
}

void live_clock_set_rate(struct live_clock *clock, int64_t rate, int64_t real)
{
    const int64_t now = live_clock_read(clock, real);

    *clock = (struct live_clock){ rate, rate == CLOCK_REAL ? MAX(now, real) : now, real };
}

void live_clock_set(struct live_clock *clock, int64_t time, int64_t real)
{
    clock->time = time;
    clock->since = real;
}

int64_t live_clock_read(const struct live_clock *clock, int64_t real)
{
    const int64_t passed = scale_down(MAX(real - clock->since, 0), clock->rate, FACTOR_ONE);

    return clock->time + MIN(passed, MAX(TIME_MAX - clock->time, 0));
}

int64_t live_clock_wait(const struct live_clock *clock, int64_t time, int64_t real)
{
    const int64_t now = live_clock_read(clock, real);

    if (time <= now)
        return 0;
    if (time > TIME_MAX || clock->rate == CLOCK_MANUAL)
        return NEVER;
    return scale_up(time - now, FACTOR_ONE, clock->rate);
}
