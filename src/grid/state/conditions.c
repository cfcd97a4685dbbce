#include "grid/state/conditions.h"

struct conditions *conditions_create(const struct topology *topology)
{
    struct conditions *conditions = g_new0(struct conditions, 1);

    for (enum element kind = 0; kind < ELEMENT_KINDS; kind++)
        conditions->own[kind] = g_new0(uint8_t, (gsize)topology_element_count(topology, kind));
    conditions->era = 1;
    return conditions;
}

void conditions_destroy(struct conditions *conditions)
{
    for (enum element kind = 0; kind < ELEMENT_KINDS; kind++)
        g_free(conditions->own[kind]);
    g_free(conditions);
}

static enum condition down_with(const struct grid *grid, int32_t site)
{
    return site != NONE && grid->conditions->own[ELEMENT_SITE][site] == CONDITION_DOWN
               ? CONDITION_DOWN
               : CONDITION_UP;
}

static enum condition inherited(const struct grid *grid, enum element element, int32_t index)
{
    const struct topology *topology = grid->topology;

    if (element == ELEMENT_NODE)
        return grid->conditions->own[ELEMENT_SITE][topology->nodes[index].site];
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
    if (conditions_all_up(grid))
        return CONDITION_UP;

    const enum condition own = grid->conditions->own[element][index];
    const enum condition of_site = inherited(grid, element, index);

    return MAX(own, of_site);
}

void condition_restore(struct grid *grid, enum element element, int32_t index,
                       enum condition condition)
{
    uint8_t *own = &grid->conditions->own[element][index];

    grid->conditions->impaired += (condition != CONDITION_UP) - (*own != CONDITION_UP);
    grid->conditions->era++;
    *own = (uint8_t)condition;
    grid_touch(grid, ROW_CONDITIONS, 0);
}

void condition_set(struct grid *grid, enum element element, int32_t index, enum condition condition)
{
    const struct condition_record record = { element, index, condition };

    if (grid->conditions->own[element][index] == condition)
        return;
    condition_restore(grid, element, index, condition);
    grid_emit(grid, (struct record){ .kind = RECORD_CONDITION, .condition = &record });
}
