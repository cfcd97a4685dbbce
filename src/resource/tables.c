#include "resource/tables.h"
#include "resource/amounts.h"

#define JOURNAL_MOST_CHANGES 2048

struct tables *tables_create(const struct topology *topology, const int64_t *now)
{
    struct tables *tables = g_new(struct tables, 1);

    tables->topology = topology;
    tables->now = now;
    tables->first_storage = topology->site_count;
    tables->first_link = tables->first_storage + topology->storage_count;
    tables->first_node = tables->first_link + 2 * topology->link_count;
    tables->first_scratch = tables->first_node + NODE_PARTS * topology->node_count;
    tables->first_consumable = tables->first_scratch + topology->node_count;
    tables->count = tables->first_consumable + topology->node_count * topology->consumable_count;
    tables->profiles = g_new0(struct profile, (gsize)tables->count);
    tables->changes = 0;
    tables->changed_at = g_new0(int64_t, (gsize)topology->node_count);
    /* To read a longer one would cost more than to look at every node anew. */
    tables->journal_size =
        MIN(INT64_C(4) << g_bit_storage((gulong)topology->node_count), JOURNAL_MOST_CHANGES);
    tables->journal = g_new(struct node_change, (gsize)tables->journal_size);

    struct profile *profiles = tables->profiles;

    for (int32_t i = 0; i < topology->site_count; i++)
        profiles[i].capacity = topology->sites[i].cores;
    for (int32_t i = 0; i < topology->storage_count; i++)
        profiles[tables_storage(tables, i)].capacity = topology->storage[i].rate;
    for (int32_t i = 0; i < 2 * topology->link_count; i++)
        profiles[tables_hop(tables, i)].capacity = topology_hop_rate(topology, i);
    for (int32_t i = 0; i < topology->node_count; i++) {
        profiles[tables_node(tables, i, NODE_CORES)].capacity = topology->nodes[i].cores;
        profiles[tables_node(tables, i, NODE_MEMORY)].capacity = topology->nodes[i].memory;
        profiles[tables_node(tables, i, NODE_GPUS)].capacity = topology->nodes[i].gpus;
        profiles[tables_node(tables, i, NODE_PORT)].capacity = topology->nodes[i].rate;
        profiles[tables_scratch(tables, i)].capacity =
            topology->nodes[i].scratch > 0 ? topology->nodes[i].scratch : UNLIMITED;
        for (int32_t j = 0; j < topology->consumable_count; j++)
            profiles[tables_consumable(tables, i, j)].capacity =
                amounts_of(topology->nodes[i].consumables, topology->consumables[j]);
    }
    return tables;
}

void tables_destroy(struct tables *tables)
{
    if (!tables)
        return;
    for (int32_t i = 0; i < tables->count; i++)
        profile_clear(&tables->profiles[i]);
    g_free(tables->profiles);
    g_free(tables->changed_at);
    g_free(tables->journal);
    g_free(tables);
}

/* Sets the change's node, if the resource is a node's. The changes from the count "unread" on are
 * those that nobody can have read yet. */
static inline void note_change(struct tables *tables, int32_t resource, struct node_change change,
                               int64_t unread)
{
    const struct node_change *last = tables_change(tables, tables->changes - 1);

    /* Scratch space changes only with cores. */
    if (resource < tables->first_node || resource >= tables->first_scratch)
        return;
    change.node = (resource - tables->first_node) / NODE_PARTS;
    if (tables->changes > unread && last->node == change.node && last->start == change.start &&
        last->end == change.end)
        return;
    *tables_change(tables, tables->changes) = change;
    tables->changed_at[change.node] = ++tables->changes;
}

static inline struct profile *present_profile(struct tables *tables, int32_t resource)
{
    struct profile *profile = &tables->profiles[resource];

    if (profile->steps.count > 0 && profile->steps.items[0].time != *tables->now)
        profile_forget(profile, *tables->now);
    return profile;
}

static void apply(struct tables *tables, const claim_list *claims, int32_t first, int64_t sign)
{
    const int64_t unread = tables->changes;

    for (int32_t i = first; i < claims->count; i++) {
        const struct claim *claim = &claims->items[i];

        profile_add(present_profile(tables, claim->resource), MAX(claim->start, *tables->now),
                    claim->end, sign * claim->amount);
        note_change(tables, claim->resource,
                    (struct node_change){ claim->start, claim->end, .freed = sign > 0 }, unread);
    }
}

struct claim tables_bring_forward(struct tables *tables, const struct claim *claim, int64_t start)
{
    const int64_t by = claim->start - start;
    struct profile *profile = present_profile(tables, claim->resource);

    profile_bring_forward(profile, claim->start, claim->end, by, claim->amount);
    note_change(tables, claim->resource,
                (struct node_change){ start, claim->end - by, .freed = false }, tables->changes);
    note_change(tables, claim->resource,
                (struct node_change){ claim->start, claim->end, .freed = true }, tables->changes);
    return (struct claim){ claim->resource, MAX(claim->end - by, claim->start), claim->end,
                           claim->amount };
}

void tables_take(struct tables *tables, const claim_list *claims, int32_t first)
{
    apply(tables, claims, first, -1);
}

void tables_release(struct tables *tables, const claim_list *claims)
{
    apply(tables, claims, 0, 1);
}

int32_t tables_overbooked(const struct tables *tables, const claim_list *claims)
{
    for (int32_t i = 0; i < claims->count; i++) {
        const struct claim *claim = &claims->items[i];
        const struct profile *profile = &tables->profiles[claim->resource];

        if (!profile_always_has(profile, 0) && profile_min(profile, claim->start, claim->end) < 0)
            return claim->resource;
    }
    return NONE;
}

int32_t tables_book(struct tables *tables, const claim_list *claims)
{
    tables_take(tables, claims, 0);

    const int32_t lacking = tables_overbooked(tables, claims);

    if (lacking != NONE)
        tables_release(tables, claims);
    return lacking;
}

char *tables_describe(const struct tables *tables, int32_t resource)
{
    const struct topology *topology = tables->topology;

    if (resource < tables->first_storage)
        return g_strconcat("the nodes of ", topology->sites[resource].name, NULL);
    if (resource < tables->first_link)
        return g_strconcat("the bandwidth of ",
                           topology->storage[resource - tables->first_storage].name, NULL);
    if (resource < tables->first_node) {
        const int32_t hop = resource - tables->first_link;

        return g_strdup_printf("the link from %s to %s",
                               topology->vertices[topology_hop_start(topology, hop)].name,
                               topology->vertices[topology_hop_end(topology, hop)].name);
    }
    if (resource >= tables->first_consumable) {
        const int32_t index = resource - tables->first_consumable;

        return g_strdup_printf("the %s of %s",
                               topology->consumables[index % topology->consumable_count],
                               topology->nodes[index / topology->consumable_count].name);
    }
    if (resource >= tables->first_scratch)
        return g_strconcat("the scratch space of ",
                           topology->nodes[resource - tables->first_scratch].name, NULL);

    static const char *const parts[] = { "cores", "memory", "GPUs", "network port" };
    const int32_t index = resource - tables->first_node;

    return g_strdup_printf("the %s of %s", parts[index % NODE_PARTS],
                           topology->nodes[index / NODE_PARTS].name);
}
