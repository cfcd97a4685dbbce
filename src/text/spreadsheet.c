#include "text/spreadsheet.h"

#include "lib/base/typography.h"
#include "text/calendar.h"

#include <glib.h>
#include <math.h>
#include <string.h>
#include <time.h>

#define DIGITS "0123456789"

/* ---- Numbers ---- */

struct numeral {
    char grouping, decimal; /* the marks that it has, or NUL */
    bool doubtful;          /* as in 1,500: the grouping mark may be the decimal one */
    const char *rest;
};

static bool is_point_or_comma(char c)
{
    return c == '.' || c == ',';
}

static bool read_numeral(const char *text, struct numeral *numeral)
{
    const size_t lead = strspn(text, DIGITS);
    const char mark = text[lead];
    const char *p = text + lead;
    int32_t groups = 0;

    if (lead == 0)
        return false;
    if (lead <= 3 && *text != '0' && mark && strchr(".,' ", mark))
        for (; *p == mark && strspn(p + 1, DIGITS) == 3 && g_ascii_tolower(p[4]) != 'e'; p += 4)
            groups++;
    *numeral = (struct numeral){ .grouping = (char)(groups ? mark : '\0') };
    if (is_point_or_comma(*p) && *p != numeral->grouping && g_ascii_isdigit(p[1])) {
        numeral->decimal = *p;
        p += 1 + strspn(p + 1, DIGITS);
    }
    numeral->doubtful = groups == 1 && !numeral->decimal && is_point_or_comma(mark);
    numeral->rest = p;
    return !is_point_or_comma(*p) && *p != ':';
}

static int settle_doubt(const struct notation *notation, struct numeral *numeral, const char *cell,
                        struct error *err)
{
    const bool point = numeral->grouping == '.';
    const bool decimal = point ? notation->decimal_point : notation->decimal_comma;
    const bool grouping = point ? notation->decimal_comma : notation->decimal_point;

    if (grouping && !decimal)
        return 0;
    if (grouping || (!decimal && (!point || notation->semicolons)))
        return error_set(err, ERR_INVALID,
                         "the %s in \"%s\" could mark thousands or decimals; leave it out, or "
                         "write more or fewer than three decimals",
                         point ? "point" : "comma", cell);
    numeral->decimal = numeral->grouping;
    numeral->grouping = '\0';
    return 0;
}

static void expand_exponent(GString *text)
{
    char *end;
    const double value = g_ascii_strtod(text->str, &end);
    char digits[G_ASCII_DTOSTR_BUF_SIZE];

    if (!*end && fabs(value) < (double)INT64_MAX)
        g_string_assign(text, g_ascii_formatd(digits, sizeof digits,
                                              value == floor(value) ? "%.0f" : "%.6f", value));
}

/* What follows the days in 1-02:00:00, "1 day, 2:00:00" or "1 days 02:00:00", or NULL. */
static const char *clock_after_days(const char *rest)
{
    static const char *const joints[] = { "-", " days, ", " day, ", " days ", " day " };

    for (size_t i = 0; i < G_N_ELEMENTS(joints); i++)
        if (g_str_has_prefix(rest, joints[i]) && strchr(rest, ':') != strrchr(rest, ':'))
            return rest + strlen(joints[i]);
    return NULL;
}

/* Full-width digits, no-break spaces and the minus sign become their plain forms. */
static char *to_ascii(const char *cell)
{
    g_autofree char *text = g_utf8_normalize(cell, -1, G_NORMALIZE_NFKC);
    GString *ascii = g_string_new(NULL);

    for (const char *p = text ? text : cell; *p;) {
        const struct lookalike *found = lookalike_at(p);

        g_string_append_c(ascii, found ? found->plain : *p);
        p += found ? strlen(found->bytes) : 1;
    }
    return g_strstrip(g_string_free(ascii, FALSE));
}

static char *write_plainly(const char *text, const struct numeral *numeral)
{
    const char *clock = clock_after_days(numeral->rest);
    GString *plain = g_string_new(NULL);

    for (const char *p = text; p < numeral->rest; p++)
        if (*p != numeral->grouping)
            g_string_append_c(plain, *p == numeral->decimal ? '.' : *p);
    if (clock)
        g_string_append_c(plain, ':');
    g_string_append(plain, clock ? clock : numeral->rest);
    if (g_ascii_tolower(*numeral->rest) == 'e')
        expand_exponent(plain);
    return g_string_free(plain, FALSE);
}

int notation_number(const struct notation *notation, const char *cell, char **plain,
                    struct error *err)
{
    g_autofree char *ascii = g_str_is_ascii(cell) ? NULL : to_ascii(cell);
    const char *text = ascii ? ascii : cell;
    struct numeral numeral;

