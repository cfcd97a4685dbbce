#include "resource/allocation.h"

#include "resource/consumables.h"

void allocation_append_shares(struct allocation *to, const struct allocation *from)
{
    LIST_RESERVE(to->shares, to->shares.count + from->shares.count);
    for (int32_t i = 0; i < from->shares.count; i++)
        to->shares.items[to->shares.count++] = from->shares.items[i];
}

void allocation_copy(struct allocation *to, const struct allocation *from)
{
    to->site = from->site;
    to->start = from->start;
    to->end = from->end;
    to->speed = from->speed;
    to->cores = from->cores;
    to->spans = from->spans;
    to->cover = from->cover;
    to->shares.count = 0;
    allocation_append_shares(to, from);
}

bool allocation_next_of_sites(const struct allocation *allocation, const struct topology *topology,
                              struct site_cores *part)
{
    const struct share *shares = allocation->shares.items;
    int32_t next = part->next_share;

    if (next == allocation->shares.count)
        return false;
    *part = (struct site_cores){ .site = topology->nodes[shares[next].node].site };
    for (; next < allocation->shares.count && topology->nodes[shares[next].node].site == part->site;
         next++)
        part->cores += shares[next].cores;
    part->next_share = next;
    return true;
}

static void claim_uncovered(const struct allocation *allocation, const struct tables *tables,
                            claim_list *claims)
{
    for (int32_t i = 0; allocation->cover == COVER_CORES && i < allocation->shares.count; i++) {
        const struct share *share = &allocation->shares.items[i];

        tables_claim(tables, claims,
                     (struct claim){ tables_node(tables, share->node, NODE_MEMORY),
                                     allocation->start, allocation->end, share->memory });
    }
}

void allocation_claims(const struct allocation *allocation, const struct tables *tables,
                       claim_list *claims)
{
    const int64_t start = allocation->start;
    const int64_t end = allocation->end;

    if (allocation->cover != COVER_NONE) {
        claim_uncovered(allocation, tables, claims);
        return;
    }
    for (struct site_cores part = { 0 }; allocation_next_site(allocation, tables->topology, &part);)
        tables_claim(tables, claims,
                     (struct claim){ tables_pool(tables, part.site), start, end, part.cores });
    for (int32_t i = 0; i < allocation->shares.count; i++) {
        const struct share *share = &allocation->shares.items[i];
        const int32_t cores = tables_node(tables, share->node, NODE_CORES);

        if (cores != tables_pool(tables, tables->topology->nodes[share->node].site))
            tables_claim(tables, claims, (struct claim){ cores, start, end, share->cores });
        tables_claim(tables, claims,
                     (struct claim){ cores + NODE_MEMORY, start, end, share->memory });
        tables_claim(tables, claims, (struct claim){ cores + NODE_GPUS, start, end, share->gpus });
        if (share->consumed)
            consumables_claim(tables, share, start, end, claims);
        if (share->scratch > 0)
            tables_claim(
                tables, claims,
                (struct claim){ tables_scratch(tables, share->node), start, end, share->scratch });
    }
}
