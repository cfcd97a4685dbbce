/* The Gantt chart: cores down, time across. */
#include "report/chart.h"
#include "report/sections.h"

#include "finished/story.h"
#include "text/wording.h"

#include <math.h>

#define BOX_UNITS 10000
#define FINE_UNITS 1000000
#define SHADES 5
#define LONG_WAIT 3 /* times the usual one */
#define NAME_LENGTH 9
/* The share of the height that a line of text needs. */
#define LABEL_HEIGHT 0.04
#define CORE_TICKS 4
#define MAX_BOXES 3000
#define OUTLINED_CORES 256 /* with more, outlines would hide the boxes */
#define MAX_CLOSURES 2000

const char *const box_styles[BOX_STYLES] = { "blue", "amber", "red", "grey" };

/* Fixed bounds would paint a whole run in one colour. */
static int64_t usual_wait(const struct run_survey *survey)
{
    return llround(fmax(ceil(survey->mean_queued / 60), 1)) * MINUTE;
}

enum box_style box_style_of(const struct run_survey *survey, const struct finished_run *run)
{
    const struct finished_job *job = &survey->replay.jobs.items[run->job];

    if (run->kind != PHASE_RUN || !fate_ran(job->fate))
        return BOX_OTHER;
    return job->queued <= usual_wait(survey)               ? BOX_PROMPT
           : job->queued <= LONG_WAIT * usual_wait(survey) ? BOX_DELAYED
                                                           : BOX_LATE;
}

static bool is_in_window(const struct run_survey *survey, int64_t start, int64_t end)
{
    return end > survey->span.start && start < survey->span.end;
}

static void draw_box(xmlNodePtr group, const struct run_survey *survey,
                     const struct finished_run *run, struct core_block block)
{
    const struct finished_job *job = &survey->replay.jobs.items[run->job];
    const double core_height = (double)BOX_UNITS / survey->replay.grid->cores;
    const double left = BOX_UNITS * span_share(&survey->span, run->start);
    const bool other = box_style_of(survey, run) == BOX_OTHER;
    xmlNodePtr rectangle = page_add(group, "rect", "box");

    page_set(rectangle, "x", "%.0f", left);
    page_set(rectangle, "y", "%.1f", block.first * core_height);
    page_set(rectangle, "width", "%.0f",
             fmax(BOX_UNITS * span_share(&survey->span, run->end) - left, 10));
    page_set(rectangle, "height", "%.1f", fmax(block.count * core_height, 5));
    page_say(rectangle, "title", NULL, "%.80s: ran %s, %s%s", job->id,
             describe_time(run->end - run->start).text, other ? "" : "waited ",
             !other                   ? describe_time(job->queued).text
             : run->kind == PHASE_RUN ? "as background load"
                                      : phase_keys[run->kind]);
}

static void draw_boxes(xmlNodePtr canvas, const struct run_survey *survey)
{
    const struct finished_replay *replay = &survey->replay;
    xmlNodePtr groups[BOX_STYLES];

    for (int32_t i = 0; i < BOX_STYLES; i++)
        groups[i] = page_add(canvas, "g", box_styles[i]);
    for (int32_t i = 0; i < replay->runs.count; i++) {
        const struct finished_run *run = &replay->runs.items[i];

        for (int32_t j = 0; j < run->block_count && is_in_window(survey, run->start, run->end); j++)
            draw_box(groups[box_style_of(survey, run)], survey, run,
                     replay->blocks.items[run->first_block + j]);
    }
}

static void explain_boxes(xmlNodePtr legend, const struct run_survey *survey, bool has_other)
{
    const int64_t usual = usual_wait(survey);
    g_autofree char *prompt = g_strdup_printf("waited up to %s", describe_time(usual).text);
    g_autofree char *delayed = g_strdup_printf("up to %s", describe_time(LONG_WAIT * usual).text);
    const char *const labels[] = { prompt, delayed, "longer", "background or lost run" };

    for (int32_t i = 0; i < BOX_STYLES - !has_other; i++)
        chart_key(legend, box_styles[i], labels[i]);
}

static bool closes_alike(const GArray *a, const GArray *b)
{
    return a && b && a->len == b->len &&
           memcmp(a->data, b->data, a->len * sizeof(struct period)) == 0;
}

