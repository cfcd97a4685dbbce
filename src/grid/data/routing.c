#include "grid/data/routing.h"

#include "grid/state/file.h"
#include "grid/state/policy_views.h"
#include "policy/policies.h"

#define UNKNOWN INT64_MIN
#define USUAL_HOPS 6

struct chooser {
    const struct grid *grid;
    const struct movement_request *request; /* NULL for the idle grid */
    const struct movement *movement;        /* its flows so far use what widths has */
    int64_t widths[MAX_FLOWS];
    int64_t *known; /* by resource, what is left, or UNKNOWN; NULL where each is asked about once */
    source_list sources;
};

struct way {
    const struct replica *replica; /* NULL for a job's output */
    int32_t site;
    int64_t width, cost;
};

/* For an eager transfer this is the rate that the resource alone would average. */
static int64_t left_by_others(const struct chooser *chooser, int32_t resource)
{
    const struct movement_request *request = chooser->request;
    const struct movement *movement = chooser->movement;
    const struct profile *profile = &request->tables->profiles[resource];
    int64_t left = profile->capacity;

    if (left == UNLIMITED)
        return left;
    if (request->due != NEVER) {
        left = profile_min(profile, request->from, request->due);
    } else {
        const struct grid *grid = chooser->grid;
        const struct fair_question question = {
            .from = request->from,
            .bytes = movement->size,
            .queues = fair_share_is_full(grid->fair_share, resource),
        };
        const int64_t takes = (request->firm || request->tables != grid->firm
                                   ? profile_passed(profile, request->from, movement->size)
                                   : fair_share_passed(grid->fair_share, resource, &question)) -
                              request->from;

        if (takes > scale_up(movement->size, SECOND, left))
            left = scale_down(movement->size, SECOND, takes);
    }
    return left;
}

static int64_t left_on(const struct chooser *chooser, int32_t resource)
{
    if (!chooser->known)
        return left_by_others(chooser, resource);
    if (chooser->known[resource] == UNKNOWN)
        chooser->known[resource] = left_by_others(chooser, resource);
    return chooser->known[resource];
}

/* What the movement's last flow takes is not left for the next. */
static void deduct_last_flow(const struct chooser *chooser)
{
    const struct movement *movement = chooser->movement;
    const struct tables *tables = chooser->request->tables;
    const struct flow *flow = &movement->flows[movement->flow_count - 1];

    for (int32_t i = 0; i < flow_resource_count(flow); i++) {
        const int32_t resource = flow_resource(tables, movement, flow, i);

        if (resource != NONE && resource < tables->first_node &&
            tables->profiles[resource].capacity != UNLIMITED)
            chooser->known[resource] =
                left_on(chooser, resource) - chooser->widths[movement->flow_count - 1];
    }
}

static int64_t width_of(const struct chooser *chooser, int32_t resource)
{
    const struct routing_policy *policy = chooser->grid->options.routing;
    const int64_t rate = chooser->grid->idle->profiles[resource].capacity;

    if (!policy->width)
        return UNLIMITED;

    const int64_t width = policy->width(
        &(struct channel_view){ rate, chooser->request ? left_on(chooser, resource) : rate });

    return MAX(width, -INT64_MAX); /* the search negates it */
}

static int64_t cost_of(const struct grid *grid, int32_t link)
{
    const struct routing_policy *policy = grid->options.routing;
    const int64_t cost = policy->cost ? policy->cost(grid->topology->links[link].latency) : 1;

    return MAX(cost, 1); /* a free link would let a route go in circles */
}

static int64_t hop_width(int32_t hop, const void *context)
{
    const struct chooser *chooser = context;

    return width_of(chooser, tables_hop(chooser->grid->idle, hop));
}

static int64_t idle_hop_width(int32_t hop, const void *grid)
{
    return hop_width(hop, &(struct chooser){ .grid = grid });
}

static int64_t idle_link_cost(int32_t link, const void *grid)
{
    return cost_of(grid, link);
}

/* A policy's structure has no member for this, for plug-ins have built its layout in. */
bool routing_puts_cost_first(const struct grid *grid)
{
    return grid->options.routing == &routing_widest_shortest;
}

