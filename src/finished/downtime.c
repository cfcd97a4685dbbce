/* The timeline of grid.xml: when each thing took no work. */
#include "finished/steps.h"

#include "text/json_values.h"

static int by_subject_and_time(const void *a, const void *b)
{
    const struct condition_change *x = a;
    const struct condition_change *y = b;

    if (x->element != y->element)
        return ORDER_OF(x->element, y->element);
    return x->index != y->index ? ORDER_OF(x->index, y->index) : ORDER_OF(x->time, y->time);
}

static void list_downtimes(struct finished_replay *replay)
{
    const struct topology *grid = replay->grid;
    g_autoptr(GArray) changes = g_array_new(FALSE, FALSE, sizeof(struct condition_change));

    g_array_append_vals(changes, grid->changes, (guint)grid->change_count);
    g_array_sort(changes, by_subject_and_time); /* stable, so the file's order decides an instant */
    for (guint i = 0; i < changes->len; i++) {
        const struct condition_change *change = &g_array_index(changes, struct condition_change, i);
        const bool is_last = i + 1 == changes->len || change[1].element != change->element ||
                             change[1].index != change->index;
        const struct downtime downtime = {
            { change->time, is_last ? NEVER : change[1].time },
            change->condition == CONDITION_DOWN ? DOWNTIME_DOWN : DOWNTIME_OFFLINE,
            change->element,
            change->index,
        };

        if (change->condition != CONDITION_UP && downtime.when.end > downtime.when.start)
            LIST_APPEND(replay->downtimes, downtime);
    }
    for (int32_t i = 0; i < grid->outage_count; i++) {
        const struct outage *outage = &grid->outages[i];
        const struct downtime downtime = {
            { outage->start, outage->end }, DOWNTIME_OUTAGE, outage->element, outage->index
        };

        LIST_APPEND(replay->downtimes, downtime);
    }
}

const GArray *finished_closures(const struct finished_replay *replay, enum element element,
                                int32_t index)
{
    return g_hash_table_lookup(replay->closures[element], GINT_TO_POINTER(index));
}

/* Periods come in order of their starts. */
static void close_all(const struct finished_replay *replay, enum element element,
                      const struct index_list *indexes, struct period when)
{
    for (int32_t i = 0; i < indexes->count; i++) {
        void *key = GINT_TO_POINTER(indexes->items[i]);
        GArray *periods = g_hash_table_lookup(replay->closures[element], key);

        if (!periods) {
            periods = g_array_new(FALSE, FALSE, sizeof when);
            g_hash_table_insert(replay->closures[element], key, periods);
        }

        struct period *last =
            periods->len ? &g_array_index(periods, struct period, periods->len - 1) : NULL;

        if (last && when.start <= last->end)
            last->end = MAX(last->end, when.end);
        else
            g_array_append_val(periods, when);
    }
}

static void close_for(const struct finished_replay *replay, struct downtime downtime)
{
    if (downtime.element != ELEMENT_SITE) {
        const struct index_list one = index_list_of(&downtime.index, 1);

        close_all(replay, downtime.element, &one, downtime.when);
        return;
    }

    const struct site *site = &replay->grid->sites[downtime.index];

    close_all(replay, ELEMENT_NODE, &site->nodes, downtime.when);
    if (downtime.kind == DOWNTIME_DOWN) {
        close_all(replay, ELEMENT_STORAGE, &site->storage, downtime.when);
        close_all(replay, ELEMENT_LINK, &replay->grid->vertices[site->vertex].links, downtime.when);
    }
}

static int by_start(const void *a, const void *b, void *unused)
{
    (void)unused;
    return ORDER_OF(((const struct downtime *)a)->when.start,
                    ((const struct downtime *)b)->when.start);
}

static void free_periods(void *periods)
{
    g_array_unref(periods);
}

void finished_find_downtime(struct finished_replay *replay)
{
    int64_t load;

    /* grid.xml has fitted dates as they were before --load. */
    if (parse_factor(text_at(replay->summary, "options", "load", NULL), &load, NULL) == 0)
        topology_move_fitted(replay->grid, replay->window.start, load);
    list_downtimes(replay);
    g_qsort_with_data(replay->downtimes.items, replay->downtimes.count,
                      sizeof *replay->downtimes.items, by_start, NULL);
    for (enum element element = 0; element < ELEMENT_KINDS; element++)
        replay->closures[element] = g_hash_table_new_full(NULL, NULL, NULL, free_periods);
    for (int32_t i = 0; i < replay->downtimes.count; i++)
        close_for(replay, replay->downtimes.items[i]);
}
