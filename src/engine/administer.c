/* Changes to the grid itself: its rules, its conditions and its topology. */
#include "engine/internal.h"

#include "grid/run/runs.h"
#include "grid/schedule/run_queue.h"
#include "grid/schedule/stranded.h"
#include "grid/state/conditions.h"

void engine_install_rules(struct engine *engine, const struct run_rules *rules)
{
    struct grid *grid = engine->grid;
    struct limits *limits = limits_create(rules, &grid->topology->rules);
    GHashTableIter iter;
    gpointer value;

    limits_destroy(engine->limits);
    engine->limits = limits;
    grid->hook = limits_hook(limits);
    g_hash_table_iter_init(&iter, grid->jobs);
    while (g_hash_table_iter_next(&iter, NULL, &value)) {
        struct job *job = value;

        job->hook_data = NULL;
        if (job->state == JOB_RUNNING && grid->hook.count)
            grid->hook.count(job, 1, limits);
    }
}

void engine_set_rules(struct engine *engine, const struct run_rules *rules)
{
    struct grid *grid = engine->grid;

    engine_install_rules(engine, rules);
    grid_touch(grid, ROW_RULES, 0);
    stranded_review(grid);
    jim_retry_starts(grid);
    for (int32_t site = 0; site < grid->topology->site_count; site++)
        run_queue_break_promises(grid, &grid->queues[site]);
    grid_tidy(grid);
}

const struct run_rules *engine_rules(const struct engine *engine)
{
    return limits_rules(engine->limits);
}

const struct topology *engine_topology(const struct engine *engine)
{
    return engine->grid->topology;
}

void engine_set_condition(struct engine *engine, enum element element, int32_t index,
                          enum condition condition)
{
    struct grid *grid = engine->grid;

    if (grid->conditions[element][index] == condition)
        return;
    condition_set(grid, element, index, condition);
    conditions_apply(grid);
    conditions_review(grid);
    grid_tidy(grid);
}

void engine_set_node(struct engine *engine, int32_t node, enum condition condition)
{
    engine_set_condition(engine, ELEMENT_NODE, node, condition);
}

enum condition engine_node_condition(const struct engine *engine, int32_t node)
{
    return condition_of(engine->grid, ELEMENT_NODE, node);
}

static bool keeps_its_work(const struct grid *grid, int32_t index, const struct topology *topology)
{
    const struct node *old = &grid->topology->nodes[index];
    const int32_t found = topology_find_node(topology, old->name);
    const slot_list *slots = &grid->slots[index];

    if (found == NONE || topology->nodes[found].site != old->site)
        return false;

    const struct node *node = &topology->nodes[found];
    const int64_t capacities[] = { node->cores, node->memory, node->gpus };

    for (enum node_part part = NODE_CORES; part <= NODE_GPUS; part++) {
        const struct profile *profile = &grid->firm->profiles[tables_node(grid->firm, index, part)];

        if (capacities[part] < profile->capacity - profile_min(profile, grid->now, grid->now))
            return false;
    }
    return slots->count == 0 ||
           slots->items[slots->count - 1].first + slots->items[slots->count - 1].count <=
               node->cores;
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

/* Afterwards no job that waits names a node, or a resource by its number. */
static void let_go_of_nodes(struct grid *grid, const GPtrArray *jobs,
                            const struct topology *topology)
{
    for (guint i = 0; i < jobs->len; i++) {
        struct job *job = g_ptr_array_index(jobs, i);

        if (job_is_waiting(job) && (job->hold != NODES_NONE || job->line == LINE_RESOURCE ||
                                    job->timer_kind == EVENT_BOOK))
            job_withdraw(grid, job);
    }
    for (int32_t i = 0; i < grid->topology->node_count; i++)
        if (grid->conditions[ELEMENT_NODE][i] != CONDITION_UP &&
            topology_find_node(topology, grid->topology->nodes[i].name) == NONE)
            condition_set(grid, ELEMENT_NODE, i, CONDITION_UP);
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
    engine->grid->sink.context = engine;
}

int engine_rebuild(struct engine *engine, const struct topology *topology,
                   const struct grid_options *options, struct error *err)
{
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(struct state_row));
    g_autoptr(GStringChunk) values = g_string_chunk_new(4096);

    engine_write_all(engine, copy_row, &(struct copied_rows){ rows, values });

    struct engine *made = engine_restore(topology, options, (void *)rows->data, rows->len,
                                         (struct record_sink){ 0 }, err);

    if (!made)
        return -1;
    take_over(engine, made);
    engine_destroy(made);
    conditions_review(engine->grid);
    grid_tidy(engine->grid);
    return 0;
}

int engine_reshape(struct engine *engine, const struct topology *topology, struct error *err)
{
    engine_run_until(engine, engine_now(engine));

    g_autoptr(GPtrArray) jobs = jobs_in_order(engine->grid);

    if (check_runs(engine->grid, jobs, topology, err) < 0)
        return -1;
    let_go_of_nodes(engine->grid, jobs, topology);
    return engine_rebuild(engine, topology, &engine->grid->options, err);
}