struct route_metric routing_idle_metric(const struct grid *grid)
{
    return (struct route_metric){ idle_hop_width, idle_link_cost, grid,
                                  routing_puts_cost_first(grid) };
}

static bool is_better(const struct way *way, const struct way *best, bool cost_first)
{
    if (best->site != NONE && cost_first && way->cost != best->cost)
        return way->cost < best->cost;
    if (best->site == NONE || way->width != best->width)
        return best->site == NONE || way->width > best->width;
    if (way->cost != best->cost)
        return way->cost < best->cost;
    return way->replica->storage < best->replica->storage;
}

static void consider(const struct chooser *chooser, const int32_t *tree, struct way way,
                     struct way *best)
{
    const struct topology *topology = chooser->grid->topology;
    const bool cost_first = routing_puts_cost_first(chooser->grid);
    int32_t hop = tree[topology->sites[way.site].vertex];

    if (hop == NO_ROUTE)
        return;
    if (way.replica) {
        const int64_t width =
            width_of(chooser, tables_storage(chooser->grid->idle, way.replica->storage));

        way.width = MIN(way.width, width);
    }
    for (; hop != NONE; hop = tree[topology_hop_end(topology, hop)]) {
        if (best->site != NONE && (cost_first ? way.cost >= best->cost : way.width < best->width))
            return;

        const int64_t width = hop_width(hop, chooser);

        way.width = MIN(way.width, width);
        way.cost = later_by(way.cost, cost_of(chooser->grid, hop / 2));
    }
    if (is_better(&way, best, cost_first))
        *best = way;
}

static bool may_send(const struct movement_request *request, const struct replica *replica)
{
    return replica_is_readable(replica) && (!request->source || request->source == replica) &&
           (request->from_site == NONE || request->from_site == replica->site);
}

static void list_sources(struct chooser *chooser)
{
    const struct movement_request *request = chooser->request;

    chooser->sources.count = 0;
    if (!request->file)
        LIST_APPEND(chooser->sources, ((struct route_source){ request->from_site, UNLIMITED }));
    for (int32_t i = 0; request->file && i < request->file->replicas.count; i++) {
        const struct replica *replica = request->file->replicas.items[i];

        if (!may_send(request, replica))
            continue;

        const int64_t width =
            routing_puts_cost_first(chooser->grid)
                ? UNLIMITED
                : width_of(chooser, tables_storage(chooser->grid->idle, replica->storage));

        LIST_APPEND(chooser->sources, ((struct route_source){ replica->site, width }));
    }
}

static struct way best_in_tree(const struct chooser *chooser, const int32_t *tree)
{
    const struct movement_request *request = chooser->request;
    struct way best = { .site = NONE };

    if (!request->file) {
        consider(chooser, tree, (struct way){ NULL, request->from_site, UNLIMITED, 0 }, &best);
        return best;
    }
    for (int32_t i = 0; i < request->file->replicas.count; i++) {
        const struct replica *replica = request->file->replicas.items[i];

        if (may_send(request, replica))
            consider(chooser, tree, (struct way){ replica, replica->site, UNLIMITED, 0 }, &best);
    }
    return best;
}

static struct way best_way(struct chooser *chooser, const int32_t **tree)
{
    struct network *network = chooser->grid->network;
    const int32_t target = chooser->movement->to_site;
    const struct route_metric metric = { hop_width, NULL, chooser,
                                         routing_puts_cost_first(chooser->grid) };

    if (network_is_forest(network) || !chooser->grid->options.routing->width) {
        *tree = network_idle_tree(network, target);
        return best_in_tree(chooser, *tree);
    }
    /* First how wide a way there is, and then the cheapest that is as wide. */
    list_sources(chooser);
    *tree = network_search(network, target, &chooser->sources, &metric, UNLIMITED);

    const struct way widest = best_in_tree(chooser, *tree);

    if (widest.site == NONE || widest.cost == 0 || metric.cost_first)
        return widest;
    *tree = network_search(network, target, &chooser->sources, &metric, widest.width);
    return best_in_tree(chooser, *tree);
}

