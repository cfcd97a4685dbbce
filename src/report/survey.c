#include "report/survey.h"

#include "base/array.h"
#include "gridfile/grid_file.h"
#include "report/page.h"

#include <math.h>

/* Short waits need short bins. A large grid gets fewer, to bound the memory. */
#define MAX_FINENESS 64
#define MAX_BINS_IN_ALL 8000000

static int64_t capacity_of(const struct topology *grid, enum resource_kind kind, int32_t index)
{
    if (kind == RESOURCE_CORES)
        return grid->sites[index].cores;
    return kind == RESOURCE_LINK ? topology_hop_rate(grid, index) : grid->storage[index].rate;
}

static void list_resources(struct run_survey *survey)
{
    const struct topology *grid = survey->grid;

    survey->resource_counts[RESOURCE_CORES] = grid->site_count;
    survey->resource_counts[RESOURCE_LINK] = 2 * grid->link_count;
    survey->resource_counts[RESOURCE_STORAGE] = grid->storage_count;
    for (enum resource_kind kind = 0; kind < RESOURCE_KINDS; kind++) {
        survey->resources[kind] = g_new(struct resource, (gsize)survey->resource_counts[kind]);
        for (int32_t i = 0; i < survey->resource_counts[kind]; i++)
            survey->resources[kind][i] = (struct resource){
                .kind = kind, .index = i, .capacity = capacity_of(grid, kind, i)
            };
    }
    survey->sites = g_new0(struct site_survey, (gsize)grid->site_count);
    survey->spaces = g_new0(struct space_survey, (gsize)grid->storage_count);
    for (int32_t i = 0; i < grid->node_count; i++) {
        const struct node *node = &grid->nodes[i];

        if (i == 0 || node[-1].site != node->site)
            LIST_APPEND(survey->bands, ((struct band){ node->first_core, 0, node->site }));
        survey->bands.items[survey->bands.count - 1].count += node->cores;
    }
}

static int read_window(struct run_survey *survey, const char *folder, struct error *err)
{
    const struct topology *grid = survey->grid;
    const double start = number_at(survey->summary, "window", "start", NULL) * (double)SECOND;
    const double end = number_at(survey->summary, "window", "end", NULL) * (double)SECOND;
    const int64_t series = 2 * ((int64_t)grid->site_count + grid->link_count + grid->storage_count);
    const int64_t fineness = MAX_BINS_IN_ALL / CHART_POINTS / (series + 1);

    if (!(start >= 0 && start <= end && end < (double)(NEVER / 2)))
        return error_set(err, ERR_INVALID, "%s/summary.json has no window", folder);
    survey->span = (struct time_span){ llround(start), llround(fmax(end, start + (double)SECOND)),
                                       CHART_POINTS * (int32_t)CLAMP(fineness, 1, MAX_FINENESS) };
    survey->row_span = (struct time_span){ survey->span.start, survey->span.end, GANTT_COLUMNS };
    survey->row_cores = MAX((grid->cores + GANTT_MAX_ROWS - 1) / GANTT_MAX_ROWS, 1);
    return 0;
}

static void each_series(struct run_survey *survey,
                        void (*visit)(struct series *, const struct time_span *))
{
    struct series *const whole[] = { &survey->busy, &survey->waiting, &survey->recorded_waiting,
                                     &survey->rejections, &survey->held };

    for (size_t i = 0; i < G_N_ELEMENTS(whole); i++)
        visit(whole[i], &survey->span);
    for (enum resource_kind kind = 0; kind < RESOURCE_KINDS; kind++)
        for (int32_t i = 0; i < survey->resource_counts[kind]; i++)
            visit(&survey->resources[kind][i].used, &survey->span);
    for (int32_t i = 0; i < survey->resource_counts[RESOURCE_CORES]; i++)
        visit(&survey->sites[i].waiting, &survey->span);
    for (int32_t i = 0; i < survey->resource_counts[RESOURCE_STORAGE]; i++)
        visit(&survey->spaces[i].held, &survey->span);
    for (int32_t i = 0; i < GANTT_MAX_ROWS; i++)
        visit(&survey->rows[i], &survey->row_span);
}

static void clear_box(gpointer box)
{
    g_free(((struct gantt_box *)box)->job);
}

int survey_read(struct run_survey *survey, const char *folder, json_t *summary, struct error *err)
{
    g_autofree char *grid_path = g_build_filename(folder, "grid.xml", NULL);
    const bool retimed = *text_at(summary, "synthetic", "arrivals", NULL);

    *survey = (struct run_survey){
        .summary = summary,
        .grid = grid_file_read(grid_path, NULL, err),
        .dated = !retimed && g_str_equal(text_at(summary, "workload", NULL), "accounting"),
        .recorded = !retimed && number_at(summary, "waits", "recorded", "jobs", NULL) > 0,
        .boxes = g_array_new(FALSE, FALSE, sizeof(struct gantt_box)),
    };
    g_array_set_clear_func(survey->boxes, clear_box);
    if (!survey->grid || read_window(survey, folder, err) < 0)
        return -1;
    list_resources(survey);
    if (survey_read_jobs(survey, folder, err) < 0 || survey_read_data(survey, folder, err) < 0)
        return -1;
    each_series(survey, series_finish);
    return 0;
}

static void clear_series(struct series *series, const struct time_span *span)
{
    (void)span;
    series_clear(series);
}

void survey_clear(struct run_survey *survey)
{
    each_series(survey, clear_series);
    for (int32_t i = 0; i < survey->resource_counts[RESOURCE_CORES]; i++)
        g_clear_pointer(&survey->sites[i].feeds, g_hash_table_destroy);
    for (enum resource_kind kind = 0; kind < RESOURCE_KINDS; kind++)
        g_free(survey->resources[kind]);
    g_free(survey->sites);
    g_free(survey->spaces);
    LIST_FREE(survey->bands);
    g_array_unref(survey->boxes);
    topology_destroy(survey->grid);
}

double resource_load(const struct run_survey *survey, const struct resource *resource,
                     const struct series *weights)
{
    if (resource->capacity == UNLIMITED || resource->capacity == 0)
        return 0;
    return (weights ? series_weighted(&resource->used, weights, &survey->span)
                    : series_mean(&resource->used, &survey->span)) /
           (double)resource->capacity;
}
