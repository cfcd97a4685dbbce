#include "resource/consumables.h"

#include "resource/amounts.h"

static const struct profile *profile_of(const struct tables *tables, int32_t node,
                                        int32_t consumable)
{
    return &tables->profiles[tables_consumable(tables, node, consumable)];
}

int64_t consumables_pieces(const struct tables *tables, const struct part *part, int32_t node,
                           const struct share *share, int64_t start, int64_t end)
{
    const struct topology *topology = tables->topology;
    int64_t pieces = INT64_MAX;

    for (int32_t i = 0; i < topology->consumable_count; i++) {
        if (part->consumes[i] == 0)
            continue;

        const int64_t room = profile_min(profile_of(tables, node, i), start, end) -
                             (share ? amounts_of(share->consumed, topology->consumables[i]) : 0);

        pieces = MIN(pieces, MAX(room, 0) / part->consumes[i]);
    }
    return pieces;
}

int64_t consumables_earliest(const struct tables *tables, const struct part *part, int32_t node,
                             int64_t from, int64_t length)
{
    for (int32_t i = 0; i < tables->topology->consumable_count && from != NEVER; i++)
        if (part->consumes[i] > 0)
            from = profile_earliest(profile_of(tables, node, i), from, length, part->consumes[i]);
    return from;
}

int64_t consumables_next_change(const struct tables *tables, int32_t node, int64_t time)
{
    int64_t next = NEVER;
    int64_t until;

    for (int32_t i = 0; i < tables->topology->consumable_count; i++) {
        profile_at(profile_of(tables, node, i), time, &until);
        next = MIN(next, until);
    }
    return next;
}

void consumables_add(const struct topology *topology, const struct part *part, int32_t pieces,
                     struct share *share)
{
    g_autoptr(GString) list = g_string_new(NULL);

    for (int32_t i = 0; i < topology->consumable_count; i++) {
        const char *name = topology->consumables[i];
        const int64_t amount = amounts_of(share->consumed, name) + pieces * part->consumes[i];

        if (amount > 0)
            amounts_append(list, name, amount);
    }
    share->consumed = g_intern_string(list->str);
}

void consumables_claim(const struct tables *tables, const struct share *share, int64_t start,
                       int64_t end, claim_list *claims)
{
    for (int32_t i = 0; i < tables->topology->consumable_count; i++)
        tables_claim(
            tables, claims,
            (struct claim){ tables_consumable(tables, share->node, i), start, end,
                            amounts_of(share->consumed, tables->topology->consumables[i]) });
}

int64_t consumables_in_use(const struct tables *tables, int32_t node, const char *name)
{
    const int32_t consumable = topology_find_consumable(tables->topology, name);
    const struct profile *profile =
        consumable == NONE ? NULL : profile_of(tables, node, consumable);

    return profile ? profile->capacity - profile_min(profile, *tables->now, *tables->now) : 0;
}
