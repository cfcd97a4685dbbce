#include "grid/state/conditions.h"

#include "grid/booking/catalogue.h"
#include "grid/data/movement.h"

static enum condition down_with(const struct grid *grid, int32_t site)
{
    return site != NONE && grid->conditions[ELEMENT_SITE][site] == CONDITION_DOWN ? CONDITION_DOWN
                                                                                  : CONDITION_UP;
}

static enum condition inherited(const struct grid *grid, enum element element, int32_t index)
{
    const struct topology *topology = grid->topology;

    if (element == ELEMENT_NODE)
        return grid->conditions[ELEMENT_SITE][topology->nodes[index].site];
    if (element == ELEMENT_STORAGE)
        return down_with(grid, topology->storage[index].site);
    if (element == ELEMENT_SITE)
        return CONDITION_UP;

    const struct link *link = &topology->links[index];

    return MAX(down_with(grid, topology->vertices[link->from].site),
               down_with(grid, topology->vertices[link->to].site));
}

enum condition condition_of(const struct grid *grid, enum element element, int32_t index)
{
    if (grid->impaired == 0)
        return CONDITION_UP;

    const enum condition own = grid->conditions[element][index];
    const enum condition of_site = inherited(grid, element, index);

    return MAX(own, of_site);
}

void condition_set(struct grid *grid, enum element element, int32_t index, enum condition condition)
{
    uint8_t *own = &grid->conditions[element][index];

    grid->impaired += (condition != CONDITION_UP) - (*own != CONDITION_UP);
    *own = (uint8_t)condition;
    grid_touch(grid, ROW_CONDITIONS, 0);
}

static bool is_closed(const struct grid *grid, enum element element, int32_t index)
{
    return condition_of(grid, element, index) != CONDITION_UP;
}

void conditions_apply(struct grid *grid)
{
    const struct topology *topology = grid->topology;
    g_autofree bool *closed_links = g_new(bool, (gsize)topology->link_count);

    grid->era++;
    grid->turn++;
    for (int32_t i = 0; i < topology->node_count; i++)
        fitter_close_node(grid->fitter, i, is_closed(grid, ELEMENT_NODE, i));
    for (int32_t i = 0; i < topology->link_count; i++)
        closed_links[i] = is_closed(grid, ELEMENT_LINK, i);
    network_destroy(grid->network);
    grid->network = network_create(topology, movement_idle_metric(grid), closed_links);
    for (int32_t i = 0; i < grid->catalogue->files.count; i++) {
        const struct file *file = grid->catalogue->files.items[i];

        for (int32_t j = 0; j < file->replicas.count; j++)
            file->replicas.items[j]->closed =
                is_closed(grid, ELEMENT_STORAGE, file->replicas.items[j]->storage);
    }
}
