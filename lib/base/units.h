/* units.h - times, sizes and rates as users write them. Inside the program a time is integer
 * microseconds, a size is bytes and a rate is bytes per second. No function here uses the locale.
 */
#ifndef PBSGRID_BASE_UNITS_H
#define PBSGRID_BASE_UNITS_H

#include "lib/base/error.h"

#include <stdint.h>

#define SECOND INT64_C(1000000)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)
#define NEVER INT64_MAX
#define UNLIMITED INT64_MAX

/* The largest values accepted. They leave room for sums without overflow. */
#define TIME_MAX (INT64_C(365000) * DAY)
#define BYTES_MAX (INT64_C(1) << 60)

/* A factor, such as a node's speed, is kept in millionths. */
#define FACTOR_ONE INT64_C(1000000)

/* Each parser takes the whole text and returns 0, or -1 with a message that quotes it. None
 * accepts a negative value. */

/* Seconds, [[D:]H:]M:S, or 90s, 15m, 2h, 7d; the last number may have a fraction. */
int parse_time(const char *text, int64_t *time, struct error *err);
/* Any letter case; k = kb = KiB = 1024, up to e; w is a word of 8 bytes; a fraction rounds up. */
int parse_size(const char *text, int64_t *bytes, struct error *err);
/* A size with /s, or decimal bits as in 10gbit/s or 622Mbps. Gb/s is refused as ambiguous. */
int parse_rate(const char *text, int64_t *rate, struct error *err);
/* A decimal number above 0, in millionths. */
int parse_factor(const char *text, int64_t *factor, struct error *err);
/* A whole number from min to max; this one alone takes a sign. */
int parse_integer(const char *text, int64_t min, int64_t max, int64_t *value, struct error *err);
/* 1 for yes, y, true, t or 1, and 0 for their opposites, in any letter case. */
int parse_flag(const char *text, int64_t *flag, struct error *err);

/* Returned by value, so that it can be used inside a call: puts(format_size(n).text). */
struct unit_text {
    char text[32];
};

/* Exact, and read back by the parsers: "12.5" (also for a factor), "20gb", "10gbit/s". */
struct unit_text format_seconds(int64_t time);
struct unit_text format_size(int64_t bytes);
struct unit_text format_rate(int64_t rate);

/* For bulk output: these return the text's end, and add no NUL. Even for a short text they need the
 * room of the longest, which is 20 bytes for an integer and less than a unit_text for a time. */
char *print_whole(char *at, uint64_t value);
char *print_integer(char *at, int64_t value);
char *print_seconds(char *at, int64_t time);

/* HH:MM:SS, as PBS writes it: hours unbounded, the fraction dropped. */
struct unit_text format_clock(int64_t time);

/* Rounded, for people: "2h 05m", "1.5 GiB". */
struct unit_text describe_time(int64_t time);
struct unit_text describe_size(int64_t bytes);

/* (a * b + added) / c, in 128 bits. */
int64_t scale_wide(int64_t a, int64_t b, int64_t added, int64_t c);

/* a * b / c for a, b >= 0 and c > 0, without overflow; at most INT64_MAX. They are inline because c
 * is often a constant. */
static inline int64_t scale_down(int64_t a, int64_t b, int64_t c)
{
    int64_t product;

    return __builtin_mul_overflow(a, b, &product) ? scale_wide(a, b, 0, c) : product / c;
}

static inline int64_t scale_up(int64_t a, int64_t b, int64_t c)
{
    int64_t product;

    return __builtin_mul_overflow(a, b, &product) ? scale_wide(a, b, c - 1, c)
                                                  : product / c + (product % c != 0);
}

#endif
