/* A comparison's measures against an option that takes numbers, such as the load. */
#include "report/chart.h"
#include "report/sections.h"

#include "text/wording.h"

#include <math.h>

#define MAX_LINES 8
#define MAX_POINTS 40 /* of a line */
#define MAX_TRENDS 2
#define MAX_TICKS 8
#define MARGIN 0.04

struct trend_point {
    double x;
    const char *label;
    const json_t *standing;
};

/* The combinations that differ in that option alone. */
struct trend_line {
    char *label;
    GArray *points;
    double rank; /* the mean of its points' */
};

struct trend {
    const char *option;
    GPtrArray *lines;
    GArray *ticks; /* a point for each value */
};

bool ranking_has(const json_t *ranking, enum measure_id id, const char *figure)
{
    for (size_t i = 0; i < json_array_size(ranking); i++)
        if (number_at(json_array_get(ranking, i), "figures", measures[id].key, figure, NULL) > 0)
            return true;
    return false;
}

static void free_line(void *pointer)
{
    struct trend_line *line = pointer;

    g_free(line->label);
    g_array_unref(line->points);
    g_free(line);
}

static int by_x(const void *a, const void *b)
{
    const double more = ((const struct trend_point *)a)->x - ((const struct trend_point *)b)->x;

    return (more > 0) - (more < 0);
}

static int by_rank(const void *a, const void *b)
{
    const double more =
        (*(struct trend_line *const *)a)->rank - (*(struct trend_line *const *)b)->rank;

    return (more > 0) - (more < 0);
}

static bool varies(const json_t *ranking, const char *option)
{
    const char *first = text_at(json_array_get(ranking, 0), "options", option, NULL);

    for (size_t i = 1; i < json_array_size(ranking); i++)
        if (!g_str_equal(first, text_at(json_array_get(ranking, i), "options", option, NULL)))
            return true;
    return false;
}

static char *label_without(const json_t *standing, const GPtrArray *varied, const char *option)
{
    GString *label = g_string_new(NULL);

    for (guint i = 0; i < varied->len; i++)
        if (!g_str_equal(varied->pdata[i], option))
            g_string_append_printf(label, "%s%s %s", label->len ? ", " : "",
                                   (const char *)varied->pdata[i],
                                   text_at(standing, "options", varied->pdata[i], NULL));
    return g_string_free(label, FALSE);
}

/* Returns false if the values are not all plain numbers, or all percentages and 0. */
static bool gather(struct trend *trend, const json_t *ranking, const GPtrArray *varied)
{
    g_autoptr(GHashTable) lines = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) values = g_hash_table_new(g_str_hash, g_str_equal);
    uint32_t units = 0; /* a bit for plain numbers, and one for percentages */

    for (size_t i = 0; i < json_array_size(ranking); i++) {
        const json_t *standing = json_array_get(ranking, i);
        const char *value = text_at(standing, "options", trend->option, NULL);
        char *rest;
        const struct trend_point point = { g_ascii_strtod(value, &rest), value, standing };

        units |= point.x == 0 ? 0 : *rest ? 2 : 1;
        if (rest == value || !isfinite(point.x) || (*rest && !g_str_equal(rest, "%")) || units == 3)
            return false;

        g_autofree char *label = label_without(standing, varied, trend->option);
        struct trend_line *line = g_hash_table_lookup(lines, label);

        if (!line) {
            line = g_new(struct trend_line, 1);
            *line = (struct trend_line){ g_steal_pointer(&label),
                                         g_array_new(FALSE, FALSE, sizeof point), 0 };
            g_ptr_array_add(trend->lines, line);
            g_hash_table_insert(lines, line->label, line);
        }
        g_array_append_val(line->points, point);
        line->rank += (number_at(standing, "rank", NULL) - line->rank) / line->points->len;
        if (g_hash_table_add(values, (char *)value))
            g_array_append_val(trend->ticks, point);
    }
    for (guint i = 0; i < trend->lines->len; i++)
        g_array_sort(((struct trend_line *)trend->lines->pdata[i])->points, by_x);
    g_array_sort(trend->ticks, by_x);
    g_ptr_array_sort(trend->lines, by_rank);
    return true;
}

