#include "server/store/node_rows.h"

#include "server/store/rows.h"

struct topology *topology_without_nodes(const struct topology *grid)
{
    struct topology *copy = topology_copy_network(grid);

    for (int32_t i = 0; i < grid->file_count; i++)
        topology_add_file(copy, &grid->files[i], NULL);
    return copy;
}

/* Each node is an array: name, site, cores, GPUs, speed, memory, rate, properties, arch, os. */
void node_rows_save(struct store *store, const struct topology *topology)
{
    json_auto_t *all = json_array();

    for (int32_t i = 0; i < topology->node_count; i++) {
        const struct node *node = &topology->nodes[i];

        json_array_append_new(all, json_pack("[siiiIIIs?s?s?]", node->name, node->site, node->cores,
                                             node->gpus, (json_int_t)node->speed,
                                             (json_int_t)node->memory, (json_int_t)node->rate,
                                             node->properties, node->arch, node->os));
    }
    row_put_json(store, "nodes", 0, all);
}

static bool add_node(struct topology *topology, json_t *json)
{
    struct node node = { 0 };
    json_int_t speed, memory, rate;
    json_t *properties, *arch, *os;

    if (json_unpack(json, "[siiiIIIooo]", &node.name, &node.site, &node.cores, &node.gpus, &speed,
                    &memory, &rate, &properties, &arch, &os) < 0 ||
        node.site < 0 || node.site >= topology->site_count)
        return false;
    node.speed = speed;
    node.memory = memory;
    node.rate = rate;
    node.properties = json_string_value(properties);
    node.arch = json_string_value(arch);
    node.os = json_string_value(os);
    return topology_add_node(topology, &node, NULL) >= 0;
}

struct loader {
    const struct topology *grid;
    struct topology *topology;
};

static int load_nodes(const struct store_row *row, void *context, struct error *err)
{
    struct loader *loader = context;
    json_auto_t *all = json_loadb(row->value, row->length, 0, NULL);

    if (!json_is_array(all) || loader->topology)
        return row_damaged(row, err);
    loader->topology = topology_without_nodes(loader->grid);
    for (size_t i = 0; i < json_array_size(all); i++)
        if (!add_node(loader->topology, json_array_get(all, i)))
            return row_damaged(row, err);
    topology_copy_timeline_and_rules(loader->topology, loader->grid);
    return 0;
}

int node_rows_load(struct store *store, const struct topology *grid, struct topology **topology,
                   struct error *err)
{
    struct loader loader = { .grid = grid };
    const int result = store_each(store, STORE_SERVER, "nodes", load_nodes, &loader, err);

    *topology = loader.topology;
    return result;
}
