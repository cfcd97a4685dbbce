#include "grid/booking/timeline.h"

#include "grid/booking/books.h"
#include "grid/state/conditions.h"
#include "resource/overlaps.h"

#include <stdlib.h>

/* Beyond so many days a link counts as having its lowest rate, so that no plan is ever undone. */
#define DAYS_AHEAD 14

struct entry {
    int64_t time;
    int32_t place;                         /* among the topology's changes, and then its outages */
    const struct condition_change *change; /* NULL at the end of an outage */
};

struct timeline {
    struct condition_change *changes; /* the topology's, on the engine's clock */
    LIST_OF(struct entry) entries;
    int32_t next;
};

static int64_t on_clock(const struct grid *grid, int64_t time, bool dated)
{
    return dated || !grid->options.timeline_from_start ? time : later_by(grid->began, time);
}

static void close_node(struct grid *grid, int32_t node, int64_t start, int64_t end)
{
    const int32_t cores = tables_node(grid->firm, node, NODE_CORES);
    const int32_t pool = tables_pool(grid->firm, grid->topology->nodes[node].site);
    claim_list claims = { 0 };
    int64_t until;

    /* Only what is still free, for outages may overlap. */
    for (int64_t time = MAX(start, grid->now); time < end; time = until) {
        const int64_t left = profile_at(&grid->firm->profiles[cores], time, &until);

        until = MIN(until, end);
        tables_claim(grid->firm, &claims, (struct claim){ cores, time, until, left });
        if (pool != cores)
            tables_claim(grid->firm, &claims, (struct claim){ pool, time, until, left });
    }
    tables_take(grid->books->firm, &claims, 0);
    if (grid->promised)
        tables_take(grid->books->promised, &claims, 0);
    LIST_FREE(claims);
}

static void book_outage(struct grid *grid, const struct outage *outage)
{
    const struct index_list nodes = outage->element == ELEMENT_SITE
                                        ? grid->topology->sites[outage->index].nodes
                                        : index_list_of(&outage->index, 1);

    for (int32_t i = 0; i < nodes.count; i++)
        close_node(grid, nodes.items[i], on_clock(grid, outage->start, outage->dated),
                   on_clock(grid, outage->end, outage->dated));
}

void timeline_next_outage(const struct grid *grid, int32_t site, int64_t *start, int64_t *end)
{
    const struct topology *topology = grid->topology;

    *start = *end = NEVER;
    for (int32_t i = 0; i < topology->outage_count; i++) {
        const struct outage *outage = &topology->outages[i];
        const int64_t from = on_clock(grid, outage->start, outage->dated);
        const int64_t until = on_clock(grid, outage->end, outage->dated);
        const int32_t at =
            outage->element == ELEMENT_SITE ? outage->index : topology->nodes[outage->index].site;

        if (at == site && until > grid->now && from < *start) {
            *start = from;
            *end = until;
        }
    }
}

static int64_t lowest_rate(const struct link *link)
{
    int64_t lowest = link->rate;

    for (int32_t i = 0; i < link->daily_count; i++)
        lowest = MIN(lowest, link->daily[i].rate);
    return lowest;
}

static void change_rate(struct grid *grid, int32_t index, int64_t start, int64_t end, int64_t from,
                        int64_t to)
{
    const struct link *link = &grid->topology->links[index];
    struct tables *const tables[] = { grid->books->firm, grid->books->idle };

    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        for (int32_t hop = 2 * index; hop <= 2 * index + 1; hop++) {
            struct profile *profile = &tables[i]->profiles[tables_hop(tables[i], hop)];

            grid->books->releases[tables_hop(tables[i], hop)]++;
            fair_share_note(grid->fair_share, tables_hop(tables[i], hop));
            profile_forget(profile, grid->now);
            profile_add(profile, MAX(start, grid->now), end,
                        link_hop_rate(link, hop, to) - link_hop_rate(link, hop, from));
        }
    }
}

/* When the wall clock shows what it would show at that time, were it never changed. */
static int64_t by_wall_clock(const struct grid *grid, int64_t time)
{
    const struct site_rules *rules = &grid->topology->rules;

    return rules->clock_moves_rates ? local_clock_reaches(&rules->clock, time + rules->clock.zero)
                                    : time;
}