static double across(const struct trend *trend, double x)
{
    const double low = g_array_index(trend->ticks, struct trend_point, 0).x;
    const double high = g_array_index(trend->ticks, struct trend_point, trend->ticks->len - 1).x;

    return high > low ? MARGIN + (1 - 2 * MARGIN) * (x - low) / (high - low) : 0.5;
}

static double figure_of(const struct trend_point *point, enum measure_id id, const char *key)
{
    return number_at(point->standing, "figures", measures[id].key, key, NULL);
}

/* Of a long line, points at even steps are drawn, with both ends. */
static const struct trend_point *point_at(const struct trend_line *line, guint index)
{
    const guint count = line->points->len;

    return &g_array_index(line->points, struct trend_point,
                          count > MAX_POINTS ? index * (count - 1) / (MAX_POINTS - 1) : index);
}

/* Hollow and of its own shape, so that it shows in grey print, and where lines coincide. */
static xmlNodePtr add_marker(xmlNodePtr parent, const char *style, guint line)
{
    static const char *const shapes[MAX_LINES] = {
        "M-4 0a4 4 0 0 0 8 0a4 4 0 0 0-8 0",
        "M-4-4h8v8h-8z",
        "M0-5l5 9h-10z",
        "M0-5l5 5-5 5-5-5z",
        "M0 5l5-9h-10z",
        "M-5-5l10 10m0-10l-10 10",
        "M-6 0h12M0-6v12",
        "M-5 0l9 5v-10z",
    };
    xmlNodePtr marker = page_add(parent, "svg", style);

    page_set(page_add(marker, "path", NULL), "d", "%s", shapes[line]);
    return marker;
}

static void draw_line(xmlNodePtr group, const struct trend *trend, guint index, enum measure_id id,
                      double top)
{
    const struct trend_line *line = trend->lines->pdata[index];

    for (guint i = 0; i < MIN(line->points->len, MAX_POINTS); i++) {
        const struct trend_point *point = point_at(line, i);
        const struct trend_point *before = point_at(line, i - (i > 0));
        const double x = across(trend, point->x);
        const double mean = figure_of(point, id, "mean");
        const double margin = fmax(figure_of(point, id, "ci95"), 0);

        if (isnan(mean))
            continue;
        if (i > 0 && !isnan(figure_of(before, id, "mean")))
            chart_line(group, "curve", across(trend, before->x),
                       1 - figure_of(before, id, "mean") / top, x, 1 - mean / top);
        if (margin > 0)
            chart_line(group, "interval", x, 1 - (mean - margin) / top, x,
                       1 - (mean + margin) / top);

        xmlNodePtr dot = add_marker(group, "dot marker", index);

        page_set_share(dot, "x", x);
        page_set_share(dot, "y", 1 - mean / top);
        page_say(dot, "title", NULL, "%.80s: %s%s%s", text_at(point->standing, "combination", NULL),
                 measure_describe(id, mean).text, margin > 0 ? " ± " : "",
                 margin > 0 ? measure_describe_gap(id, margin).text : "");
    }
}

static double value_step(enum measure_id id, double peak)
{
    /* A step of 100 minutes, 50 hours or 100 seconds is round in no unit that is shown. */
    static const int32_t clock_steps[] = { 15,   30,   60,   120,   300,   600,   900,
                                           1800, 3600, 7200, 10800, 21600, 43200, 86400 };

    for (size_t i = 0;
         measures[id].unit == UNIT_SECONDS && peak > 40 && i < G_N_ELEMENTS(clock_steps); i++)
        if (peak <= 4 * clock_steps[i])
            return clock_steps[i];

    const double seconds = peak > 86400 ? 86400 : 1;
    const double unit = measures[id].unit == UNIT_SECONDS && peak > 4 ? seconds : 0.001;

    return measures[id].unit == UNIT_BYTES ? chart_step(SCALE_BYTES, peak)
                                           : unit * chart_step(SCALE_COUNT, peak / unit);
}

static const char *axis_title(const char *option)
{
    return g_str_equal(option, "load") ? "load, as a multiple of the workload's own" : option;
}

