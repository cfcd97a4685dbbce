#include "report/survey.h"

#include "text/json_values.h"

#include <math.h>

/* Short waits need short bins. A large grid gets fewer, to bound the memory. */
#define MAX_FINENESS 64
#define MAX_BINS_IN_ALL 8000000

static int64_t sum_of_nodes(const struct topology *grid, enum resource_kind kind, int32_t site)
{
    const struct index_list *nodes = &grid->sites[site].nodes;
    int64_t sum = 0;

    for (int32_t i = 0; i < nodes->count; i++) {
        const struct node *node = &grid->nodes[nodes->items[i]];

        sum += MIN(kind == RESOURCE_GPUS ? node->gpus : node->memory, UNLIMITED - sum);
    }
    return sum;
}

static int64_t capacity_of(const struct topology *grid, enum resource_kind kind, int32_t index)
{
    switch (kind) {
    case RESOURCE_CORES:
        return grid->sites[index].cores;
    case RESOURCE_LINK:
        return topology_hop_rate(grid, index);
    case RESOURCE_STORAGE:
        return grid->storage[index].rate;
    case RESOURCE_PORT:
        return grid->nodes[index].rate;
    default:
        return sum_of_nodes(grid, kind, index);
    }
}

/* Returns about how many series they can have. */
static int64_t list_resources(struct run_survey *survey)
{
    const struct topology *grid = survey->replay.grid;
    const int32_t counts[RESOURCE_KINDS] = { grid->site_count,    grid->site_count,
                                             grid->site_count,    2 * grid->link_count,
                                             grid->storage_count, grid->node_count };
    int64_t series = grid->site_count + grid->storage_count;

    for (enum resource_kind kind = 0; kind < RESOURCE_KINDS; kind++) {
        survey->resource_counts[kind] = counts[kind];
        survey->resources[kind] = g_new(struct resource, (gsize)counts[kind]);
        for (int32_t i = 0; i < counts[kind]; i++) {
            survey->resources[kind][i] = (struct resource){
                .kind = kind, .index = i, .capacity = capacity_of(grid, kind, i)
            };
            series += kind != RESOURCE_PORT || grid->nodes[i].rate != UNLIMITED;
        }
    }
    survey->site_use = g_new0(double, (gsize)grid->site_count);
    survey->spaces = g_new0(struct space_survey, (gsize)grid->storage_count);
    for (int32_t i = 0; i < grid->node_count; i++) {
        const struct node *node = &grid->nodes[i];

        if (i == 0 || node[-1].site != node->site)
            LIST_APPEND(survey->bands, ((struct band){ node->first_core, 0, node->site }));
        survey->bands.items[survey->bands.count - 1].count += node->cores;
    }
    return series;
}

static void lay_out_time(struct run_survey *survey, int64_t series)
{
    const struct period window = survey->replay.window;
    int32_t bins = CHART_POINTS * MAX_FINENESS;

    while (bins > CHART_POINTS && bins * series > MAX_BINS_IN_ALL)
        bins /= 2;
    survey->span = (struct time_span){ window.start, MAX(window.end, window.start + SECOND), bins };
    survey->row_span = (struct time_span){ survey->span.start, survey->span.end, GANTT_COLUMNS };
    survey->row_cores = MAX((survey->replay.grid->cores + GANTT_MAX_ROWS - 1) / GANTT_MAX_ROWS, 1);
    survey->clock =
        survey->replay.dated ? survey->replay.clock : (struct local_clock){ .zero = -window.start };
}

static void each_series(struct run_survey *survey,
                        void (*visit)(struct series *, const struct time_span *))
{
    struct series *const whole[] = { &survey->busy,      &survey->closed,
                                     &survey->waiting,   &survey->recorded_waiting,
                                     &survey->dependent, &survey->held };

    for (size_t i = 0; i < G_N_ELEMENTS(whole); i++)
        visit(whole[i], &survey->span);
    for (enum resource_kind kind = 0; kind < RESOURCE_KINDS; kind++) {
        for (int32_t i = 0; i < survey->resource_counts[kind]; i++) {
            visit(&survey->resources[kind][i].used, &survey->span);
            visit(&survey->resources[kind][i].down, &survey->span);
            visit(&survey->resources[kind][i].slowed, &survey->span);
        }
    }
    for (int32_t i = 0; i < survey->resource_counts[RESOURCE_STORAGE]; i++)
        visit(&survey->spaces[i].held, &survey->span);
    for (int32_t i = 0; i < GANTT_MAX_ROWS; i++)
        visit(&survey->rows[i], &survey->row_span);
}

int survey_read(struct run_survey *survey, const char *folder, json_t *summary, struct error *err)
{
    *survey = (struct run_survey){
        .summary = summary,
        .recorded = !*text_at(summary, "synthetic", "arrivals", NULL) &&
                    number_at(summary, "waits", "recorded", "jobs", NULL) > 0,
    };
    if (finished_read(&survey->replay, folder, summary, err) < 0)
        return -1;
    lay_out_time(survey, list_resources(survey));
    survey_take_jobs(survey);
    if (survey_read_data(survey, err) < 0)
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
    for (enum resource_kind kind = 0; kind < RESOURCE_KINDS; kind++)
        g_free(survey->resources[kind]);
    g_free(survey->site_use);
    g_free(survey->spaces);
    LIST_FREE(survey->bands);
    finished_clear(&survey->replay);
}

struct usage resource_usage(const struct run_survey *survey, const struct resource *resource,
                            struct period when)
{
    const struct time_span *span = &survey->span;
    const double down = fmin(series_between(&resource->down, span, when.start, when.end), 1);
    const double offered =
        fmax(1 - down - series_between(&resource->slowed, span, when.start, when.end), 0);
    const double used = resource->capacity == UNLIMITED || resource->capacity == 0
                            ? 0
                            : series_between(&resource->used, span, when.start, when.end) /
                                  (double)resource->capacity;

    return (struct usage){ fmin(used, offered), offered, down };
}

double resource_load(const struct run_survey *survey, const struct resource *resource)
{
    const struct usage usage =
        resource_usage(survey, resource, (struct period){ survey->span.start, survey->span.end });

    return usage.offered > 0 ? usage.used / usage.offered : 0;
}

char *resource_name(const struct topology *grid, const struct resource *resource)
{
    static const char *const of_site[] = { "the cores", "the memory", "the GPUs" };

    if (resource->kind == RESOURCE_LINK)
        return g_strdup_printf("the link from %s to %s",
                               grid->vertices[topology_hop_start(grid, resource->index)].name,
                               grid->vertices[topology_hop_end(grid, resource->index)].name);
    if (resource->kind == RESOURCE_STORAGE)
        return g_strdup_printf("the bandwidth of %s", grid->storage[resource->index].name);
    if (resource->kind == RESOURCE_PORT)
        return g_strdup_printf("the network port of %s", grid->nodes[resource->index].name);
    if (grid->sites[resource->index].cores == grid->cores)
        return g_strdup(of_site[resource->kind]);
    return g_strdup_printf("%s of %s", of_site[resource->kind], grid->sites[resource->index].name);
}
