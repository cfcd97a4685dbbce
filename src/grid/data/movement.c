/* The rates and times of a movement. */
#include "grid/data/movement.h"

int32_t flow_resource(const struct tables *tables, const struct movement *movement,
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

static void flow_claims(const struct tables *tables, const struct movement *movement,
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

/* What the whole route has free at time; *until is when that may next change. */
static int64_t free_along(const struct tables *tables, const struct movement *movement,
                          const struct flow *flow, int64_t time, int64_t *until)
{
    int64_t least = UNLIMITED;
    int64_t blocked_until = time;

    *until = NEVER;
    for (int32_t i = 0; i < flow_resource_count(flow); i++) {
        const int32_t resource = flow_resource(tables, movement, flow, i);
        int64_t change = NEVER;
        const int64_t left =
            resource == NONE ? UNLIMITED : profile_at(&tables->profiles[resource], time, &change);

        least = MIN(least, left);
        *until = MIN(*until, change);
        if (left <= 0)
            blocked_until = MAX(blocked_until, change);
    }
    *until = MAX(*until, blocked_until);
    return least;
}

int64_t sending_time(int64_t bytes, int64_t rate)
{
    if (bytes == 0 || rate == UNLIMITED)
        return 0;
    return rate > 0 ? scale_up(bytes, SECOND, rate) : NEVER;
}

static bool rates_fit(const parcel_list *parcels, int64_t span, int64_t available)
{
    for (int32_t i = 0; i < parcels->count && available >= 0; i++) {
        if (span <= parcels->items[i].latency)
            return false;
        available -= scale_up(parcels->items[i].bytes, SECOND, span - parcels->items[i].latency);
    }
    return available >= 0;
}

int64_t paced_span(const parcel_list *parcels, int64_t available)
{
    int64_t bytes = 0;
    int64_t latency = NEVER;

    for (int32_t i = 0; i < parcels->count; i++) {
        bytes = later_by(bytes, parcels->items[i].bytes);
        latency = MIN(latency, parcels->items[i].latency);
    }

    int64_t enough = later_by(latency, scale_up(bytes, SECOND, available));
    int64_t too_short = enough - 1;

    for (int64_t stride = 1; enough > TIME_MAX || !rates_fit(parcels, enough, available);
         stride *= 2) {
        if (enough > TIME_MAX)
            return NEVER;
        too_short = enough;
        enough += stride;
    }
    while (enough - too_short > 1) {
        const int64_t middle = too_short + (enough - too_short) / 2;

        *(rates_fit(parcels, middle, available) ? &enough : &too_short) = middle;
    }
    return enough;
}

/* Both return when the last byte is sent. */

static int64_t pace(const struct movement_request *request, const struct movement *movement,
                    struct flow *flow)
{
    const int64_t span = request->due - request->from - flow->latency;
    int64_t until;

    if (span > 0) {
        const int64_t rate = MIN(scale_up(flow->bytes, SECOND, span), RATE_CEILING);

        LIST_APPEND(flow->stretches,
                    ((struct stretch){ request->from, request->from + span, rate, flow->bytes }));
        return request->from + span;
    }
    LIST_APPEND(flow->stretches,
                ((struct stretch){ request->from, request->from, 0, flow->bytes }));
    return later_by(request->from,
                    sending_time(flow->bytes, free_along(request->tables, movement, flow,
                                                         request->from, &until)));
}

static void extend(struct flow *flow, struct stretch stretch)
{
    if (flow->stretches.count > 0) {
        struct stretch *last = &flow->stretches.items[flow->stretches.count - 1];

        if (last->end == stretch.start && last->rate == stretch.rate) {
            last->end = stretch.end;
            last->bytes += stretch.bytes;
            return;
        }
    }
    LIST_APPEND(flow->stretches, stretch);
}

static int64_t hasten(const struct movement_request *request, const struct movement *movement,
                      struct flow *flow)
{
    int64_t left = flow->bytes;
    int64_t until;

    for (int64_t time = request->from; time != NEVER; time = until) {
        const int64_t rate = free_along(request->tables, movement, flow, time, &until);
        const int64_t end = later_by(time, sending_time(left, rate));

        if (end <= until && end != NEVER) {
            extend(flow, (struct stretch){ time, end, end > time ? rate : 0, left });
            return end;
        }

        const int64_t bytes =
            rate > 0 && until != NEVER ? scale_down(rate, until - time, SECOND) : 0;

        if (bytes > 0)
            extend(flow, (struct stretch){ time, until, rate, bytes });
        left -= bytes;
    }
    return NEVER;
}

void movement_time(const struct movement_request *request, struct movement *movement,
                   claim_list *claims)
{
    movement->arrival = request->from;
    for (int32_t i = 0; i < movement->flow_count; i++) {
        struct flow *flow = &movement->flows[i];
        const int32_t first = claims->count;
        const int64_t sent = (request->due == NEVER ? hasten : pace)(request, movement, flow);

        movement->arrival = MAX(movement->arrival, later_by(sent, flow->latency));
        flow_claims(request->tables, movement, flow, claims);
        tables_take(request->tables, claims, first);
    }
}

void movement_clear(struct movement *movement)
{
    for (int32_t i = 0; i < MAX_FLOWS; i++) {
        LIST_FREE(movement->flows[i].hops);
        LIST_FREE(movement->flows[i].stretches);
    }
}
