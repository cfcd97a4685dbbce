/* The Gantt chart: cores down, time across. */
#include "report/chart.h"
#include "report/sections.h"

#include "text/wording.h"

#include <math.h>

#define BOX_UNITS 10000
#define SHADES 5
#define LONG_WAIT 3 /* times the usual one */
#define NAME_LENGTH 9
/* The share of the height that a line of text needs. */
#define LABEL_HEIGHT 0.04
#define CORE_TICKS 4

enum { PROMPT, DELAYED, LATE, OTHER, BOX_STYLES };

static void draw_boxes(xmlNodePtr canvas, xmlNodePtr legend, const struct run_survey *survey)
{
    static const char *const styles[] = { "blue", "amber", "red", "grey" };
    /* Fixed bounds would paint a whole run in one colour. */
    const double mean = number_at(survey->summary, "waits", "simulated", "mean", NULL);
    const double usual = fmax(ceil(mean / 60), 1) * 60;
    g_autofree char *prompt = g_strdup_printf("waited up to %s", duration_of(usual).text);
    g_autofree char *delayed = g_strdup_printf("up to %s", duration_of(LONG_WAIT * usual).text);
    const char *const labels[] = { prompt, delayed, "longer", "background or lost run" };
    const double core_height = (double)BOX_UNITS / survey->grid->cores;
    xmlNodePtr groups[BOX_STYLES];

    for (int32_t i = 0; i < BOX_STYLES; i++)
        groups[i] = page_add(canvas, "g", styles[i]);
    for (guint i = 0; i < survey->boxes->len; i++) {
        const struct gantt_box *box = &g_array_index(survey->boxes, struct gantt_box, i);
        const double left = BOX_UNITS * span_share(&survey->span, box->start);
        const double wait = (double)box->wait / (double)SECOND;
        const int32_t style = box->wait == NONE           ? OTHER
                              : wait <= usual             ? PROMPT
                              : wait <= LONG_WAIT * usual ? DELAYED
                                                          : LATE;
        xmlNodePtr rectangle = page_add(groups[style], "rect", "box");

        page_set(rectangle, "x", "%.0f", left);
        page_set(rectangle, "y", "%.1f", box->first_core * core_height);
        page_set(rectangle, "width", "%.0f",
                 fmax(BOX_UNITS * span_share(&survey->span, box->end) - left, 10));
        page_set(rectangle, "height", "%.1f", fmax(box->cores * core_height, 5));
        page_say(rectangle, "title", NULL, "%s: ran %s%s%s", box->job,
                 describe_time(MAX(box->end - box->start, 0)).text,
                 style == OTHER ? "" : ", waited ",
                 style == OTHER ? "" : describe_time(box->wait).text);
    }
    for (int32_t i = 0; i < BOX_STYLES; i++)
        if (i != OTHER || groups[i]->children)
            chart_key(legend, styles[i], labels[i]);
}

static int32_t cores_in_row(const struct run_survey *survey, int32_t row)
{
    return MIN(survey->row_cores, survey->grid->cores - row * survey->row_cores);
}

/* From 0 for idle to SHADES; any use at all shows. */
static int32_t shade_at(const struct run_survey *survey, int32_t row, int32_t column)
{
    const double busy = series_part(&survey->rows[row], &survey->row_span, column, GANTT_COLUMNS) /
                        cores_in_row(survey, row);

    return (int32_t)fmin(ceil(busy * SHADES - 1e-6), SHADES);
}

static void draw_shade(xmlNodePtr canvas, xmlNodePtr legend, const struct run_survey *survey,
                       int32_t shade)
{
    g_autoptr(GString) path = g_string_new("M0 0");
    g_autofree char *style = g_strdup_printf("blue shade%d", shade);
    g_autofree char *label = g_strdup_printf("%s%d%%%s", shade == 1 ? "up to " : "",
                                             100 * shade / SHADES, shade == SHADES ? " busy" : "");

    for (int32_t row = 0; row * survey->row_cores < survey->grid->cores; row++) {
        for (int32_t column = 0, run = 0; column <= GANTT_COLUMNS; column++) {
            if (column < GANTT_COLUMNS && shade_at(survey, row, column) == shade) {
                run++;
            } else if (run > 0) {
                g_string_append_printf(path, "M%d %dh%dv%dh-%dz", column - run,
                                       row * survey->row_cores, run, cores_in_row(survey, row),
                                       run);
                run = 0;
            }
        }
    }
    page_set(page_add(canvas, "path", style), "d", "%s", path->str);
    chart_key(legend, style, label);
}

/* Sites are named where there is room, and otherwise cores are numbered. */
static void label_cores(xmlNodePtr frame, const struct run_survey *survey)
{
    const double cores = survey->grid->cores;
    bool named = false;

    for (int32_t i = 0; survey->bands.count > 1 && i < survey->bands.count; i++) {
        const struct band *band = &survey->bands.items[i];

        if (band->count / cores < LABEL_HEIGHT)
            continue;

        g_autofree char *name = chart_short_name(survey->grid->sites[band->site].name, NAME_LENGTH);

        chart_label(frame, (band->first + band->count / 2.0) / cores, name);
        chart_line(frame, "divide", 0, band->first / cores, 1, band->first / cores);
        chart_line(frame, "divide", 0, (band->first + band->count) / cores, 1,
                   (band->first + band->count) / cores);
        named = true;
    }
    for (int64_t core = 0; !named && core < survey->grid->cores;
         core += (survey->grid->cores + CORE_TICKS - 1) / CORE_TICKS)
        chart_label(frame, ((double)core + 0.5) / cores, count_of(core).text);
}

void section_gantt(xmlNodePtr content, const struct run_survey *survey)
{
    if (survey->boxes->len == 0)
        return;

    g_autofree char *note =
        survey->too_many_boxes
            ? g_strdup_printf(
                  "Cores run down and time across. The jobs are too many to draw, so "
                  "each cell shows how busy %s core%s were for %s.",
                  count_of(survey->row_cores).text, plural(survey->row_cores),
                  describe_time((survey->span.end - survey->span.start) / GANTT_COLUMNS).text)
            : g_strdup("Cores run down and time across. Point at a box for its job.");
    xmlNodePtr section = page_section(content, "gantt", "Gantt chart", note);
    xmlNodePtr legend = chart_legend(section);
    xmlNodePtr frame = chart_frame(section, survey, "chart tall");

    if (survey->too_many_boxes) {
        xmlNodePtr canvas = chart_canvas(frame, GANTT_COLUMNS, survey->grid->cores);

        page_set(canvas, "class", "cells");
        for (int32_t shade = 1; shade <= SHADES; shade++)
            draw_shade(canvas, legend, survey, shade);
    } else {
        draw_boxes(chart_canvas(frame, BOX_UNITS, BOX_UNITS), legend, survey);
    }
    label_cores(frame, survey);
}
