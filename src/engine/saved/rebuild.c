/* Changes that no running engine can take, to its topology or its options: it is made anew from its
 * own rows. */
#include "engine/engine.h"
#include "engine/foresight.h"
#include "engine/internal.h"
#include "grid/booking/nodes.h"
#include "grid/data/replication.h"
#include "grid/faults.h"
#include "grid/run/lifecycle.h"
#include "grid/schedule/reception.h"
#include "grid/state/advances.h"
#include "grid/state/conditions.h"
#include "grid/state/run_queue.h"
#include "resource/amounts.h"
#include "resource/consumables.h"

#include <string.h>

static bool keeps_its_work(const struct grid *grid, int32_t index, const struct topology *topology)
{
    const struct node *old = &grid->topology->nodes[index];
    const int32_t found = topology_find_node(topology, old->name);

    if (found == NONE || topology->nodes[found].site != old->site)
        return false;

    const struct node *node = &topology->nodes[found];
    const int64_t capacities[] = { node->cores, node->memory, node->gpus };

    for (enum node_part part = NODE_CORES; part <= NODE_GPUS; part++) {
        const struct profile *profile = &grid->firm->profiles[tables_node(grid->firm, index, part)];

        if (capacities[part] < profile->capacity - profile_min(profile, grid->now, grid->now))
            return false;
    }
    for (int32_t i = 0; i < grid->topology->consumable_count; i++) {
        const char *name = grid->topology->consumables[i];

        if (amounts_of(node->consumables, name) < consumables_in_use(grid->firm, index, name))
            return false;
    }
    return nodes_slots_end(grid, index) <= node->cores;
}

static int check_runs(const struct grid *grid, const GPtrArray *jobs,
                      const struct topology *topology, struct error *err)
{
    for (guint i = 0; i < jobs->len; i++) {
        const struct job *job = g_ptr_array_index(jobs, i);

        for (int32_t j = 0; j < job->nodes.shares.count && !job_is_waiting(job); j++)
            if (!keeps_its_work(grid, job->nodes.shares.items[j].node, topology))
                return error_set(err, ERR_STATE, "a job is using node %s",
                                 grid->topology->nodes[job->nodes.shares.items[j].node].name);
    }
    return 0;
}

static bool keeps_its_size(const struct node *old, const struct topology *topology)
{
    const int32_t found = topology_find_node(topology, old->name);
    const struct node *node = found == NONE ? NULL : &topology->nodes[found];

    return node && node->site == old->site && node->cores >= old->cores &&
           node->memory >= old->memory && node->gpus >= old->gpus;
}

static int check_advance(const struct grid *grid, const struct advance *advance,
                         const struct topology *topology, struct error *err)
{
    for (int32_t i = 0; i < advance->occurrences.count; i++) {
        const struct allocation *occurrence = &advance->occurrences.items[i];

        for (int32_t j = 0; j < occurrence->shares.count; j++) {
            const struct node *node = &grid->topology->nodes[occurrence->shares.items[j].node];

            if (!keeps_its_size(node, topology))
                return error_set(err, ERR_STATE, "the reservation %s has node %s", advance->queue,
                                 node->name);
        }
    }
    return 0;
}

/* Afterwards no job that waits names a node, or a resource by its number. */
static void let_go_of_nodes(struct grid *grid, const GPtrArray *jobs,
                            const struct topology *topology)
{
    for (guint i = 0; i < jobs->len; i++) {
        struct job *job = g_ptr_array_index(jobs, i);

        if (job_is_waiting(job) && (job->booking != NODES_NONE || job->waits_in == WAIT_RESOURCE ||
                                    job->timer_kind == EVENT_BOOK))
            job_withdraw(grid, job);
    }
    for (int32_t i = 0; i < grid->topology->node_count; i++)
        if (grid->conditions->own[ELEMENT_NODE][i] != CONDITION_UP &&
            topology_find_node(topology, grid->topology->nodes[i].name) == NONE)
            condition_restore(grid, ELEMENT_NODE, i, CONDITION_UP);
}

struct copied_rows {
    GArray *rows;
    GStringChunk *values;
};

