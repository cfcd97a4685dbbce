/* The use of links, ports, storage bandwidth, space, memory and GPUs, and what each could offer. */
#include "report/survey.h"

#include "text/json_values.h"

#include <math.h>

/* All three tables have the first three. */
enum { START, END, PLACE, ROUTE, BYTES, SOURCE, TARGET };
enum { MEMORY = PLACE + 1, GPUS };
enum { TIME, EVENT, SIZE = PLACE + 1 };

static void carry(struct run_survey *survey, enum resource_kind kind, int32_t index,
                  struct period when, double bytes)
{
    if (index == NONE)
        return;

    struct resource *resource = &survey->resources[kind][index];

    resource->bytes += bytes;
    if (when.end > when.start && (kind != RESOURCE_PORT || resource->capacity != UNLIMITED))
        series_add(&resource->used, &survey->span, when.start, when.end,
                   bytes * (double)SECOND / (double)(when.end - when.start));
}

static void take_stretch(struct row *row, void *context)
{
    struct run_survey *survey = context;
    const struct finished_replay *replay = &survey->replay;
    const struct finished_route *route = finished_route_in(replay, row, ROUTE);
    const struct period when = { cell_time(row, START), cell_time(row, END) };
    const double bytes = (double)cell_number(row, BYTES);

    for (int32_t i = 0; route && i < route->hops.count; i++)
        carry(survey, RESOURCE_LINK, route->hops.items[i], when, bytes);
    for (int32_t column = SOURCE; column <= TARGET; column++)
        carry(survey, RESOURCE_STORAGE,
              finished_name_in(replay, row, column, topology_find_storage), when, bytes);
    carry(survey, RESOURCE_PORT, finished_name_in(replay, row, PLACE, topology_find_node), when,
          bytes);
}

static void take_share(struct row *row, void *context)
{
    struct run_survey *survey = context;
    const int32_t node = finished_name_in(&survey->replay, row, PLACE, topology_find_node);

    for (int32_t column = MEMORY; node != NONE && column <= GPUS; column++) {
        struct resource *sites =
            survey->resources[column == MEMORY ? RESOURCE_MEMORY : RESOURCE_GPUS];

        series_add(&sites[survey->replay.grid->nodes[node].site].used, &survey->span,
                   cell_time(row, START), cell_time(row, END), (double)cell_number(row, column));
    }
}

static void hold(struct run_survey *survey, int32_t storage, int64_t time, double bytes)
{
    struct space_survey *space = &survey->spaces[storage];

    series_add(&space->held, &survey->span, time, NEVER, bytes);
    series_add(&survey->held, &survey->span, time, NEVER, bytes);
    space->level += bytes;
    space->peak = MAX(space->peak, space->level);
}

static void take_event(struct row *row, void *context)
{
    struct run_survey *survey = context;
    const bool removed = g_str_equal(row->cells[EVENT], "removed");

    if (!removed && !g_str_equal(row->cells[EVENT], "booked"))
        return;

    const int32_t storage = finished_name_in(&survey->replay, row, PLACE, topology_find_storage);
    const double bytes = (double)cell_number(row, SIZE);

    survey->removals += removed;
    if (storage != NONE)
        hold(survey, storage, cell_time(row, TIME), removed ? -bytes : bytes);
}

static void take_closures(struct run_survey *survey, struct resource *resource,
                          const GArray *closures, double share)
{
    for (guint i = 0; closures && i < closures->len; i++) {
        const struct period when = g_array_index(closures, struct period, i);

        series_add(&resource->down, &survey->span, when.start, when.end, share);
    }
}

static void take_node_closures(struct run_survey *survey, int32_t index)
{
    const struct node *node = &survey->replay.grid->nodes[index];
    const GArray *closures = finished_closures(&survey->replay, ELEMENT_NODE, index);

    for (enum resource_kind kind = RESOURCE_MEMORY; kind <= RESOURCE_GPUS; kind++) {
        struct resource *whole = &survey->resources[kind][node->site];

        if (whole->capacity != UNLIMITED && whole->capacity > 0)
            take_closures(survey, whole, closures,
                          (double)(kind == RESOURCE_GPUS ? node->gpus : node->memory) /
                              (double)whole->capacity);
    }
}

/* Where a bin is longer than a day, the mean of the day serves. */
static void take_daily_rates(struct run_survey *survey, struct resource *hop, int64_t ahead)
{
    const struct link *link = &survey->replay.grid->links[hop->index / 2];
    const struct time_span *span = &survey->span;
    const struct local_clock *clock = &survey->replay.clock;
    const bool coarse = (span->end - span->start) / DAY > span->bins;

    for (int32_t i = 0; i < link->daily_count; i++) {
        const int64_t from = link->daily[i].time;
        const int64_t to =
            i + 1 < link->daily_count ? link->daily[i + 1].time : link->daily[0].time + DAY;
        const double lost = 1 - (double)link->daily[i].rate / (double)link->rate;

        if (coarse)
            series_add(&hop->slowed, span, span->start, span->end,
                       lost * (double)(to - from) / (double)DAY);
        for (int64_t day = (span->start / DAY - 2) * DAY - ahead; !coarse && day < span->end + DAY;
             day += DAY)
            series_add(&hop->slowed, span, local_clock_reaches(clock, clock->zero + day + from),
                       local_clock_reaches(clock, clock->zero + day + to), lost);
    }
}

static void take_limits(struct run_survey *survey)
{
    const struct finished_replay *replay = &survey->replay;
    const double ahead = fmax(number_at(survey->summary, "time_of_day_at_zero", NULL), 0);

    for (int32_t i = 0; i < survey->resource_counts[RESOURCE_LINK]; i++) {
        struct resource *hop = &survey->resources[RESOURCE_LINK][i];

        if (hop->bytes == 0)
            continue;
        take_closures(survey, hop, finished_closures(replay, ELEMENT_LINK, i / 2), 1);
        take_daily_rates(survey, hop, llround(fmin(ahead * (double)SECOND, (double)DAY)));
    }
    for (int32_t i = 0; i < replay->grid->storage_count; i++)
        take_closures(survey, &survey->resources[RESOURCE_STORAGE][i],
                      finished_closures(replay, ELEMENT_STORAGE, i), 1);
    for (int32_t i = 0; i < replay->grid->node_count; i++)
        take_node_closures(survey, i);
}

int survey_read_data(struct run_survey *survey, struct error *err)
{
    static const char *const stretches[] = { "start", "end",    "node",   "route",
                                             "bytes", "source", "target", NULL };
    static const char *const shares[] = { "start", "end", "node", "memory", "gpus", NULL };
    static const char *const events[] = { "time", "event", "resource", "bytes", NULL };
    const struct finished_replay *replay = &survey->replay;

    for (int32_t i = 0; i < replay->grid->file_count; i++) {
        const struct initial_file *file = &replay->grid->files[i];

        for (int32_t copy = 0; copy < file->storage.count; copy++)
            hold(survey, file->storage.items[copy], 0, (double)file->size);
    }
    if (finished_table(replay, "transfers.csv", stretches, take_stretch, survey, err) < 0 ||
        finished_table(replay, "local.csv", stretches, take_stretch, survey, err) < 0 ||
        finished_table(replay, "shares.csv", shares, take_share, survey, err) < 0 ||
        finished_table(replay, "events.csv", events, take_event, survey, err) < 0)
        return -1;
    take_limits(survey);
    return 0;
}
