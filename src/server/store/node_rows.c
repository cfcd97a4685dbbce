#include "server/store/node_rows.h"

#include "server/store/rows.h"

struct topology *topology_without_nodes(const struct topology *grid)
{
    struct topology *copy = topology_copy_network(grid);

    for (int32_t i = 0; i < grid->file_count; i++)
        topology_add_file(copy, &grid->files[i], NULL);
    return copy;
}

/* The row lists the nodes in their order. An item is either one node, or a run of nodes that are
 * as the system's grid file has them, and are stored only there. */
struct unchanged_run {
    int32_t first; /* in the grid */
    int32_t count; /* 0 for a node that is written out */
};

static void archive_run(struct archive item, struct unchanged_run *run, const struct topology *grid)
{
    archive_index(item, "count", &run->count, 0, grid->node_count + 1);
    archive_index(item, "first", &run->first, 0, grid->node_count - run->count + 1);
}

/* strings is for loading. */
static void archive_node(struct archive item, struct node *node, const struct topology *grid,
                         GStringChunk *strings)
{
    static const char *const sharings[] = { "as-asked", "on-request", "never", "always", NULL };

    archive_text(item, "name", &node->name, strings);
    archive_index(item, "site", &node->site, 0, grid->site_count);
    archive_int32(item, "cores", &node->cores, 1);
    archive_int32(item, "gpus", &node->gpus, 0);
    archive_number(item, "speed", &node->speed, FACTOR_ONE);
    archive_number(item, "memory", &node->memory, UNLIMITED);
    archive_number(item, "scratch", &node->scratch, 0);
    archive_number(item, "rate", &node->rate, UNLIMITED);
    archive_number(item, "idle_power", &node->idle_power, 0);
    archive_number(item, "busy_power", &node->busy_power, 0);
    archive_text(item, "properties", &node->properties, strings);
    archive_text(item, "consumables", &node->consumables, strings);
    archive_text(item, "values", &node->values, strings);
    node->sharing =
        (enum node_sharing)archive_word(item, "sharing", (int32_t)node->sharing, sharings);
    archive_text(item, "arch", &node->arch, strings);
    archive_text(item, "os", &node->os, strings);
    if (!node->name)
        archive_fail(item, "name");
}

static struct unchanged_run run_at(const struct topology *topology, int32_t index,
                                   const struct topology *grid)
{
    const struct node *nodes = &topology->nodes[index];
    struct unchanged_run run = { MAX(topology_find_node(grid, nodes->name), 0), 0 };

    while (index + run.count < topology->node_count && run.first + run.count < grid->node_count &&
           g_str_equal(nodes[run.count].name, grid->nodes[run.first + run.count].name) &&
           nodes_are_alike(&nodes[run.count], &grid->nodes[run.first + run.count]))
        run.count++;
    return run;
}

void node_rows_save(struct store *store, const struct topology *topology,
                    const struct topology *grid)
{
    g_auto(archive_t) archive = archive_create();

    for (int32_t i = 0; i < topology->node_count;) {
        const struct archive item = archive_append(archive, "nodes");
        struct unchanged_run run = run_at(topology, i, grid);
        struct node node = topology->nodes[i];

        if (run.count)
            archive_run(item, &run, grid);
        else
            archive_node(item, &node, topology, NULL);
        i += MAX(run.count, 1);
    }
    row_put(store, "nodes", 0, archive);
}

static void load_item(struct archive item, struct topology *topology, const struct topology *grid,
                      GStringChunk *strings)
{
    struct unchanged_run run;
    struct node node = { 0 };

    archive_run(item, &run, grid);
    if (!run.count)
        archive_node(item, &node, topology, strings);
    for (int32_t i = 0; i < MAX(run.count, 1) && !*item.fault; i++)
        if (topology_add_node(topology, run.count ? &grid->nodes[run.first + i] : &node, NULL) < 0)
            archive_fail(item, "nodes");
}

struct node_loader {
    const struct topology *grid;
    struct topology *topology;
};

static int load_nodes(const struct store_row *row, void *context, struct error *err)
{
    struct node_loader *loader = context;
    g_auto(archive_t) archive = archive_parse(row->value, row->length);
    g_autoptr(GStringChunk) strings = g_string_chunk_new(1 << 12);
    const int32_t count = archive_list(archive, "nodes", 0);

    if (loader->topology)
        return row_damaged(row, err);
    loader->topology = topology_without_nodes(loader->grid);
    for (int32_t i = 0; i < count; i++)
        load_item(archive_item(archive, "nodes", i), loader->topology, loader->grid, strings);
    if (*archive.fault)
        return row_damaged(row, err);
    topology_copy_timeline_and_rules(loader->topology, loader->grid);
    return 0;
}

int node_rows_load(struct store *store, const struct topology *grid, struct topology **topology,
                   struct error *err)
{
    struct node_loader loader = { .grid = grid };
    const int result = store_each(store, STORE_SERVER, "nodes", load_nodes, &loader, err);

    *topology = loader.topology;
    return result;
}