    if (!read_numeral(text + (*text == '-'), &numeral))
        return 0;
    if (numeral.doubtful && settle_doubt(notation, &numeral, cell, err) < 0)
        return -1;
    if (ascii || numeral.grouping || numeral.decimal == ',' || strpbrk(numeral.rest, "eE:"))
        *plain = write_plainly(text, &numeral);
    return 0;
}

/* ---- Dates ---- */

static const char *const plain_days[] = {
    "%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d %b %Y", "%d-%b-%Y", "%b %d, %Y", "%b %d %Y", NULL,
};
static const char *const days_first[] = { "%d/%m/%Y", "%d-%m-%Y", NULL };
static const char *const months_first[] = { "%m/%d/%Y", "%m-%d-%Y", NULL };

static bool read_clock(const char *text, struct tm *fields)
{
    static const char *const clocks[] = { "", "%H:%M:%S", "%H:%M", "%I:%M:%S %p", "%I:%M %p" };

    for (size_t i = 0; i < G_N_ELEMENTS(clocks); i++) {
        const char *end = strptime(text, clocks[i], fields);

        if (end && (!*end || strcmp(end, " UTC") == 0))
            return true;
    }
    return false;
}

static bool to_time(const struct tm *fields, int64_t *time)
{
    return calendar_local(&(struct civil_time){ fields->tm_year + 1900, fields->tm_mon + 1,
                                                fields->tm_mday, fields->tm_hour, fields->tm_min,
                                                fields->tm_sec },
                          time);
}

static bool read_date(const char *cell, const char *const *days, int64_t *time)
{
    for (; *days; days++) {
        struct tm fields = { 0 };
        const char *rest = strptime(cell, *days, &fields);

        if (rest && read_clock(rest + strspn(rest, "T, "), &fields))
            return to_time(&fields, time);
    }
    return false;
}

static bool read_plain_date(const char *cell, int64_t *time)
{
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autoptr(GDateTime) iso = g_date_time_new_from_iso8601(cell, utc);
    struct tm fields = { 0 };

    if (iso) {
        *time = g_date_time_to_unix(iso) * SECOND + g_date_time_get_microsecond(iso);
        return *time >= 0;
    }

    const char *end = strptime(cell, "%a %b %d %H:%M:%S %Y", &fields); /* as qstat -f has it */

    return end && !*end ? to_time(&fields, time) : read_date(cell, plain_days, time);
}

/* Three numbers with the same mark between them, or a word before a number. */
static bool looks_like_date(const char *cell)
{
    const char *mark = cell + strspn(cell, DIGITS);

    if (!*mark)
        return false;
    if (mark > cell && strchr("-/", *mark))
        return strchr(mark + 1, *mark) != NULL;
    if (*mark == '.')
        return strspn(mark + 1, DIGITS) <= 2 && mark[1 + strspn(mark + 1, DIGITS)] == '.';
    if (!*mark)
        return false;
    return strptime(mark + (*mark == ' '), "%b", &(struct tm){ 0 }) ||
           strptime(cell, "%a ", &(struct tm){ 0 });
}

int notation_date(const struct notation *notation, const char *cell, int64_t *time,
                  struct error *err)
{
    int64_t by_day;
    int64_t by_month;

    if (!looks_like_date(cell))
        return 0;
    if (read_plain_date(cell, time))
        return 1;

    const bool day = read_date(cell, days_first, &by_day);
    const bool month = read_date(cell, months_first, &by_month);

    if (!day && !month)
        return error_set(err, ERR_INVALID,
                         "\"%s\" is not a date: write one since 1970 as 2016-06-01 08:30:00", cell);
    if (day && month && by_day != by_month && notation->day_first == notation->month_first)
        return error_set(err, ERR_INVALID,
                         "\"%s\" could have the day or the month first; write a date as "
                         "2016-06-01 08:30:00",
                         cell);
    *time = day && (!month || notation->day_first) ? by_day : by_month;
    return 1;
}

/* ---- What a cell shows of its table ---- */

void notation_observe(struct notation *notation, const char *cell)
{
    struct numeral numeral;
    int64_t time;

    if (looks_like_date(cell)) {
        const bool day = read_date(cell, days_first, &time);
        const bool month = read_date(cell, months_first, &time);

        notation->day_first |= day && !month;
        notation->month_first |= month && !day;
    } else if (read_numeral(cell, &numeral) && !numeral.doubtful) {
        notation->decimal_point |= numeral.decimal == '.' || numeral.grouping == ',';
        notation->decimal_comma |= numeral.decimal == ',' || numeral.grouping == '.';
    }
}