static void follow(const struct topology *topology, const int32_t *tree, const struct way *way,
                   struct flow *flow)
{
    flow->replica = way->replica ? way->replica->id : NONE;
    flow->source = way->replica ? way->replica->storage : NONE;
    flow->from_site = way->site;
    flow->latency = 0;
    flow->hops.count = flow->stretches.count = 0;
    LIST_RESERVE(flow->hops, USUAL_HOPS);
    for (int32_t hop = tree[topology->sites[way->site].vertex]; hop != NONE;
         hop = tree[topology_hop_end(topology, hop)]) {
        LIST_APPEND(flow->hops, hop);
        flow->latency = MIN(flow->latency + topology->links[hop / 2].latency, TIME_MAX);
    }
}

static void share_bytes(struct movement *movement, const int64_t *widths)
{
    int64_t total = 0;

    movement->flows[0].bytes = movement->size;
    for (int32_t i = 0; i < movement->flow_count; i++)
        total += widths[i];
    for (int32_t i = 1; i < movement->flow_count; i++) {
        movement->flows[i].bytes = scale_down(movement->size, widths[i], total);
        movement->flows[0].bytes -= movement->flows[i].bytes;
    }
}

/* Its site is NONE if there is a choice. */
static struct way only_way(const struct grid *grid, const struct movement_request *request,
                           int32_t target)
{
    const struct routing_policy *policy = grid->options.routing;
    struct way way = { .replica = request->source, .site = request->from_site };

    if (request->file && !way.replica && request->file->replicas.count == 1)
        way.replica = request->file->replicas.items[0];
    if (request->file)
        way.site = way.replica ? way.replica->site : NONE;
    if (way.site == NONE || policy->extra_paths > 0 ||
        (policy->width && !network_is_forest(grid->network) &&
         !(routing_puts_cost_first(grid) &&
           network_has_one_cheapest_way(grid->network, way.site, target))))
        way.site = NONE;
    return way;
}

static bool take_only_way(struct grid *grid, const struct movement_request *request,
                          const struct way *way, struct movement *movement)
{
    const int32_t *tree = network_idle_tree(grid->network, movement->to_site);

    movement->flow_count = 0;
    if ((way->replica && !may_send(request, way->replica)) ||
        tree[grid->topology->sites[way->site].vertex] == NO_ROUTE)
        return false;
    follow(grid->topology, tree, way, movement->flows);
    movement->flows[movement->flow_count++].bytes = movement->size;
    return true;
}

static bool choose_ways(struct grid *grid, const struct movement_request *request,
                        struct movement *movement)
{
    struct chooser chooser = { .grid = grid, .request = request, .movement = movement };
    const int32_t most = MIN(1 + grid->options.routing->extra_paths, MAX_FLOWS);

    if (most > 1 || (!network_is_forest(grid->network) && grid->options.routing->width &&
                     !routing_puts_cost_first(grid))) {
        chooser.known = g_new(int64_t, (gsize)grid->firm->first_node);
        for (int32_t i = 0; i < grid->firm->first_node; i++)
            chooser.known[i] = UNKNOWN;
    }
    movement->flow_count = 0;
    for (int32_t i = 0; i < most; i++) {
        const int32_t *tree;
        const struct way way = best_way(&chooser, &tree);

        if (way.site == NONE || (i > 0 && way.width <= 0))
            break;
        follow(grid->topology, tree, &way, &movement->flows[i]);
        chooser.widths[i] = way.width;
        movement->flow_count = i + 1;
        if (way.width <= 0 || way.width == UNLIMITED || i == most - 1)
            break;
        deduct_last_flow(&chooser);
    }
    g_free(chooser.known);
    LIST_FREE(chooser.sources);
    share_bytes(movement, chooser.widths);
    return movement->flow_count > 0;
}

bool routing_choose(struct grid *grid, const struct movement_request *request,
                    struct movement *movement, struct trial_booking *trial)
{
    const struct way way = only_way(grid, request, movement->to_site);

    if (way.site != NONE)
        return take_only_way(grid, request, &way, movement);
    if (trial)
        trial_take(trial);
    return choose_ways(grid, request, movement);
}