static void copy_row(const struct state_row *row, void *context)
{
    const struct copied_rows *copied = context;
    const struct state_row copy = { row->kind, row->key,
                                    g_string_chunk_insert(copied->values, row->value) };

    g_array_append_val(copied->rows, copy);
}

/* The engine keeps its address, its sink and its list of changed rows; the rest is exchanged. */
static void take_over(struct engine *engine, struct engine *made)
{
    const struct engine old = *engine;

    for (enum row_kind kind = 0; kind < ROW_KINDS; kind++) {
        GHashTable *changed = made->grid->changed[kind];

        made->grid->changed[kind] = old.grid->changed[kind];
        old.grid->changed[kind] = changed;
    }
    *engine = *made;
    *made = old;
    made->saved_header = engine->saved_header;
    engine->saved_header = old.saved_header;
    engine->sink = old.sink;
    engine->reaction = old.reaction;
    engine->walltimes_assumed = old.walltimes_assumed;
    engine->grid->listener.context = engine;
}

/* They are in no row. */
static void carry_alarms(const struct grid *old, struct engine *made)
{
    const struct event *event;

    for (size_t i = 0; (event = agenda_at(&old->events, i)); i++)
        if (event->kind == EVENT_ALARM)
            engine_set_alarm(made, event->time, event->id);
}

/* No job that waits may hold what the new topology and options do not have. */
static int rebuild(struct engine *engine, const struct topology *topology,
                   const struct grid_options *options, struct error *err)
{
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(struct state_row));
    g_autoptr(GStringChunk) values = g_string_chunk_new(4096);

    engine_export_all(engine, copy_row, &(struct copied_rows){ rows, values });

    struct engine *made = engine_restore(topology, options, (void *)rows->data, rows->len,
                                         (struct record_sink){ 0 }, err);

    if (!made)
        return -1;
    carry_alarms(engine->grid, made);
    take_over(engine, made);
    engine_destroy(made);
    faults_review(engine->grid);
    grid_tidy(engine->grid);
    return 0;
}

int engine_reshape(struct engine *engine, const struct topology *topology, struct error *err)
{
    engine_run_until(engine, engine_now(engine));

    g_autoptr(GPtrArray) jobs = jobs_in_order(engine->grid);

    if (check_runs(engine->grid, jobs, topology, err) < 0)
        return -1;
    for (guint i = 0; engine->grid->advances && i < engine->grid->advances->len; i++)
        if (check_advance(engine->grid, engine->grid->advances->pdata[i], topology, err) < 0)
            return -1;
    let_go_of_nodes(engine->grid, jobs, topology);
    return rebuild(engine, topology, &engine->grid->options, err);
}

static bool places_alike(const struct grid_options *old, struct grid_options other)
{
    const struct engine_option *option;

    other.discipline = old->discipline;
    other.order = old->order;
    for (size_t i = 0; (option = engine_option_at(i)); i++)
        if (strcmp(engine_options_get(old, option->name).text,
                   engine_options_get(&other, option->name).text) != 0)
            return false;
    return true;
}

int engine_switch_options(struct engine *engine, const struct grid_options *options,
                          struct error *err)
{
    struct grid *grid = engine->grid;
    const bool alike = places_alike(&grid->options, *options);

    if (engine_options_check(options, err) < 0)
        return -1;
    if (alike && options->discipline == grid->options.discipline &&
        options->order == grid->options.order)
        return 0;
    engine_run_until(engine, grid->now);

    g_autoptr(GPtrArray) jobs = jobs_in_order(grid);

    for (guint i = 0; i < jobs->len; i++) {
        struct job *job = jobs->pdata[i];

        if (job_is_waiting(job) && job->state != JOB_HELD &&
            (!alike || job->waits_in == WAIT_PERIOD))
            job_withdraw(grid, job);
        else if (job->booking == NODES_PROMISED)
            nodes_lift_promise(grid, job);
    }
    reception_set_timer(grid, NEVER);
    if (options->replication != grid->options.replication)
        replication_set_timer(grid, NEVER);
    if (rebuild(engine, grid->topology, options, err) < 0)
        return -1;
    run_queues_break_promises(engine->grid);
    return 0;
}
