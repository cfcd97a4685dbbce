#include "lib/base/units.h"
#include "tests/unit/runner.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define GIB (INT64_C(1) << 30)

typedef int parser(const char *, int64_t *, struct error *);

static const struct {
    parser *parse;
    const char *text;
    int64_t want;
} good[] = {
    { parse_time, "90", 90 * SECOND },
    { parse_time, "0.005", 5000 },
    { parse_time, "0.30000000000000004", 300000 },
    { parse_time, "2:30", 150 * SECOND },
    { parse_time, "076:00:0", 76 * HOUR },
    { parse_time, "2:01:00:00", 49 * HOUR },
    { parse_time, "100:99:99", 101 * HOUR + 40 * MINUTE + 39 * SECOND },
    { parse_time, "1.5H", 90 * MINUTE },
    { parse_time, "15 min", 15 * MINUTE },
    { parse_time, "7d", 7 * DAY },
    { parse_size, "30", 30 },
    { parse_size, "1K", 1024 },
    { parse_size, "1KiB", 1024 },
    { parse_size, "1.5 GB", 3 * GIB / 2 },
    { parse_size, "4mw", 32 << 20 },
    { parse_rate, "2gb/s", 2 * GIB },
    { parse_rate, "2GB/s", 2 * GIB },
    { parse_rate, "2GBps", 2 * GIB },
    { parse_rate, "10gbit/s", 1250000000 },
    { parse_rate, "622Mbps", 77750000 },
    { parse_factor, "1.25", 1250000 },
};

START_TEST(reads_what_users_write)
{
    struct error err = { 0 };
    int64_t got = -1;

    ck_assert_msg(good[_i].parse(good[_i].text, &got, &err) == 0, "%s", err.message);
    ck_assert_int_eq(got, good[_i].want);
}
END_TEST

static const struct {
    parser *parse;
    const char *text, *says;
} bad[] = {
    { parse_time, "", "not a time" },
    { parse_time, "-1", "not a time" },
    { parse_time, "1:2:3:4:5", "not a time" },
    { parse_time, "1:30m", "not a time" },
    { parse_time, "99999999999999999999999d", "limit" },
    { parse_size, "GB", "not a size" },
    { parse_size, "1,5gb", "not a size" },
    { parse_size, "9eb", "limit" },
    { parse_rate, "10Gb/s", "10Gbit/s or 10GB/s" },
    { parse_rate, "10gb", "not a rate" },
    { parse_rate, "fast", "not a rate" },
    { parse_rate, "0mb/s", "above 0" },
    { parse_factor, "0", "not a number" },
};

START_TEST(names_the_cause)
{
    struct error err = { 0 };
    int64_t got;

    ck_assert_int_eq(bad[_i].parse(bad[_i].text, &got, &err), -1);
    ck_assert_msg(strstr(err.message, bad[_i].says), "%s", err.message);
}
END_TEST

static void check_whole(uint64_t value)
{
    struct unit_text got;
    struct unit_text wanted;

    *print_whole(got.text, value) = '\0';
    snprintf(wanted.text, sizeof wanted.text, "%" PRIu64, value);
    if (strcmp(got.text, wanted.text) != 0)
        ck_abort_msg("%s came out as %s", wanted.text, got.text);
}

START_TEST(writes_numbers_as_printf_does)
{
    for (uint64_t value = 0; value < 10000; value++)
        check_whole(value * 10001);
    for (uint64_t power = 1; power <= UINT64_MAX / 10; power *= 10)
        for (uint64_t value = 10 * power - 2; value < 10 * power + 2; value++)
            check_whole(value);
    check_whole(UINT64_MAX);
    ck_assert_str_eq(format_seconds(1).text, "0.000001");
    ck_assert_str_eq(format_seconds(INT64_MIN).text, "-9223372036854.775808");
}
END_TEST

START_TEST(writes_values)
{
    ck_assert_str_eq(format_seconds(0).text, "0");
    ck_assert_str_eq(format_seconds(100 * SECOND + 5000).text, "100.005");
    ck_assert_str_eq(format_seconds(-SECOND / 2).text, "-0.5");
    ck_assert_str_eq(format_size(20 * GIB).text, "20gb");
    ck_assert_str_eq(format_size(1025).text, "1025b");
    ck_assert_str_eq(format_rate(1250000000).text, "10gbit/s");
    ck_assert_str_eq(format_rate(1000 << 20).text, "1000mb/s");
    ck_assert_str_eq(format_clock(101 * HOUR + 61 * SECOND).text, "101:01:01");
    ck_assert_str_eq(describe_time(2 * HOUR + 5 * MINUTE).text, "2h 05m");
    ck_assert_str_eq(describe_size(3 * GIB / 2).text, "1.5 GiB");
}
END_TEST

START_TEST(scales_past_64_bits)
{
    ck_assert_int_eq(scale_up(BYTES_MAX, SECOND, 3 * SECOND), BYTES_MAX / 3 + 1);
    ck_assert_int_eq(scale_down(BYTES_MAX, SECOND, 3 * SECOND), BYTES_MAX / 3);
    ck_assert_int_eq(scale_up(BYTES_MAX, SECOND, 1), INT64_MAX);
}
END_TEST

SUITE("units")
{
    tcase_add_loop_test(tc, reads_what_users_write, 0, COUNT(good));
    tcase_add_loop_test(tc, names_the_cause, 0, COUNT(bad));
    tcase_add_test(tc, writes_numbers_as_printf_does);
    tcase_add_test(tc, writes_values);
    tcase_add_test(tc, scales_past_64_bits);
}
