/* Copies of a topology, made through the calls that build one. */
#include "resource/topology.h"

bool nodes_are_alike(const struct node *a, const struct node *b)
{
    return a->site == b->site && a->cores == b->cores && a->gpus == b->gpus &&
           a->speed == b->speed && a->memory == b->memory && a->rate == b->rate &&
           a->scratch == b->scratch && a->idle_power == b->idle_power &&
           a->busy_power == b->busy_power && g_strcmp0(a->properties, b->properties) == 0 &&
           g_strcmp0(a->arch, b->arch) == 0 && g_strcmp0(a->os, b->os) == 0 &&
           g_strcmp0(a->consumables, b->consumables) == 0 && g_strcmp0(a->values, b->values) == 0 &&
           a->sharing == b->sharing;
}

struct topology *topology_copy_network(const struct topology *grid)
{
    struct topology *copy = topology_create(grid->name);

    for (int32_t i = 0; i < grid->vertex_count; i++)
        (grid->vertices[i].site == NONE ? topology_add_router
                                        : topology_add_site)(copy, grid->vertices[i].name, NULL);
    for (int32_t i = 0; i < grid->site_count; i++) {
        copy->sites[i].node_choice = grid->sites[i].node_choice;
        if (grid->sites[i].partners_listed)
            topology_set_partners(copy, i, grid->sites[i].partners.items,
                                  grid->sites[i].partners.count);
    }
    for (int32_t i = 0; i < grid->storage_count; i++)
        topology_add_storage(copy, &grid->storage[i], NULL);
    for (int32_t i = 0; i < grid->link_count; i++)
        topology_add_link(copy, &grid->links[i], NULL);
    return copy;
}

static int32_t index_in_copy(const struct topology *copy, const struct topology *original,
                             enum element element, int32_t index)
{
    return element == ELEMENT_NODE ? topology_find_node(copy, original->nodes[index].name) : index;
}

void topology_copy_timeline_and_rules(struct topology *copy, const struct topology *original)
{
    const struct site_rules *rules = &original->rules;

    for (int32_t i = 0; i < original->link_count; i++)
        for (int32_t j = 0; j < original->links[i].daily_count; j++)
            topology_add_daily_rate(copy, i, original->links[i].daily[j], NULL);
    for (int32_t i = 0; i < original->change_count; i++) {
        struct condition_change change = original->changes[i];

        change.index = index_in_copy(copy, original, change.element, change.index);
        if (change.index != NONE)
            topology_add_change(copy, change);
    }
    for (int32_t i = 0; i < original->outage_count; i++) {
        struct outage outage = original->outages[i];

        outage.index = index_in_copy(copy, original, outage.element, outage.index);
        if (outage.index != NONE)
            topology_add_outage(copy, outage);
    }
    for (int32_t i = 0; i < rules->limit_count; i++)
        topology_add_limit(copy, rules->limits[i]);
    for (int32_t i = 0; i < rules->queue_count; i++)
        topology_add_queue_hosts(copy, rules->queues[i], NULL);
    copy->rules.cycle = rules->cycle;
    copy->rules.cycle_fitted = rules->cycle_fitted;
    copy->rules.one_user_per_node = rules->one_user_per_node;
    copy->rules.one_user_fitted = rules->one_user_fitted;
    site_policy_destroy(copy->rules.policy);
    copy->rules.policy = site_policy_copy(rules->policy);
    g_free(copy->rules.clock.changes);
    copy->rules.clock = rules->clock;
    copy->rules.clock_moves_rates = rules->clock_moves_rates;
    copy->rules.clock.changes = g_memdup2(rules->clock.changes, (gsize)rules->clock.change_count *
                                                                    sizeof *rules->clock.changes);
}

static int64_t moved(int64_t time, int64_t from, int64_t load)
{
    return time <= from ? time : from + MIN(scale_down(time - from, FACTOR_ONE, load), TIME_MAX);
}

void topology_move_fitted(struct topology *topology, int64_t from, int64_t load)
{
    for (int32_t i = 0; i < topology->change_count; i++)
        if (topology->changes[i].fitted)
            topology->changes[i].time = moved(topology->changes[i].time, from, load);
    for (int32_t i = 0; i < topology->outage_count; i++) {
        struct outage *outage = &topology->outages[i];

        if (!outage->fitted)
            continue;
        outage->start = moved(outage->start, from, load);
        outage->end = MAX(moved(outage->end, from, load), outage->start + 1);
    }
}

struct topology *topology_copy(const struct topology *grid, bool (*omits_file)(const char *name))
{
    struct topology *copy = topology_copy_network(grid);

    for (int32_t i = 0; i < grid->node_count; i++)
        topology_add_node(copy, &grid->nodes[i], NULL);
    for (int32_t i = 0; i < grid->file_count; i++)
        if (!omits_file || !omits_file(grid->files[i].name))
            topology_add_file(copy, &grid->files[i], NULL);
    topology_copy_timeline_and_rules(copy, grid);
    return copy;
}
