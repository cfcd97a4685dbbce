#include "report/chart.h"

#include "text/wording.h"

#include <inttypes.h>
#include <math.h>

#define HEIGHT 1000
#define MAX_TIME_TICKS 9
#define MAX_NARROW_TICKS 4
#define VALUE_TICKS 4
#define YEAR (365 * DAY)

struct unit_text chart_date(int64_t time, const char *format)
{
    g_autoptr(GDateTime) date = g_date_time_new_from_unix_utc(time / SECOND);
    g_autofree char *text = date ? g_date_time_format(date, format) : NULL;
    struct unit_text out;

    g_strlcpy(out.text, text ? text : "", sizeof out.text);
    return out;
}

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

static struct unit_text tick_text(const struct run_survey *survey, int64_t time, int64_t step)
{
    const int64_t unit = step >= DAY ? DAY : step >= HOUR ? HOUR : step >= MINUTE ? MINUTE : SECOND;
    struct unit_text out;

    if (survey->dated)
        return chart_date(time, step >= 120 * DAY  ? "%b %Y"
                                : time % DAY == 0  ? "%-d %b"
                                : step >= 6 * HOUR ? "%a %H:%M"
                                : step >= MINUTE   ? "%H:%M"
                                                   : "%H:%M:%S");
    g_snprintf(out.text, sizeof out.text, "%" PRId64 "%s", (time - survey->span.start) / unit,
               unit == DAY      ? "d"
               : unit == HOUR   ? "h"
               : unit == MINUTE ? "m"
                                : "s");
    return out;
}

xmlNodePtr chart_frame(xmlNodePtr parent, const struct run_survey *survey, const char *style)
{
    const struct time_span *span = &survey->span;
    const int64_t step = time_step(span->end - span->start);
    const int64_t first = survey->dated ? (span->start + step - 1) / step * step : span->start;
    const bool crowded = (span->end - first) / step >= MAX_NARROW_TICKS;
    xmlNodePtr frame = page_add(page_add(parent, "div", style), "svg", NULL);

    page_set(frame, "role", "img");
    page_set(frame, "aria-label", "A chart over time");
    for (int64_t time = first, i = 0; time <= span->end; time += step, i++) {
        const double across = span_share(span, time);
        xmlNodePtr label = page_say(frame, "text", crowded && i % 2 ? "below wide" : "below", "%s",
                                    tick_text(survey, time, step).text);

        page_set_share(label, "x", across);
        page_set_share(label, "y", 1);
        page_set(label, "dy", "18");
        chart_line(frame, "rule", across, 0, across, 1);
    }
    return frame;
}

xmlNodePtr chart_canvas(xmlNodePtr frame, int32_t width, int32_t height)
{
    xmlNodePtr canvas = page_add(frame, "svg", NULL);

    page_set(canvas, "viewBox", "0 0 %d %d", width, height);
    page_set(canvas, "preserveAspectRatio", "none");
    return canvas;
}

xmlNodePtr chart_legend(xmlNodePtr parent)
{
    return page_add(parent, "p", "legend");
}

void chart_key(xmlNodePtr legend, const char *style, const char *label)
{
    xmlNodePtr key = page_add(legend, "span", NULL);

    page_add(key, "i", style);
    page_say(key, "span", NULL, "%s", label);
}

/* The round step that reaches the peak in VALUE_TICKS or fewer. */
static double value_step(enum scale scale, double peak)
{
    const double least = fmax(peak / VALUE_TICKS, 1);
    const double power = pow(10, floor(log10(least)));

    if (scale == SCALE_SHARE)
        return 1.0 / VALUE_TICKS;
    if (scale == SCALE_BYTES)
        return exp2(ceil(log2(least)));
    return power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
}

static struct unit_text value_text(enum scale scale, double value)
{
    struct unit_text out = count_of(llround(scale == SCALE_SHARE ? 100 * value : value));

    if (scale == SCALE_SHARE)
        g_strlcat(out.text, "%", sizeof out.text);
    return scale == SCALE_BYTES ? size_of(value) : out;
}

static void draw_curve(xmlNodePtr canvas, const struct run_survey *survey,
                       const struct curve *curve, double top, bool filled)
{
    g_autoptr(GString) path = g_string_new(NULL);
    xmlNodePtr group = page_add(canvas, "g", curve->style);

    for (int32_t i = 0; i < CHART_POINTS; i++) {
        const double value =
            series_part(curve->series, &survey->span, i, CHART_POINTS) / curve->unit;
        const long y = lround(HEIGHT * (1 - fmin(value / top, 1)));

        if (i == 0)
            g_string_append_printf(path, "M0 %ld", y);
        g_string_append_printf(path, " %d.5 %ld", i, y);
    }
    g_string_append_printf(path, "H%d", CHART_POINTS);
    if (filled)
        page_set(page_add(group, "path", "area"), "d", "%sV%dH0z", path->str, HEIGHT);
    page_set(page_add(group, "path", "curve"), "d", "%s", path->str);
}

void chart_curves(xmlNodePtr parent, const struct run_survey *survey, enum scale scale,
                  const struct curve *curves, int32_t count)
{
    xmlNodePtr legend = count > 1 ? chart_legend(parent) : NULL;
    xmlNodePtr frame = chart_frame(parent, survey, "chart");
    double peak = 0;

    for (int32_t i = 0; i < count; i++)
        peak =
            fmax(peak, series_peak(curves[i].series, &survey->span, CHART_POINTS) / curves[i].unit);

    const double step = value_step(scale, peak);
    const int32_t ticks =
        scale == SCALE_SHARE ? VALUE_TICKS : (int32_t)fmax(ceil(peak / step - 1e-6), 1);

    for (int32_t i = 0; i <= ticks; i++) {
        chart_rule(frame, 1 - (double)i / ticks);
        chart_label(frame, 1 - (double)i / ticks, value_text(scale, i * step).text);
    }

    xmlNodePtr canvas = chart_canvas(frame, CHART_POINTS, HEIGHT);

    for (int32_t i = 0; i < count; i++) {
        draw_curve(canvas, survey, &curves[i], ticks * step, i == 0);
        if (legend)
            chart_key(legend, curves[i].style, curves[i].label);
    }
}
