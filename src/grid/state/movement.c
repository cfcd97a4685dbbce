#include "grid/state/movement.h"

void flow_claims(const struct tables *tables, const struct movement *movement,
                 const struct flow *flow, claim_list *claims)
{
    for (int32_t i = 0; i < flow_resource_count(flow); i++) {
        const int32_t resource = flow_resource(tables, movement, flow, i);

        for (int32_t j = 0; j < flow->stretches.count && resource != NONE; j++) {
            const struct stretch *stretch = &flow->stretches.items[j];

            tables_claim(tables, claims,
                         (struct claim){ resource, stretch->start, stretch->end, stretch->rate });
        }
    }
}

int32_t *flow_route(const struct flow *flow, const struct topology *topology)
{
    int32_t *route = g_new(int32_t, (gsize)flow->hops.count + 1);

    route[0] = topology->sites[flow->from_site].vertex;
    for (int32_t i = 0; i < flow->hops.count; i++)
        route[i + 1] = topology_hop_end(topology, flow->hops.items[i]);
    return route;
}

void movement_claims(const struct tables *tables, const struct movement *movement,
                     claim_list *claims)
{
    for (int32_t i = 0; i < movement->flow_count; i++)
        flow_claims(tables, movement, &movement->flows[i], claims);
}

void movement_clear(struct movement *movement)
{
    for (int32_t i = 0; i < MAX_FLOWS; i++) {
        LIST_FREE(movement->flows[i].hops);
        LIST_FREE(movement->flows[i].stretches);
    }
}
