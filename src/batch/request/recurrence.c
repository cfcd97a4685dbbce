#include "batch/request/recurrence.h"

#include "base/words.h"

#include <string.h>

enum frequency { FREQUENCY_NONE, HOURLY, DAILY, WEEKLY };

#define EVERY_HOUR 0xffffffU
/* Keeps the search short, for no rule is then without an occurrence for years on end. */
#define INTERVAL_MAX 1000

struct recurrence_rule {
    enum frequency frequency;
    int64_t interval, count, until;
    uint32_t days;  /* bit 0 is Monday */
    uint32_t hours; /* likewise, by hour of the day */
};

static bool read_set(const char *text, bool of_days, uint32_t *set)
{
    static const char *const days[] = { "MO", "TU", "WE", "TH", "FR", "SA", "SU", NULL };
    g_auto(GStrv) items = g_strsplit(text, ",", -1);

    for (char **item = items; *item; item++) {
        int64_t bit = word_index(days, g_strstrip(*item));

        if (of_days ? bit < 0 : parse_integer(*item, 0, 23, &bit, NULL) < 0)
            return false;
        *set |= 1U << bit;
    }
    return *set != 0;
}

/* A date alone counts to its end. */
static bool read_until(const char *text, GTimeZone *zone, int64_t *until)
{
    g_autofree char *whole = g_strconcat(text, strchr(text, 'T') ? "" : "T235959", NULL);
    g_autoptr(GDateTime) date = g_date_time_new_from_iso8601(whole, zone);

    if (date)
        *until = g_date_time_to_unix(date) * SECOND;
    return date != NULL;
}

static bool read_part(struct recurrence_rule *rule, const char *name, const char *value,
                      GTimeZone *zone)
{
    static const char *const frequencies[] = { "", "HOURLY", "DAILY", "WEEKLY", NULL };

    if (strcmp(name, "FREQ") == 0) {
        rule->frequency = (enum frequency)MAX(word_index(frequencies, value), 0);
        return rule->frequency != FREQUENCY_NONE;
    }
    if (strcmp(name, "COUNT") == 0)
        return parse_integer(value, 1, INT32_MAX, &rule->count, NULL) == 0;
    if (strcmp(name, "INTERVAL") == 0)
        return parse_integer(value, 1, INTERVAL_MAX, &rule->interval, NULL) == 0;
    if (strcmp(name, "UNTIL") == 0)
        return read_until(value, zone, &rule->until);
    if (strcmp(name, "BYDAY") == 0)
        return read_set(value, true, &rule->days);
    return strcmp(name, "BYHOUR") == 0 && read_set(value, false, &rule->hours);
}

static int read_rule(struct recurrence_rule *rule, const char *text, GTimeZone *zone,
                     struct error *err)
{
    g_autofree char *capitals = g_ascii_strup(text, -1);
    g_auto(GStrv) parts = g_strsplit(capitals, ";", -1);

    *rule = (struct recurrence_rule){ .interval = 1, .count = NEVER, .until = NEVER };
    for (char **part = parts; *part; part++) {
        g_auto(GStrv) pair = g_strsplit(g_strstrip(*part), "=", 2);

        if (**part &&
            (!pair[1] || !read_part(rule, g_strstrip(pair[0]), g_strstrip(pair[1]), zone)))
            return error_set(err, ERR_INVALID,
                             "the rule cannot have \"%s\"; it takes FREQ=HOURLY, DAILY or WEEKLY, "
                             "COUNT, UNTIL, INTERVAL, BYDAY and BYHOUR",
                             *part);
    }
    if (rule->frequency == FREQUENCY_NONE || (rule->count == NEVER && rule->until == NEVER))
        return error_set(err, ERR_INVALID, "the rule needs FREQ, and COUNT or UNTIL");
    return 0;
}

struct expansion {
    struct recurrence_rule rule;
    GTimeZone *zone;
    GDateTime *origin;
    struct time_span first;
    span_list *spans;
};

static bool is_complete(const struct expansion *expansion)
{
    return expansion->spans->count >= MIN(expansion->rule.count, OCCURRENCES_MAX + 1);
}

