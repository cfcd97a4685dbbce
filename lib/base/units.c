#include "lib/base/units.h"

#include <ctype.h>
#include <endian.h>
#include <errno.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

__extension__ typedef unsigned __int128 wide_t;

static const char prefixes[] = "kmgtpe";

static int64_t saturate(wide_t value)
{
    return value > INT64_MAX ? INT64_MAX : (int64_t)value;
}

int64_t scale_wide(int64_t a, int64_t b, int64_t added, int64_t c)
{
    return saturate(((wide_t)a * (wide_t)b + (wide_t)added) / (wide_t)c);
}

/* whole + fraction / scale. A whole part too large to hold is INT64_MAX. */
struct decimal {
    int64_t whole, fraction, scale;
};

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* Returns what follows the number, or NULL when there is none. */
static const char *read_decimal(const char *text, struct decimal *number)
{
    const char *p = text;

    *number = (struct decimal){ .scale = 1 };
    for (; is_digit(*p); p++)
        number->whole = saturate((wide_t)number->whole * 10 + (wide_t)(*p - '0'));
    if (*p != '.' || (p == text && !is_digit(p[1])))
        return p == text ? NULL : p;
    for (p++; is_digit(*p); p++) {
        if (number->scale < INT64_MAX / 100) {
            number->fraction = number->fraction * 10 + (*p - '0');
            number->scale *= 10;
        }
    }
    return p;
}

static int64_t add(int64_t a, int64_t b)
{
    return saturate((wide_t)a + (wide_t)b);
}

static int64_t times_rounded_up(const struct decimal *number, int64_t unit)
{
    return add(scale_up(number->whole, unit, 1), scale_up(number->fraction, unit, number->scale));
}

/* To the nearest, so that the 0.30000000000000004 of other programs is 0.3. */
static int64_t times_rounded(const struct decimal *number, int64_t unit)
{
    return add(scale_up(number->whole, unit, 1),
               (scale_down(number->fraction, 2 * unit, number->scale) + 1) / 2);
}

static const char *skip_spaces(const char *text)
{
    return text + strspn(text, " ");
}

static int64_t time_unit(const char *suffix)
{
    static const struct {
        const char *name;
        int64_t unit;
    } units[] = { { "", SECOND },          { "s", SECOND },      { "sec", SECOND },
                  { "secs", SECOND },      { "second", SECOND }, { "seconds", SECOND },
                  { "ms", SECOND / 1000 }, { "m", MINUTE },      { "min", MINUTE },
                  { "mins", MINUTE },      { "minute", MINUTE }, { "minutes", MINUTE },
                  { "h", HOUR },           { "hr", HOUR },       { "hrs", HOUR },
                  { "hour", HOUR },        { "hours", HOUR },    { "d", DAY },
                  { "day", DAY },          { "days", DAY } };

    for (size_t i = 0; i < sizeof units / sizeof units[0]; i++)
        if (strcasecmp(suffix, units[i].name) == 0)
            return units[i].unit;
    return 0;
}

/* Returns -1 for text that is no time. */
static int64_t read_time(const char *text)
{
    static const int64_t field_units[] = { SECOND, MINUTE, HOUR, DAY };
    struct decimal fields[4];
    size_t count = 0;
    const char *p = read_decimal(text, &fields[count++]);

    while (p && *p == ':' && count < 4 && fields[count - 1].scale == 1)
        p = read_decimal(p + 1, &fields[count++]);
    if (!p || (count > 1 && *p))
        return -1;
    if (*p) {
        const int64_t unit = time_unit(skip_spaces(p));

        return unit ? times_rounded(&fields[0], unit) : -1;
    }

    int64_t total = 0;

    for (size_t i = 0; i < count; i++)
        total = add(total, times_rounded(&fields[i], field_units[count - 1 - i]));
    return total;
}

int parse_time(const char *text, int64_t *time, struct error *err)
{
    const int64_t value = read_time(text);

    if (value < 0)
        return error_set(err, ERR_INVALID,
                         "\"%s\" is not a time: write seconds, [[D:]H:]M:S, or 90s, 15m, 2h, 7d",
                         text);
    if (value > TIME_MAX)
        return error_set(err, ERR_LIMIT, "the time \"%s\" is over the limit of 1000 years", text);
    *time = value;
    return 0;
}

/* Reads an optional k to e at *text and returns its power of base. */
static int64_t read_prefix(const char **text, int64_t base)
{
    const char *found = **text ? strchr(prefixes, tolower((unsigned char)**text)) : NULL;
    int64_t unit = 1;

    if (!found)
        return unit;
    for (const char *p = prefixes; p <= found; p++)
        unit *= base;
    ++*text;
    return unit;
}