/* Raises the link from its lowest rate to those of the day. */
static void open_day(struct grid *grid, int32_t index, int64_t midnight)
{
    const struct link *link = &grid->topology->links[index];
    const int64_t lowest = lowest_rate(link);

    for (int32_t i = 0; i <= link->daily_count; i++)
        change_rate(
            grid, index, by_wall_clock(grid, midnight + (i > 0 ? link->daily[i - 1].time : 0)),
            by_wall_clock(grid, midnight + (i < link->daily_count ? link->daily[i].time : DAY)),
            lowest, link->daily[i > 0 ? i - 1 : link->daily_count - 1].rate);
}

static void open_days(struct grid *grid, int32_t first)
{
    const int64_t today = grid->now - grid->now % DAY;
    bool any = false;

    for (int32_t i = 0; i < grid->topology->link_count; i++) {
        const struct link *link = &grid->topology->links[i];

        if (link->daily_count == 0)
            continue;
        if (first == 0)
            change_rate(grid, i, grid->now, NEVER, link->rate, lowest_rate(link));
        if (first == 0 && by_wall_clock(grid, today) > grid->now)
            open_day(grid, i, today - DAY);
        for (int32_t day = first; day < DAYS_AHEAD; day++)
            open_day(grid, i, today + day * DAY);
        any = true;
    }
    if (any)
        grid_post(grid, EVENT_MIDNIGHT, today + DAY, 0);
}

void timeline_pass_midnight(struct grid *grid)
{
    open_days(grid, DAYS_AHEAD - 1);
}

static int by_time(const void *left, const void *right)
{
    const struct entry *a = left;
    const struct entry *b = right;

    return a->time != b->time ? (a->time > b->time) - (a->time < b->time) : a->place - b->place;
}

int64_t timeline_next(const struct grid *grid)
{
    const struct timeline *timeline = grid->timeline;

    return timeline->next < timeline->entries.count ? timeline->entries.items[timeline->next].time
                                                    : NEVER;
}

void timeline_begin(struct grid *grid, int64_t done)
{
    const struct topology *topology = grid->topology;
    struct timeline *timeline = grid->timeline = g_new0(struct timeline, 1);
    struct condition_change *changes = timeline->changes =
        g_memdup2(topology->changes, (gsize)topology->change_count * sizeof *changes);

    for (int32_t i = 0; i < topology->change_count; i++)
        changes[i].time = on_clock(grid, changes[i].time, changes[i].dated);
    overlaps_settle(changes, topology->change_count, true);
    for (int32_t i = 0; i < topology->change_count; i++)
        LIST_APPEND(timeline->entries, ((struct entry){ changes[i].time, i, &changes[i] }));
    for (int32_t i = 0; i < topology->outage_count; i++) {
        const struct outage *outage = &topology->outages[i];

        book_outage(grid, outage);
        LIST_APPEND(timeline->entries, ((struct entry){ on_clock(grid, outage->end, outage->dated),
                                                        topology->change_count + i, NULL }));
    }
    if (timeline->entries.count > 1)
        qsort(timeline->entries.items, (size_t)timeline->entries.count, sizeof(struct entry),
              by_time);
    while (timeline_next(grid) <= done)
        timeline->next++;
    open_days(grid, 0);
}

void timeline_destroy(struct timeline *timeline)
{
    if (!timeline)
        return;
    g_free(timeline->changes);
    LIST_FREE(timeline->entries);
    g_free(timeline);
}

bool timeline_advance(struct grid *grid)
{
    struct timeline *timeline = grid->timeline;
    bool changed = false;

    for (; timeline_next(grid) <= grid->now; timeline->next++) {
        const struct condition_change *change = timeline->entries.items[timeline->next].change;

        if (change)
            condition_set(grid, change->element, change->index, change->condition);
        changed |= change != NULL;
    }
    if (timeline_next(grid) != NEVER)
        grid_post(grid, EVENT_CHANGE, timeline_next(grid), 0);
    return changed;
}

bool timeline_brings_back(const struct grid *grid, int32_t storage)
{
    const struct timeline *timeline = grid->timeline;

    for (int32_t i = timeline->next; i < timeline->entries.count; i++) {
        const struct condition_change *change = timeline->entries.items[i].change;

        if (change && change->condition != CONDITION_DOWN &&
            ((change->element == ELEMENT_STORAGE && change->index == storage) ||
             (change->element == ELEMENT_SITE &&
              change->index == grid->topology->storage[storage].site)))
            return true;
    }
    return false;
}
