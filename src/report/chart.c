#include "report/chart.h"

#include "finished/story.h"
#include "text/wording.h"

#include <inttypes.h>
#include <math.h>

#define HEIGHT 1000
#define MAX_TIME_TICKS 9
#define MAX_NARROW_TICKS 4
#define VALUE_TICKS 4
#define MINOR_FINENESS 8
#define YEAR (365 * DAY)

char *chart_short_name(const char *name, glong length)
{
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    const glong whole = g_utf8_strlen(valid, -1);

    if (whole <= length)
        return g_steal_pointer(&valid);

    /* Numbered names differ at their ends. */
    const glong tail = g_ascii_isdigit(*g_utf8_offset_to_pointer(valid, whole - 1)) ? 3 : 0;

    return g_strdup_printf("%.*s…%s",
                           (int)(g_utf8_offset_to_pointer(valid, length - 1 - tail) - valid), valid,
                           g_utf8_offset_to_pointer(valid, whole - tail));
}

xmlNodePtr chart_line(xmlNodePtr svg, const char *style, double x1, double y1, double x2, double y2)
{
    xmlNodePtr line = page_add(svg, "line", style);

    page_set_share(line, "x1", x1);
    page_set_share(line, "y1", y1);
    page_set_share(line, "x2", x2);
    page_set_share(line, "y2", y2);
    return line;
}

static void chart_rule(xmlNodePtr frame, double down)
{
    chart_line(frame, "rule", 0, down, 1, down);
}

void chart_label(xmlNodePtr frame, double down, const char *text)
{
    xmlNodePtr label = page_say(frame, "text", "left", "%s", text);

    page_set(label, "x", "-6");
    page_set_share(label, "y", down);
}

void chart_label_below(xmlNodePtr frame, double across, const char *text, bool only_wide)
{
    xmlNodePtr label = page_say(frame, "text", only_wide ? "below wide" : "below", "%s", text);

    page_set_share(label, "x", across);
    page_set_share(label, "y", 1);
    page_set(label, "dy", "18");
    chart_line(frame, "rule", across, 0, across, 1);
}

static int64_t time_step(int64_t length)
{
    static const int64_t steps[] = { SECOND,   2 * SECOND, 5 * SECOND, 10 * SECOND, 30 * SECOND,
                                     MINUTE,   2 * MINUTE, 5 * MINUTE, 10 * MINUTE, 30 * MINUTE,
                                     HOUR,     2 * HOUR,   3 * HOUR,   6 * HOUR,    12 * HOUR,
                                     DAY,      2 * DAY,    4 * DAY,    7 * DAY,     14 * DAY,
                                     30 * DAY, 60 * DAY,   120 * DAY };
    int64_t step = YEAR;

    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++)
        if (length / steps[i] < MAX_TIME_TICKS)
            return steps[i];
    while (length / step >= MAX_TIME_TICKS)
        step *= 2;
    return step;
}

/* time is the wall clock's. */
static struct unit_text tick_text(const struct run_survey *survey, int64_t time, int64_t step)
{
    const int64_t unit = step >= DAY ? DAY : step >= HOUR ? HOUR : step >= MINUTE ? MINUTE : SECOND;
    struct unit_text out;

    if (survey->replay.dated)
        return story_local_date(time, step >= 120 * DAY  ? "%b %Y"
                                      : time % DAY == 0  ? "%-d %b"
                                      : step >= 6 * HOUR ? "%a %H:%M"
                                      : step >= MINUTE   ? "%H:%M"
                                                         : "%H:%M:%S");
    g_snprintf(out.text, sizeof out.text, "%" PRId64 "%s", time / unit,
               unit == DAY      ? "d"
               : unit == HOUR   ? "h"
               : unit == MINUTE ? "m"
                                : "s");
    return out;
}

xmlNodePtr chart_figure(xmlNodePtr parent, const char *style)
{
    return page_add(parent, "figure", style);
}

xmlNodePtr chart_frame(xmlNodePtr figure, const char *title)
{
    xmlNodePtr frame = page_add(figure, "svg", "frame");
    g_autofree char *name = chart_short_name(title, 200);

    page_set(frame, "role", "img");
    page_set(frame, "aria-label", "%s", name);
    return frame;
}

void chart_time_axis(xmlNodePtr frame, const struct run_survey *survey)
{
    const struct time_span *span = &survey->span;
    const struct local_clock *clock = &survey->clock;
    const int64_t step = time_step(span->end - span->start);
    const int64_t first = (local_clock_reading(clock, span->start) + step - 1) / step * step;
    const int64_t last = local_clock_reading(clock, span->end);
    const bool crowded = (last - first) / step >= MAX_NARROW_TICKS;
    xmlNodePtr ticks = page_add(frame, "g", "times");

    for (int64_t local = first, i = 0; local <= last && i <= MAX_TIME_TICKS; local += step, i++)
        chart_label_below(ticks, span_share(span, local_clock_reaches(clock, local)),
                          tick_text(survey, local, step).text, crowded && i % 2);
}

xmlNodePtr chart_canvas(xmlNodePtr frame, int32_t width, int32_t height)
{
    xmlNodePtr canvas = page_add(frame, "svg", "canvas");

    page_set(canvas, "viewBox", "0 0 %d %d", width, height);
    page_set(canvas, "preserveAspectRatio", "none");
    return canvas;
}