/* Reads a size's unit, which may be empty, and returns what follows. */
static const char *read_size_unit(const char *text, int64_t *unit)
{
    *unit = read_prefix(&text, 1024);
    if (*unit > 1 && strncasecmp(text, "ib", 2) == 0)
        return text + 2;
    if (*text == 'w' || *text == 'W') {
        *unit = scale_up(*unit, 8, 1);
        return text + 1;
    }
    return *text == 'b' || *text == 'B' ? text + 1 : text;
}

int parse_size(const char *text, int64_t *bytes, struct error *err)
{
    struct decimal number;
    int64_t unit = 1;
    const char *p = read_decimal(text, &number);

    if (!p || *read_size_unit(skip_spaces(p), &unit))
        return error_set(err, ERR_INVALID,
                         "\"%s\" is not a size: write a number and a unit, as in 512mb or 20gb",
                         text);

    const int64_t value = times_rounded_up(&number, unit);

    if (value > BYTES_MAX)
        return error_set(err, ERR_LIMIT, "the size \"%s\" is over the limit of 1eb", text);
    *bytes = value;
    return 0;
}

/* Returns -1 for a unit that is no rate's. */
static int64_t read_rate(const struct decimal *number, const char *suffix)
{
    const char *rest = suffix;
    int64_t unit = read_prefix(&rest, 1000);

    if (strcmp(rest, "Bps") != 0 &&
        (strcasecmp(rest, "bps") == 0 || strcasecmp(rest, "bit/s") == 0 ||
         strcasecmp(rest, "bits/s") == 0))
        return scale_up(times_rounded_up(number, unit), 1, 8);
    rest = read_size_unit(suffix, &unit);
    if (strcasecmp(rest, "/s") == 0 ||
        (strcmp(rest, "ps") == 0 && rest > suffix && rest[-1] == 'B'))
        return times_rounded_up(number, unit);
    return -1;
}

int parse_rate(const char *text, int64_t *rate, struct error *err)
{
    struct decimal number;
    const char *end = read_decimal(text, &number);
    const char *suffix = end ? skip_spaces(end) : "";
    const int64_t value = read_rate(&number, suffix);

    if (value < 0)
        return error_set(err, ERR_INVALID,
                         "\"%s\" is not a rate: write bytes as in 100mb/s, or bits as in 10gbit/s",
                         text);
    if (isupper((unsigned char)suffix[0]) && strcmp(suffix + 1, "b/s") == 0) {
        const int digits = (int)(end - text);

        return error_set(err, ERR_INVALID,
                         "\"%s\" could be bits or bytes: write %.*s%cbit/s or %.*s%cB/s", text,
                         digits, text, suffix[0], digits, text, suffix[0]);
    }
    if (value == 0)
        return error_set(err, ERR_INVALID, "the rate \"%s\" must be above 0", text);
    if (value > BYTES_MAX / 1024)
        return error_set(err, ERR_LIMIT, "the rate \"%s\" is over the limit of 1pb/s", text);
    *rate = value;
    return 0;
}

int parse_factor(const char *text, int64_t *factor, struct error *err)
{
    struct decimal number;
    const char *end = read_decimal(text, &number);
    const int64_t value = times_rounded(&number, FACTOR_ONE);

    if (!end || *end || value == 0 || value > FACTOR_ONE * FACTOR_ONE)
        return error_set(err, ERR_INVALID, "\"%s\" is not a number from 0.000001 to 1000000", text);
    *factor = value;
    return 0;
}

int parse_flag(const char *text, int64_t *flag, struct error *err)
{
    static const char *const words[] = { "no", "yes", "n", "y", "false", "true",
                                         "f",  "t",   "0", "1", "0.0",   "1.0" };

    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        if (strcasecmp(text, words[i]) == 0) {
            *flag = (int64_t)(i % 2);
            return 0;
        }
    }
    return error_set(err, ERR_INVALID, "\"%s\" is neither yes nor no", text);
}

int parse_integer(const char *text, int64_t min, int64_t max, int64_t *value, struct error *err)
{
    char *end;

    errno = 0;
    const long long number = strtoll(text, &end, 10);

    if (end == text || *end || errno || number < min || number > max)
        return error_set(err, ERR_INVALID,
                         "\"%s\" is not a whole number from %" PRId64 " to %" PRId64, text, min,
                         max);
    *value = number;
    return 0;
}

/* The eight digits of a number below 10^8, one in each byte, with the first in the lowest. All the
 * lanes of the word are halved at once: to four digits, to two, and to one. */
static inline uint64_t spread_digits(uint32_t value)
{
    const uint64_t fours = value / 10000 | (uint64_t)(value % 10000) << 32;
    const uint64_t hundreds = fours * 10486 >> 20 & UINT64_C(0x0000007f0000007f);
    const uint64_t twos = hundreds | (fours - hundreds * 100) << 16;
    const uint64_t tens = twos * 103 >> 10 & UINT64_C(0x000f000f000f000f);

    return tens | (twos - tens * 10) << 8;
}

