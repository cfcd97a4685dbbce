/* movement.h - how one file gets to one site: its sources, routes, rates and times. */
#ifndef PBSGRID_DATA_MOVEMENT_H
#define PBSGRID_DATA_MOVEMENT_H

#include "grid/state/grid.h"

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
    int64_t size, arrival;
    struct flow flows[MAX_FLOWS];
    int32_t flow_count;
};

struct movement_request {
    struct tables *tables;
    const struct file *file; /* from one of its replicas; NULL for a job's output */
    int32_t from_site;       /* where the source must be, or NONE for anywhere */
    int64_t from;
    int64_t due; /* paced: when it is to arrive. NEVER asks for eager */
};

struct route_metric movement_idle_metric(const struct grid *grid);

/* Chooses the sources and routes of a movement whose target and size are set, by the routing
 * policy. False when no source can be reached. */
bool movement_route(struct grid *grid, const struct movement_request *request,
                    struct movement *movement);

/* Times a routed movement, and takes its claims from the tables, whether they fit or not; they are
 * appended to claims, for the caller to give back. A paced movement that is due sooner than its
 * latency allows, or in no time over a limited route, gets an arrival after it is due. */
void movement_time(const struct movement_request *request, struct movement *movement,
                   claim_list *claims);

/* Bytes that are to arrive a latency after they are sent. */
struct parcel {
    int64_t bytes, latency;
};

typedef LIST_OF(struct parcel) parcel_list;

/* The shortest time to their arrival in which constant rates, each rounded up, fit in what is
 * available (above 0); or NEVER. */
int64_t paced_span(const parcel_list *parcels, int64_t available);

/* At a constant rate, which may be UNLIMITED or 0. */
int64_t sending_time(int64_t bytes, int64_t rate);

/* The resources that a flow passes, from 0 up to this count; one that it has none of is NONE. */
static inline int32_t flow_resource_count(const struct flow *flow)
{
    return flow->hops.count + 3;
}

int32_t flow_resource(const struct tables *tables, const struct movement *movement,
                      const struct flow *flow, int32_t index);

/* Its hops.count + 1 vertices, from source to target. The caller frees them. */
int32_t *flow_route(const struct flow *flow, const struct topology *topology);

void movement_claims(const struct tables *tables, const struct movement *movement,
                     claim_list *claims);
void movement_clear(struct movement *movement);

#endif
