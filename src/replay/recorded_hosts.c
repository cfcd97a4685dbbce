#include "replay/recorded_hosts.h"

#include "study/infer_grid.h"

#include <string.h>

static bool has_all(const struct topology *grid, const char *host, char *const *properties)
{
    const int32_t node = topology_find_node(grid, host);

    while (*properties && topology_node_has(grid, node, *properties))
        properties++;
    return !*properties;
}

/* Whether enough of the cores lie on nodes that have those properties. */
static bool are_met(const struct shape *shape, const char *properties, const struct topology *grid,
                    const GArray *chunks)
{
    g_auto(GStrv) words = g_strsplit(properties, ":", -1);
    int64_t missing = 0;

    for (const struct chunk *asked = shape->chunks; asked < shape->chunks + shape->chunk_count;
         asked++)
        if (g_strcmp0(asked->properties, properties) == 0)
            missing += (int64_t)asked->count * asked->cores;
    for (guint i = 0; i < chunks->len && missing > 0; i++) {
        const struct chunk *held = &g_array_index(chunks, struct chunk, i);

        missing -= has_all(grid, held->host, words) ? held->cores : 0;
    }
    return missing <= 0;
}

bool recorded_hosts_list(const struct workload *workload, int32_t row, const struct topology *grid,
                         int32_t origin, GArray *chunks)
{
    const struct slice hosts = workload_run(workload, row).hosts;
    const struct shape *shape = workload_shape(workload, row);
    bool needs_gpus = false; /* it does not on a grid that describes none */

    for (int32_t i = 0; i < shape->chunk_count; i++)
        needs_gpus = needs_gpus || shape->chunks[i].gpus > 0;
    /* A log's hosts do not say what each gave of a consumable. */
    for (int32_t i = 0; i < grid->consumable_count; i++)
        if (shape_use(shape, grid->consumables[i]) > 0)
            return false;
    g_array_set_size(chunks, 0);
    for (int32_t i = 0; i < hosts.count; i++) {
        const struct host_share *share = &workload->shares.items[hosts.first + i];
        const int32_t index =
            infer_node_of_host(grid, names_text(workload->hosts, share->host), origin);
        const struct node *node = index == NONE ? NULL : &grid->nodes[index];
        const struct chunk chunk = { .count = 1,
                                     .cores = share->cores,
                                     .gpus = needs_gpus ? share->gpus : 0,
                                     .memory = share->memory,
                                     .host = node ? (char *)node->name : NULL };

        if (!node || node->cores < chunk.cores || node->gpus < chunk.gpus ||
            node->memory < chunk.memory)
            return false;
        g_array_append_val(chunks, chunk);
    }
    for (int32_t i = 0; i < shape->chunk_count; i++)
        if (shape->chunks[i].properties &&
            !are_met(shape, shape->chunks[i].properties, grid, chunks))
            return false;
    return hosts.count > 0;
}