/* Writes eight bytes, whatever is skipped. */
static char *print_digits(char *at, uint64_t digits, int32_t skipped)
{
    const uint64_t text = htole64((digits | UINT64_C(0x3030303030303030)) >> 8 * skipped);

    memcpy(at, &text, sizeof text);
    return at + 8 - skipped;
}

static inline char *print_short(char *at, uint32_t value)
{
    const uint64_t digits = spread_digits(value);

    return print_digits(at, digits, __builtin_ctzll(digits | UINT64_C(1) << 56) / 8);
}

/* By hand, and with no branch on a number's length, for a replay writes millions of these. */
char *print_whole(char *at, uint64_t value)
{
    const uint64_t group = 100000000;

    if (value < group)
        return print_short(at, (uint32_t)value);
    return print_digits(print_whole(at, value / group), spread_digits((uint32_t)(value % group)),
                        0);
}

char *print_integer(char *at, int64_t value)
{
    if (value < 0)
        *at++ = '-';
    return print_whole(at, value < 0 ? -(uint64_t)value : (uint64_t)value);
}

char *print_seconds(char *at, int64_t time)
{
    const uint64_t size = time < 0 ? -(uint64_t)time : (uint64_t)time;

    if (time < 0)
        *at++ = '-';
    at = print_whole(at, size / SECOND);
    if (size % SECOND == 0)
        return at;

    const uint64_t millionths = spread_digits((uint32_t)(size % SECOND));

    *at++ = '.';
    return print_digits(at, millionths, 2) - __builtin_clzll(millionths) / 8;
}

struct unit_text format_seconds(int64_t time)
{
    struct unit_text out;

    *print_seconds(out.text, time) = '\0';
    return out;
}

static struct unit_text with_prefix(int64_t value, int64_t base, const char *unit)
{
    struct unit_text out;
    char prefix[2] = "";

    for (const char *p = prefixes; *p && value && value % base == 0; p++) {
        value /= base;
        prefix[0] = *p;
    }
    stpcpy(stpcpy(print_integer(out.text, value), prefix), unit);
    return out;
}

struct unit_text format_size(int64_t bytes)
{
    return with_prefix(bytes, 1024, "b");
}

struct unit_text format_rate(int64_t rate)
{
    if (rate % (INT64_C(1) << 20) != 0 && rate % 125 == 0)
        return with_prefix(rate * 8, 1000, "bit/s");
    return with_prefix(rate, 1024, "b/s");
}

static char *print_clock_part(char *at, int64_t part, char separator)
{
    if (part >= 0 && part < 10)
        *at++ = '0';
    at = print_integer(at, part);
    *at = separator;
    return at + 1;
}

struct unit_text format_clock(int64_t time)
{
    struct unit_text out;
    char *at = print_clock_part(out.text, time / HOUR, ':');

    at = print_clock_part(at, time / MINUTE % 60, ':');
    print_clock_part(at, time / SECOND % 60, '\0');
    return out;
}

struct unit_text describe_time(int64_t time)
{
    struct unit_text out;
    const int64_t seconds = time / SECOND + (time % SECOND >= SECOND / 2);

    if (seconds >= 86400)
        snprintf(out.text, sizeof out.text, "%" PRId64 "d %02dh", seconds / 86400,
                 (int)(seconds / 3600 % 24));
    else if (seconds >= 3600)
        snprintf(out.text, sizeof out.text, "%dh %02dm", (int)(seconds / 3600),
                 (int)(seconds / 60 % 60));
    else if (seconds >= 60)
        snprintf(out.text, sizeof out.text, "%dm %02ds", (int)(seconds / 60), (int)(seconds % 60));
    else if (time > 0 && time < SECOND)
        snprintf(out.text, sizeof out.text, "%dms", (int)scale_up(time, 1, 1000));
    else
        snprintf(out.text, sizeof out.text, "%ds", (int)seconds);
    return out;
}

struct unit_text describe_size(int64_t bytes)
{
    struct unit_text out;
    int64_t unit = 1024;
    const char *prefix = "KMGTPE";

    if (bytes < unit) {
        snprintf(out.text, sizeof out.text, "%" PRId64 " B", bytes);
        return out;
    }
    for (; bytes / unit >= 1024; prefix++)
        unit *= 1024;

    const int64_t tenths = (scale_down(bytes, 20, unit) + 1) / 2;

    snprintf(out.text, sizeof out.text, "%d.%d %ciB", (int)(tenths / 10), (int)(tenths % 10),
             *prefix);
    return out;
}