/* An hour that the clocks skip becomes the next one, which then counts once. */
static void add_day(const struct expansion *expansion, const GDate *date)
{
    const struct recurrence_rule *rule = &expansion->rule;
    span_list *spans = expansion->spans;

    for (int32_t hour = 0; hour < 24 && !is_complete(expansion); hour++) {
        if (!(rule->hours >> hour & 1))
            continue;

        g_autoptr(GDateTime) time =
            g_date_time_new(expansion->zone, g_date_get_year(date), (gint)g_date_get_month(date),
                            g_date_get_day(date), hour, g_date_time_get_minute(expansion->origin),
                            g_date_time_get_second(expansion->origin));
        const int64_t start = g_date_time_to_unix(time) * SECOND;
        const int64_t since = start - expansion->first.start;

        if (since >= 0 && start <= rule->until &&
            (rule->frequency != HOURLY || since / HOUR % rule->interval == 0) &&
            (spans->count == 0 || start > spans->items[spans->count - 1].start))
            LIST_APPEND(*spans, ((struct time_span){ start, expansion->first.end + since }));
    }
}

/* No reservation reaches further ahead than this many days. */
#define HORIZON (20 * 366)

static void add_days(struct expansion *expansion)
{
    struct recurrence_rule *rule = &expansion->rule;
    const int32_t weekday = g_date_time_get_day_of_week(expansion->origin) - 1;
    GDate date;

    if (!rule->days)
        rule->days = rule->frequency == WEEKLY ? 1U << weekday : EVERY_DAY;
    if (!rule->hours)
        rule->hours =
            rule->frequency == HOURLY ? EVERY_HOUR : 1U << g_date_time_get_hour(expansion->origin);
    g_date_clear(&date, 1);
    g_date_set_dmy(&date, (GDateDay)g_date_time_get_day_of_month(expansion->origin),
                   (GDateMonth)g_date_time_get_month(expansion->origin),
                   (GDateYear)g_date_time_get_year(expansion->origin));
    for (int64_t day = 0; day <= HORIZON && !is_complete(expansion) &&
                          expansion->first.start + (day - 2) * DAY < rule->until;
         day++, g_date_add_days(&date, 1)) {
        const int64_t period = rule->frequency == WEEKLY ? (weekday + day) / 7 : day;

        if ((rule->days >> (weekday + day) % 7 & 1) &&
            (rule->frequency == HOURLY || period % rule->interval == 0))
            add_day(expansion, &date);
    }
}

static int check_spans(const struct expansion *expansion, struct error *err)
{
    const struct recurrence_rule *rule = &expansion->rule;
    const span_list *spans = expansion->spans;

    if (spans->count > OCCURRENCES_MAX ||
        (!is_complete(expansion) && rule->until - expansion->first.start > HORIZON * DAY))
        return error_set(err, ERR_LIMIT, "a reservation recurs at most %d times, within 20 years",
                         OCCURRENCES_MAX);
    if (spans->count == 0)
        return error_set(err, ERR_INVALID, "the rule ends before its first occurrence");
    for (int32_t i = 1; i < spans->count; i++)
        if (spans->items[i].start < spans->items[i - 1].end)
            return error_set(err, ERR_INVALID, "its occurrences would overlap");
    return 0;
}

int recurrence_expand(const char *rule, const char *zone, struct time_span first, span_list *spans,
                      struct error *err)
{
    /* GLib would take a path for a zone too, and open it. */
    const bool is_name = g_ascii_isalpha(*zone) && !strchr(zone, '.');
    g_autoptr(GTimeZone) local = is_name ? g_time_zone_new_identifier(zone) : NULL;

    if (!local)
        return error_set(err, ERR_INVALID, "PBS_TZID: there is no time zone \"%s\"", zone);

    g_autoptr(GDateTime) utc = g_date_time_new_from_unix_utc(first.start / SECOND);
    g_autoptr(GDateTime) origin = g_date_time_to_timezone(utc, local);
    struct expansion expansion = {
        .zone = local, .origin = origin, .first = first, .spans = spans
    };

    if (read_rule(&expansion.rule, rule, local, err) < 0)
        return -1;
    add_days(&expansion);
    return check_spans(&expansion, err);
}
