/* movement.h - how one file gets to one site: its sources, routes, rates and times. */
#ifndef PBSGRID_STATE_MOVEMENT_H
#define PBSGRID_STATE_MOVEMENT_H

#include "resource/tables.h"

#define MAX_FLOWS 4

/* Above every rate that a grid can state, and low enough that trial bookings do not overflow. */
#define RATE_CEILING (BYTES_MAX / 1024 + 1)

/* Over unlimited resources it may have no length. */
struct stretch {
    int64_t start, end, rate, bytes;
};

/* The part of a file that takes one route. */
struct flow {
    int64_t replica; /* the source's id, or NONE for a job's output */
    int32_t source;  /* its storage, or NONE */
    int32_t from_site;
    int64_t bytes, latency;
    LIST_OF(int32_t) hops;
    LIST_OF(struct stretch) stretches;
};

/* Zero it to start. */
struct movement {
    int32_t to_site;
    int32_t target; /* the storage that it is written to, or NONE */
    int32_t node;   /* whose port it passes, or NONE */
    int64_t size;
    int64_t arrival; /* as planned; of one under way, ask data/transfers.h */
    struct flow flows[MAX_FLOWS];
    int32_t flow_count;
};

/* Why a booked movement cannot be hastened: the resource has no room for so many bytes by then.
 * Zero it if nothing is known. */
struct shortfall {
    int32_t resource;
    int64_t bytes, by;
    int64_t releases; /* the resource's count when that was last so */
};

/* The resources that a flow passes, from 0 up to this count; one that it has none of is NONE. */
static inline int32_t flow_resource_count(const struct flow *flow)
{
    return flow->hops.count + 3;
}

static inline int32_t flow_resource(const struct tables *tables, const struct movement *movement,
                                    const struct flow *flow, int32_t index)
{
    if (index == 0)
        return flow->source == NONE ? NONE : tables_storage(tables, flow->source);
    if (index <= flow->hops.count)
        return tables_hop(tables, flow->hops.items[index - 1]);
    if (index == flow->hops.count + 1)
        return movement->target == NONE ? NONE : tables_storage(tables, movement->target);
    return movement->node == NONE ? NONE : tables_node(tables, movement->node, NODE_PORT);
}

/* Its hops.count + 1 vertices, from source to target. The caller frees them. */
int32_t *flow_route(const struct flow *flow, const struct topology *topology);

/* Both append the claims of the stretches. */
void flow_claims(const struct tables *tables, const struct movement *movement,
                 const struct flow *flow, claim_list *claims);
void movement_claims(const struct tables *tables, const struct movement *movement,
                     claim_list *claims);
void movement_clear(struct movement *movement);

#endif
