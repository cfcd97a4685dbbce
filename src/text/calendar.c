#include "text/calendar.h"

#include "base/array.h"

#include <stdlib.h>
#include <time.h>

/* No zone changes its offset and changes it back within a step. */
#define ZONE_STEP (7 * DAY)
#define DAY_OF_1970 719468 /* counted from 1 March of the year 0 */
#define ISO_DATE "^(\\d{4})[-/](\\d\\d?)[-/](\\d\\d?)(?:[T ]+(\\d\\d?):(\\d\\d)(?::(\\d\\d))?)?$"

void calendar_add(struct calendar *calendar, int64_t local, int64_t offset)
{
    const struct calendar_point point = { local, offset };

    /* A busy log needs only the two ends of each ten minutes under one offset. */
    if (calendar->points.count >= 2) {
        struct calendar_point *last = &calendar->points.items[calendar->points.count - 1];

        if (last[-1].offset == offset && last->offset == offset && last[-1].local <= last->local &&
            last->local <= local && local - last[-1].local < 10 * MINUTE) {
            *last = point;
            return;
        }
    }
    LIST_APPEND(calendar->points, point);
}

static int64_t offset_at(GTimeZone *zone, int64_t time)
{
    const int interval = g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL, time / SECOND);

    return g_time_zone_get_offset(zone, interval) * SECOND;
}

/* The first second after low, up to high, that has another offset than low. */
static int64_t find_change(GTimeZone *zone, int64_t low, int64_t high)
{
    while (high - low > SECOND) {
        const int64_t middle = low + (high - low) / SECOND / 2 * SECOND;

        *(offset_at(zone, middle) == offset_at(zone, low) ? &low : &high) = middle;
    }
    return high;
}

void calendar_follow_zone(struct calendar *calendar, GTimeZone *zone, int64_t epoch, int64_t from,
                          int64_t until)
{
    const int64_t first = (epoch + from) / SECOND * SECOND;
    int64_t before = offset_at(zone, first);

    calendar_add(calendar, 0, epoch + before);
    for (int64_t time = first; time < epoch + until; time += ZONE_STEP) {
        const int64_t after = offset_at(zone, time + ZONE_STEP);

        if (before == after)
            continue;

        const int64_t local = find_change(zone, time, time + ZONE_STEP) + before;

        calendar_add(calendar, local - SECOND, epoch + before);
        calendar_add(calendar, local, epoch + after);
        before = after;
    }
}

static int compare_points(const void *a, const void *b)
{
    const struct calendar_point *x = a;
    const struct calendar_point *y = b;

    if (x->local != y->local)
        return x->local < y->local ? -1 : 1;
    return (x->offset > y->offset) - (x->offset < y->offset);
}

void calendar_finish(struct calendar *calendar)
{
    if (calendar->points.count > 1)
        qsort(calendar->points.items, (size_t)calendar->points.count,
              sizeof *calendar->points.items, compare_points);
}

void calendar_clear(struct calendar *calendar)
{
    LIST_FREE(calendar->points);
    *calendar = (struct calendar){ 0 };
}

static int64_t offset_near(const struct calendar *calendar, int64_t local)
{
    int32_t low = 0;
    int32_t high = calendar->points.count - 1;

    if (calendar->points.count == 0)
        return 0;
    while (high - low > 1) {
        const int32_t middle = low + (high - low) / 2;

        if (calendar->points.items[middle].local <= local)
            low = middle;
        else
            high = middle;
    }

    const struct calendar_point *before = &calendar->points.items[low];
    const struct calendar_point *after = &calendar->points.items[high];

    return local - before->local <= after->local - local ? before->offset : after->offset;
}

int64_t calendar_time(const struct calendar *calendar, int64_t local)
{
    return local - offset_near(calendar, local);
}

int64_t calendar_offset(const struct calendar *calendar, int64_t time)
{
    return offset_near(calendar, time + offset_near(calendar, time));
}

struct unit_text calendar_format(const struct calendar *calendar, int64_t time)
{
    const time_t seconds = (time + calendar_offset(calendar, time)) / SECOND;
    struct unit_text out = { "" };
    struct tm fields;

    if (gmtime_r(&seconds, &fields))
        strftime(out.text, sizeof out.text, "%Y-%m-%d %H:%M:%S", &fields);
    return out;
}

/* A year that begins in March has its leap day last. A log has a date in every record, and GDate
 * takes several times as long. */
static int64_t days_since_1970(const struct civil_time *civil)
{
    const int32_t year = civil->year - (civil->month < 3);
    const int32_t month = (civil->month + 9) % 12;

    return year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + civil->day -
           1 - DAY_OF_1970;
}

bool calendar_local(const struct civil_time *civil, int64_t *local)
{
    if (civil->year < 1970 || civil->year > 2900 || civil->month > 12 || civil->day > 31 ||
        civil->hour > 23 || civil->minute > 59 || civil->second > 60 ||
        !g_date_valid_dmy((GDateDay)civil->day, (GDateMonth)civil->month, (GDateYear)civil->year))
        return false;
    *local = days_since_1970(civil) * DAY + civil->hour * HOUR + civil->minute * MINUTE +
             civil->second * SECOND;
    return true;
}

static int32_t matched_number(const GMatchInfo *match, int32_t group)
{
    g_autofree char *text = g_match_info_fetch(match, group);

    return text ? (int32_t)strtol(text, NULL, 10) : 0;
}

bool calendar_parse(const char *text, int64_t *local)
{
    g_autoptr(GRegex) pattern = g_regex_new(ISO_DATE, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    if (!g_regex_match(pattern, text, 0, &match))
        return false;
    return calendar_local(&(struct civil_time){ matched_number(match, 1), matched_number(match, 2),
                                                matched_number(match, 3), matched_number(match, 4),
                                                matched_number(match, 5),
                                                matched_number(match, 6) },
                          local);
}
