#include "grid/state/grid.h"

#include "grid/booking/catalogue.h"
#include "grid/booking/timeline.h"
#include "grid/data/movement.h"
#include "grid/data/transfers.h"
#include "grid/estimate/information.h"
#include "grid/estimate/placement_view.h"
#include "grid/state/discipline.h"
#include "grid/state/job.h"
#include "grid/state/model.h"

#include <string.h>

static gint compare_names(gconstpointer a, gconstpointer b, gpointer unused)
{
    (void)unused;
    return strcmp(a, b);
}

static struct policy_state policy_state_for(int64_t seed, const char *purpose)
{
    return (struct policy_state){ rng_stream(seed, purpose),
                                  g_tree_new_full(compare_names, NULL, g_free, g_free) };
}

int32_t policy_random(struct policy_state *state, int32_t below)
{
    return (int32_t)rng_below(&state->rng, MAX(below, 1));
}

int64_t policy_counter(const struct policy_state *state, const char *name)
{
    const int64_t *counter = g_tree_lookup(state->counters, name);

    return counter ? *counter : 0;
}

void policy_set_counter(struct policy_state *state, const char *name, int64_t value)
{
    int64_t *counter = g_tree_lookup(state->counters, name);

    if (!counter) {
        counter = g_new0(int64_t, 1);
        g_tree_insert(state->counters, g_strdup(name), counter);
    }
    *counter = value;
}

static void create_agents(struct grid *grid)
{
    const struct topology *topology = grid->topology;

    grid->agents = g_new0(struct site_agent, (gsize)topology->site_count);
    grid->queues = g_new0(struct run_queue, (gsize)topology->site_count);
    for (int32_t i = 0; i < topology->site_count; i++) {
        struct site_agent *agent = &grid->agents[i];

        grid->queues[i].timer = NEVER;
        agent->queue = &grid->queues[grid->options.model->central ? 0 : i];
        agent->queue->idle_cores += topology->sites[i].cores;
        agent->used_since = grid->now;
    }
}

struct grid *grid_create(const struct topology *topology, const struct grid_options *options,
                         int64_t now, struct record_sink sink)
{
    struct grid *grid = g_new0(struct grid, 1);

    grid->topology = topology;
    grid->options = *options;
    grid->sink = sink;
    grid->now = grid->began = now;
    grid->turn = grid->era = 1;
    grid->batch_timer = grid->push_timer = NEVER;
    grid->firm = tables_create(topology, &grid->now);
    grid->idle = tables_create(topology, &grid->now);
    grid->promised = options->discipline->promises ? tables_create(topology, &grid->now) : NULL;
    grid->needs = needs_create(topology);
    grid->fitter = fitter_create(topology);
    grid->network = network_create(topology, movement_idle_metric(grid), NULL);
    grid->catalogue = catalogue_create(topology);
    grid->gis = gis_create(grid);
    grid->view = placement_view_create(grid);
    grid->jobs = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)job_free);
    grid->transfers = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)transfer_free);
    grid->strings = g_string_chunk_new(4096);
    grid->waiters = g_new0(struct waiters *, (gsize)grid->firm->count);
    grid->slots = g_new0(slot_list, (gsize)topology->node_count);
    grid->placement_state = policy_state_for(options->seed, "placement");
    grid->order_state = policy_state_for(options->seed, "order");
    for (enum element kind = 0; kind < ELEMENT_KINDS; kind++)
        grid->conditions[kind] = g_new0(uint8_t, (gsize)topology_element_count(topology, kind));
    create_agents(grid);
    return grid;
}

void grid_tidy(struct grid *grid)
{
    while (grid->retired.count > 0)
        job_free(grid->retired.items[--grid->retired.count]);
    grid->turn++;
}

static void destroy_queues(struct grid *grid)
{
    for (int32_t i = 0; i < grid->topology->site_count; i++) {
        job_queue_clear(&grid->queues[i].jobs);
        job_queue_clear(&grid->agents[i].for_space.jobs);
    }
    for (int32_t i = 0; i < grid->firm->count; i++) {
        if (grid->waiters[i])
            job_queue_clear(&grid->waiters[i]->jobs);
        g_free(grid->waiters[i]);
    }
    job_queue_clear(&grid->batch);
    job_queue_clear(&grid->stranded);
    job_queue_clear(&grid->offered.jobs);
    g_free(grid->waiters);
    g_free(grid->queues);
    g_free(grid->agents);
    events_clear(&grid->events);
    events_clear(&grid->chores);
}

void grid_destroy(struct grid *grid)
{
    grid_tidy(grid);
    destroy_queues(grid);
    g_hash_table_destroy(grid->jobs);
    g_hash_table_destroy(grid->transfers);
    for (int32_t i = 0; i < ROW_KINDS; i++)
        g_clear_pointer(&grid->changed[i], g_hash_table_destroy);
    for (int32_t i = 0; i < grid->topology->node_count; i++)
        LIST_FREE(grid->slots[i]);
    g_free(grid->slots);
    for (enum element kind = 0; kind < ELEMENT_KINDS; kind++)
        g_free(grid->conditions[kind]);
    timeline_destroy(grid->timeline);
    g_tree_destroy(grid->placement_state.counters);
    g_tree_destroy(grid->order_state.counters);
    g_string_chunk_free(grid->strings);
    gis_destroy(grid->gis);
    placement_view_destroy(grid->view);
    catalogue_destroy(grid->catalogue);
    network_destroy(grid->network);
    fitter_destroy(grid->fitter);
    needs_destroy(grid->needs);
    tables_destroy(grid->firm);
    tables_destroy(grid->idle);
    tables_destroy(grid->promised);
    LIST_FREE(grid->retired);
    LIST_FREE(grid->claims);
    LIST_FREE(grid->found.shares);
    g_free(grid);
}

const char *grid_phrase(struct grid *grid, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    return g_string_chunk_insert_const(grid->strings, text);
}