/* Neighbours that close together are one shape. Returns whether there is any. */
static bool draw_closures(xmlNodePtr canvas, const struct run_survey *survey)
{
    const struct topology *grid = survey->replay.grid;
    g_autoptr(GString) path = g_string_new("M0 0");
    int32_t drawn = 0;

    for (int32_t first = 0, past = 1; first < grid->node_count; first = past++) {
        const GArray *closures = finished_closures(&survey->replay, ELEMENT_NODE, first);

        while (past < grid->node_count &&
               closes_alike(closures, finished_closures(&survey->replay, ELEMENT_NODE, past)))
            past++;
        for (guint i = 0; closures && i < closures->len && drawn < MAX_CLOSURES; i++) {
            const struct period when = g_array_index(closures, struct period, i);
            const long left = lround(FINE_UNITS * span_share(&survey->span, when.start));

            if (!is_in_window(survey, when.start, when.end))
                continue;
            g_string_append_printf(path, "M%ld %dH%ldV%dH%ldz", left, grid->nodes[first].first_core,
                                   lround(FINE_UNITS * span_share(&survey->span, when.end)),
                                   grid->nodes[past - 1].first_core + grid->nodes[past - 1].cores,
                                   left);
            drawn++;
        }
    }
    page_set(page_add(canvas, "path", "closed"), "d", "%s", path->str);
    return drawn > 0;
}

static int32_t cores_in_row(const struct run_survey *survey, int32_t row)
{
    return MIN(survey->row_cores, survey->replay.grid->cores - row * survey->row_cores);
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

    for (int32_t row = 0; row * survey->row_cores < survey->replay.grid->cores; row++) {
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
    const double cores = survey->replay.grid->cores;
    bool named = false;

    for (int32_t i = 0; survey->bands.count > 1 && i < survey->bands.count; i++) {
        const struct band *band = &survey->bands.items[i];

        if (band->count / cores < LABEL_HEIGHT)
            continue;

        g_autofree char *name =
            chart_short_name(survey->replay.grid->sites[band->site].name, NAME_LENGTH);

        chart_label(frame, (band->first + band->count / 2.0) / cores, name);
        chart_line(frame, "divide", 0, band->first / cores, 1, band->first / cores);
        chart_line(frame, "divide", 0, (band->first + band->count) / cores, 1,
                   (band->first + band->count) / cores);
        named = true;
    }
    for (int64_t core = 0; !named && core < survey->replay.grid->cores;
         core += (survey->replay.grid->cores + CORE_TICKS - 1) / CORE_TICKS)
        chart_label(frame, ((double)core + 0.5) / cores, count_of(core).text);
}

void section_gantt(xmlNodePtr content, const struct run_survey *survey)
{
    const struct finished_replay *replay = &survey->replay;
    int64_t boxes = 0;
    bool has_other = false;

    for (int32_t i = 0; i < replay->runs.count; i++) {
        const struct finished_run *run = &replay->runs.items[i];

        boxes += is_in_window(survey, run->start, run->end) ? run->block_count : 0;
        has_other |= box_style_of(survey, run) == BOX_OTHER;
    }
    if (boxes == 0)
        return;

    xmlNodePtr figure = chart_figure(
        page_section(content, "gantt", "Gantt chart", "Cores run down and time across."),
        "chart tall timed");
    xmlNodePtr shades = page_add(figure, "p", "legend");
    xmlNodePtr legend = page_add(figure, "p", "legend boxes");
    xmlNodePtr frame = chart_frame(figure, "Gantt chart");

    chart_time_axis(frame, survey);
    explain_boxes(legend, survey, has_other);
    if (draw_closures(chart_canvas(frame, FINE_UNITS, replay->grid->cores), survey))
        chart_key(legend, "closed", "out of service");
    if (boxes > MAX_BOXES) {
        xmlNodePtr canvas = chart_canvas(frame, GANTT_COLUMNS, replay->grid->cores);

        page_set(canvas, "class", "canvas whole cells");
        page_set(shades, "class", "legend whole");
        page_set(legend, "hidden", "hidden");
        for (int32_t shade = 1; shade <= SHADES; shade++)
            draw_shade(canvas, shades, survey, shade);
        page_say(figure, "figcaption", "note whole",
                 "The jobs are too many to draw at once, so each cell shows how busy %s core%s "
                 "for %s.",
                 count_of(survey->row_cores).text, survey->row_cores == 1 ? " was" : "s were",
                 describe_time((survey->span.end - survey->span.start) / GANTT_COLUMNS).text);
    } else {
        xmlNodePtr canvas = chart_canvas(frame, BOX_UNITS, BOX_UNITS);

        page_set(canvas, "class", "canvas whole%s",
                 replay->grid->cores > OUTLINED_CORES ? " dense" : "");
        draw_boxes(canvas, survey);
    }
    label_cores(page_add(frame, "g", "cores"), survey);
}
