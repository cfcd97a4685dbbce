#include "live/live_clock.h"
#include "tests/unit/runner.h"

#define START (1000 * SECOND + 250000)

static const struct {
    const char *mode;
    int64_t at_start, after_minute, after_being_down, wait_for_hour;
} modes[] = {
    { "real", START, START + MINUTE, START + MINUTE, HOUR },
    { "manual", 1000 * SECOND, 1000 * SECOND, 1000 * SECOND, NEVER },
    { "60", START, START + HOUR, START, MINUTE },
    { "0.5", START, START + 30 * SECOND, START, 2 * HOUR },
};

START_TEST(runs_at_its_rate)
{
    int64_t rate;

    ck_assert_int_eq(live_clock_parse(modes[_i].mode, &rate, NULL), 0);
    struct live_clock clock = live_clock_start(rate, START);
    const struct unit_text mode = live_clock_mode(&clock);

    ck_assert_str_eq(mode.text, modes[_i].mode);
    ck_assert_int_eq(live_clock_read(&clock, START), modes[_i].at_start);
    ck_assert_int_eq(live_clock_read(&clock, START - HOUR), modes[_i].at_start);
    ck_assert_int_eq(live_clock_read(&clock, START + MINUTE), modes[_i].after_minute);
    ck_assert_int_eq(live_clock_wait(&clock, START + HOUR, START), modes[_i].wait_for_hour);
    ck_assert_int_eq(live_clock_wait(&clock, NEVER, START), NEVER);
    live_clock_resume(&clock, START + MINUTE);
    ck_assert_int_eq(live_clock_read(&clock, START + MINUTE), modes[_i].after_being_down);
}
END_TEST

START_TEST(becoming_real_never_goes_back)
{
    struct live_clock behind = live_clock_start(CLOCK_MANUAL, START);
    struct live_clock ahead = behind;

    live_clock_set(&ahead, START + DAY, START);
    live_clock_set_rate(&behind, CLOCK_REAL, START + HOUR);
    live_clock_set_rate(&ahead, CLOCK_REAL, START + HOUR);
    ck_assert_int_eq(live_clock_read(&behind, START + HOUR), START + HOUR);
    ck_assert_int_eq(live_clock_read(&ahead, START + HOUR), START + DAY);
}
END_TEST

START_TEST(stops_at_the_largest_time)
{
    const struct live_clock clock = live_clock_start(1000000000 * FACTOR_ONE, START);

    ck_assert_int_eq(live_clock_read(&clock, START + 100 * DAY), TIME_MAX);
}
END_TEST

SUITE("live_clock")
{
    tcase_add_loop_test(tc, runs_at_its_rate, 0, COUNT(modes));
    tcase_add_test(tc, becoming_real_never_goes_back);
    tcase_add_test(tc, stops_at_the_largest_time);
}