xmlNodePtr chart_legend(xmlNodePtr parent)
{
    return page_add(parent, "p", "legend");
}

xmlNodePtr chart_key(xmlNodePtr legend, const char *style, const char *label)
{
    xmlNodePtr key = page_add(legend, "span", NULL);
    xmlNodePtr swatch = page_add(key, "i", style);

    page_say(key, "span", NULL, "%s", label);
    return swatch;
}

double chart_step(enum scale scale, double peak)
{
    const double least = fmax(peak / VALUE_TICKS, 1);
    const double power = pow(10, floor(log10(least)));

    if (scale == SCALE_SHARE)
        return 1.0 / VALUE_TICKS;
    if (scale >= SCALE_BYTES)
        return exp2(ceil(log2(least)));
    return power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
}

static struct unit_text value_text(enum scale scale, double value)
{
    struct unit_text out = count_of(llround(scale == SCALE_SHARE ? 100 * value : value));

    if (scale == SCALE_SHARE)
        g_strlcat(out.text, "%", sizeof out.text);
    if (scale >= SCALE_BYTES)
        out = size_of(value);
    if (scale == SCALE_RATE)
        g_strlcat(out.text, "/s", sizeof out.text);
    return out;
}

/* From the top, in so many steps. */
static long depth_at(const struct run_survey *survey, const struct curve *curve, double top,
                     int32_t point, int32_t points)
{
    const double value = series_part(curve->series, &survey->span, point, points) / curve->unit;

    return lround(HEIGHT * (1 - fmin(value / top, 1)));
}

/* The scripts zoom into the group's finer points. */
static void draw_curve(xmlNodePtr group, const struct run_survey *survey, const struct curve *curve,
                       double top, int32_t points)
{
    g_autoptr(GString) path = g_string_new(NULL);
    g_autoptr(GString) fine = g_string_new(NULL);

    g_string_printf(path, "M0 %ld", depth_at(survey, curve, top, 0, CHART_POINTS));
    for (int32_t i = 0; i < CHART_POINTS; i++)
        g_string_append_printf(path, " %d.5 %ld", i, depth_at(survey, curve, top, i, CHART_POINTS));
    g_string_append_printf(path, "H%d", CHART_POINTS);
    if (!group->prev)
        page_set(page_add(group, "path", "area"), "d", "%sV%dH0z", path->str, HEIGHT);
    page_set(page_add(group, "path", "curve"), "d", "%s", path->str);
    for (int32_t i = 0; i < points; i++)
        g_string_append_printf(fine, "%c%ld", i ? ',' : '[',
                               depth_at(survey, curve, top, i, points));

    g_autofree char *packed = page_pack(g_string_append_c(fine, ']'));

    page_set(group, "data-points", "%s", packed);
}

void chart_curves(xmlNodePtr parent, const struct run_survey *survey, struct chart chart)
{
    const int32_t points =
        MIN(survey->span.bins, chart.minor ? MINOR_FINENESS * CHART_POINTS : INT32_MAX);
    int32_t count = 0;
    double peak = 0;

    for (size_t i = 0; i < G_N_ELEMENTS(chart.curves); i++) {
        const struct curve curve = chart.curves[i];

        if (i > 0 && !(curve.series && curve.series->bins))
            continue;
        chart.curves[count++] = curve;
        peak = fmax(peak, series_peak(curve.series, &survey->span, points) / curve.unit);
    }

    xmlNodePtr figure = chart_figure(parent, "chart timed");
    xmlNodePtr legend = count > 1 ? chart_legend(figure) : NULL;
    xmlNodePtr frame = chart_frame(figure, chart.title);
    const double step = chart_step(chart.scale, peak);
    const int32_t ticks =
        chart.scale == SCALE_SHARE ? VALUE_TICKS : (int32_t)fmax(ceil(peak / step - 1e-6), 1);

    chart_time_axis(frame, survey);
    for (int32_t i = 0; i <= ticks; i++) {
        chart_rule(frame, 1 - (double)i / ticks);
        chart_label(frame, 1 - (double)i / ticks, value_text(chart.scale, i * step).text);
    }

    xmlNodePtr canvas = chart_canvas(frame, CHART_POINTS, HEIGHT);

    for (int32_t i = 0; i < count; i++) {
        draw_curve(page_add(canvas, "g", chart.curves[i].style), survey, &chart.curves[i],
                   ticks * step, points);
        if (legend)
            chart_key(legend, chart.curves[i].style, chart.curves[i].label);
    }
    page_say(figure, "figcaption", "note", "Each point is the mean over %s.",
             describe_time((survey->span.end - survey->span.start) / CHART_POINTS).text);
}

void chart_bandwidth(xmlNodePtr parent, const struct run_survey *survey,
                     const struct resource *resource)
{
    const bool limited = resource->capacity != UNLIMITED;
    g_autofree char *name = resource_name(survey->replay.grid, resource);

    chart_curves(
        parent, survey,
        (struct chart){
            name,
            limited ? SCALE_SHARE : SCALE_RATE,
            true,
            { { "in use, of its full rate", "blue", &resource->used,
                limited ? (double)resource->capacity : 1 },
              { "taken away by its daily rate", "amber", limited ? &resource->slowed : NULL, 1 },
              { "out of service", "red", limited ? &resource->down : NULL, 1 } } });
}
