/* Storage elements: the space taken, and their bandwidth. */
#include "report/chart.h"
#include "report/largest.h"
#include "report/sections.h"

#include "text/wording.h"

#include <math.h>

#define FULLEST 3
#define CHARTED 12
/* Below this fill, a chart of shares would be a line along its floor. */
#define ROOMY 0.1

static double fill_of(const struct run_survey *survey, int32_t index)
{
    const int64_t capacity = survey->replay.grid->storage[index].capacity;

    return capacity == UNLIMITED ? 0 : survey->spaces[index].peak / (double)MAX(capacity, 1);
}

static xmlNodePtr draw_space(xmlNodePtr content, const struct run_survey *survey,
                             const double *fills)
{
    static const char *const styles[FULLEST] = { "blue", "amber", "green" };
    const struct topology *grid = survey->replay.grid;
    g_autoptr(GArray) fullest = largest_of(fills, grid->storage_count, FULLEST);
    struct chart chart = { .title = "Space taken on storage",
                           .scale = SCALE_BYTES,
                           .curves = { { NULL, "blue", &survey->held, 1 } } };
    g_autoptr(GString) note =
        g_string_new("All copies of files together. No storage element comes near its capacity.");

    if (fullest->len > 0 && fills[g_array_index(fullest, int32_t, 0)] >= ROOMY) {
        for (guint i = 0; i < fullest->len; i++) {
            const int32_t index = g_array_index(fullest, int32_t, i);

            chart.curves[i] =
                (struct curve){ grid->storage[index].name, styles[i], &survey->spaces[index].held,
                                (double)grid->storage[index].capacity };
        }
        chart.scale = SCALE_SHARE;
        g_string_printf(note,
                        "The space taken on the fullest storage. At its peak, %s held %s of %s.",
                        chart.curves[0].label,
                        size_of(survey->spaces[g_array_index(fullest, int32_t, 0)].peak).text,
                        size_of(chart.curves[0].unit).text);
    }

    xmlNodePtr section = page_section(content, "storage", "Storage", note->str);

    chart.minor = true;
    chart_curves(section, survey, chart);
    return section;
}

static void add_row(xmlNodePtr row, const struct run_survey *survey, int32_t index)
{
    const struct storage *storage = &survey->replay.grid->storage[index];
    const struct resource *bandwidth = &survey->resources[RESOURCE_STORAGE][index];
    const struct unit_text none = { "-" };

    page_say(row, "td", NULL, "%.80s", storage->name);
    page_number(row, size_of(survey->spaces[index].peak));
    page_number(row, storage->capacity == UNLIMITED ? none : percent_of(fill_of(survey, index)));
    page_number(row, size_of(bandwidth->bytes));
    page_number(row,
                storage->rate == UNLIMITED ? none : percent_of(resource_load(survey, bandwidth)));
}

static void draw_course(xmlNodePtr section, const struct run_survey *survey, int32_t index)
{
    const char *name = survey->replay.grid->storage[index].name;
    g_autofree char *summary = g_strconcat("Over time: ", name, NULL);
    g_autofree char *title = g_strconcat("Space taken on ", name, NULL);
    xmlNodePtr details = page_details(section, false, summary);

    page_say(details, "h3", NULL, "Space taken");
    chart_curves(
        details, survey,
        (struct chart){
            title, SCALE_BYTES, true, { { NULL, "blue", &survey->spaces[index].held, 1 } } });
    page_say(details, "h3", NULL, "Bandwidth");
    chart_bandwidth(details, survey, &survey->resources[RESOURCE_STORAGE][index]);
}

void section_storage(xmlNodePtr content, const struct run_survey *survey)
{
    const int32_t count = survey->replay.grid->storage_count;
    g_autofree double *scores = g_new(double, (gsize)count);

    if (!survey->held.bins)
        return;
    for (int32_t i = 0; i < count; i++)
        scores[i] = fill_of(survey, i);

    xmlNodePtr section = draw_space(content, survey, scores);

    /* Those without limits follow the others, by their bytes. */
    for (int32_t i = 0; i < count; i++) {
        const struct resource *bandwidth = &survey->resources[RESOURCE_STORAGE][i];

        scores[i] = fmax(scores[i], resource_load(survey, bandwidth)) +
                    (bandwidth->bytes + survey->spaces[i].peak) * 1e-30;
    }

    g_autoptr(GArray) order = largest_of(scores, count, G_MAXUINT);
    struct long_table table = { section,
                                (const char *[]){ "Storage element", ">Most held", ">Of its space",
                                                  ">Read and written", ">Of its bandwidth", NULL },
                                .count = order->len };
    xmlNodePtr row;

    for (guint i = 0; i < order->len && (row = page_row(&table)); i++)
        add_row(row, survey, g_array_index(order, int32_t, i));
    for (guint i = 0; i < MIN(order->len, CHARTED); i++)
        draw_course(section, survey, g_array_index(order, int32_t, i));
}