static void draw_trend(xmlNodePtr parent, const struct trend *trend, enum measure_id id)
{
    static const char *const styles[MAX_LINES] = { "blue",   "amber", "green", "red",
                                                   "violet", "teal",  "pink",  "grey" };
    const guint count = MIN(trend->lines->len, MAX_LINES);
    g_autofree char *title = g_strdup_printf("%s against %s", measures[id].title, trend->option);
    xmlNodePtr figure = chart_figure(parent, "chart trend");
    xmlNodePtr legend = count > 1 ? chart_legend(figure) : NULL;
    xmlNodePtr frame = chart_frame(figure, title);
    double peak = 0;

    for (guint i = 0; i < count; i++) {
        const GArray *points = ((const struct trend_line *)trend->lines->pdata[i])->points;

        for (guint j = 0; j < points->len; j++) {
            const struct trend_point *point = &g_array_index(points, struct trend_point, j);

            peak = fmax(peak, figure_of(point, id, "mean") + fmax(figure_of(point, id, "ci95"), 0));
        }
    }
    peak = fmin(peak, measures[id].unit == UNIT_SHARE ? 1 : (double)INT64_MAX);

    const double step = value_step(id, peak);
    const int32_t ticks = (int32_t)fmax(ceil(peak / step - 1e-6), 1);

    for (int32_t i = 0; i <= ticks; i++) {
        chart_line(frame, "rule", 0, 1 - (double)i / ticks, 1, 1 - (double)i / ticks);
        chart_label(frame, 1 - (double)i / ticks, measure_describe(id, i * step).text);
    }
    for (guint i = 0, shown = 0; i < trend->ticks->len; i++) {
        const struct trend_point *tick = &g_array_index(trend->ticks, struct trend_point, i);
        const double last = g_array_index(trend->ticks, struct trend_point, shown).x;

        if (i > 0 && across(trend, tick->x) - across(trend, last) < 1.0 / MAX_TICKS)
            continue;
        chart_label_below(frame, across(trend, tick->x), tick->label, false);
        shown = i;
    }
    for (guint i = 0; i < count; i++) {
        const struct trend_line *line = trend->lines->pdata[i];

        draw_line(page_add(frame, "g", styles[i]), trend, i, id, ticks * step);
        if (legend)
            page_set(add_marker(chart_key(legend, styles[i], line->label), "marker", i), "viewBox",
                     "-6 -6 12 12");
    }

    xmlNodePtr axis = page_say(frame, "text", "axis", "%s", axis_title(trend->option));

    page_set_share(axis, "x", 0.5);
    page_set_share(axis, "y", 1);
    page_set(axis, "dy", "33");
}

static void section_trend(xmlNodePtr content, const struct trend *trend, const json_t *ranking,
                          enum measure_id ranked_by)
{
    g_autofree char *id = g_strconcat("against-", trend->option, NULL);
    g_autofree char *heading = g_strconcat("Against ", trend->option, NULL);
    xmlNodePtr section = page_section(content, id, heading,
                                      ranking_has(ranking, ranked_by, "ci95")
                                          ? "Upright bars are 95% confidence intervals."
                                          : NULL);

    if (trend->lines->len > MAX_LINES)
        page_say(section, "p", "note", "These are the %d lines, of %s, with the best mean rank.",
                 MAX_LINES, count_of(trend->lines->len).text);
    draw_trend(page_details(section, true, measures[ranked_by].title), trend, ranked_by);
    for (enum measure_id other = 0; other < MEASURE_COUNT; other++)
        if (other != ranked_by && ranking_has(ranking, other, "mean"))
            draw_trend(page_details(section, false, measures[other].title), trend, other);
}

void section_trends(xmlNodePtr content, const json_t *ranking, enum measure_id ranked_by)
{
    g_autoptr(GPtrArray) varied = g_ptr_array_new();
    const char *option;
    json_t *value;

    json_object_foreach(json_object_get(json_array_get(ranking, 0), "options"), option, value)
    {
        if (varies(ranking, option))
            g_ptr_array_insert(varied, g_str_equal(option, "load") ? 0 : -1, (char *)option);
    }
    for (guint i = 0, drawn = 0; i < varied->len && drawn < MAX_TRENDS; i++) {
        g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(free_line);
        g_autoptr(GArray) ticks = g_array_new(FALSE, FALSE, sizeof(struct trend_point));
        struct trend trend = { varied->pdata[i], lines, ticks };

        /* A model's number is a name. */
        if (!g_str_equal(trend.option, "model") && gather(&trend, ranking, varied)) {
            section_trend(content, &trend, ranking, ranked_by);
            drawn++;
        }
    }
}
