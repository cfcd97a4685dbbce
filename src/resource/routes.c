#include "resource/routes.h"

#include "base/events.h"

#define NO_SOURCE INT64_MIN

struct label {
    int64_t width, cost;
    bool settled;
};

struct network {
    const struct topology *topology;
    struct route_metric idle;
    bool *closed;       /* by link */
    int32_t *component; /* by vertex */
    bool is_forest, is_connected;
    int32_t **idle_trees; /* by site, made on first use */
    int64_t **distances;  /* by site and vertex, the least cost; only where cost comes first */
    int32_t *tree;
    int64_t *usable; /* by vertex, the width of its source; NO_SOURCE between searches */
    LIST_OF(int32_t) opened;
    struct label *labels;
    struct event_queue frontier;
};

static int32_t root_of(int32_t *parents, int32_t vertex)
{
    while (parents[vertex] != vertex) {
        parents[vertex] = parents[parents[vertex]];
        vertex = parents[vertex];
    }
    return vertex;
}

static void find_components(struct network *network)
{
    const struct topology *topology = network->topology;
    int32_t *parents = network->component;

    network->is_forest = true;
    for (int32_t i = 0; i < topology->vertex_count; i++)
        parents[i] = i;
    for (int32_t i = 0; i < topology->link_count; i++) {
        if (network->closed[i])
            continue;

        const int32_t a = root_of(parents, topology->links[i].from);
        const int32_t b = root_of(parents, topology->links[i].to);

        network->is_forest &= a != b;
        parents[a] = b;
    }
    for (int32_t i = 0; i < topology->vertex_count; i++)
        parents[i] = root_of(parents, i);
    network->is_connected = true;
    for (int32_t i = 1; i < topology->site_count; i++)
        network->is_connected &= network_joins(network, 0, i);
}

struct network *network_create(const struct topology *topology, struct route_metric idle,
                               const bool *closed)
{
    struct network *network = g_new0(struct network, 1);
    const gsize vertices = (gsize)topology->vertex_count;

    network->topology = topology;
    network->idle = idle;
    network->closed = closed ? g_memdup2(closed, (gsize)topology->link_count * sizeof *closed)
                             : g_new0(bool, (gsize)topology->link_count);
    network->component = g_new0(int32_t, vertices);
    network->idle_trees = g_new0(int32_t *, (gsize)topology->site_count);
    network->distances = g_new0(int64_t *, (gsize)topology->site_count);
    network->tree = g_new(int32_t, vertices);
    network->usable = g_new(int64_t, vertices);
    for (gsize i = 0; i < vertices; i++)
        network->usable[i] = NO_SOURCE;
    network->labels = g_new(struct label, vertices);
    find_components(network);
    return network;
}

void network_destroy(struct network *network)
{
    for (int32_t i = 0; i < network->topology->site_count; i++) {
        g_free(network->idle_trees[i]);
        g_free(network->distances[i]);
    }
    g_free(network->distances);
    g_free(network->usable);
    LIST_FREE(network->opened);
    g_free(network->idle_trees);
    g_free(network->closed);
    g_free(network->component);
    g_free(network->tree);
    g_free(network->labels);
    events_clear(&network->frontier);
    g_free(network);
}

bool network_is_forest(const struct network *network)
{
    return network->is_forest;
}

bool network_is_connected(const struct network *network)
{
    return network->is_connected;
}

bool network_joins(const struct network *network, int32_t site, int32_t other)
{
    const struct site *sites = network->topology->sites;

    return network->component[sites[site].vertex] == network->component[sites[other].vertex];
}

/* The event queue serves as the heap, so the better label makes the earlier event. */
static struct event rank_of(const struct route_metric *metric, struct label label, int32_t vertex)
{
    return (struct event){ .time = metric->cost_first ? label.cost : -label.width,
                           .turn = metric->cost_first ? -label.width : label.cost,
                           .id = vertex };
}

static void reach(struct network *network, const struct route_metric *metric, int32_t vertex,
                  int32_t hop, struct label label)
{
    network->labels[vertex] = label;
    network->tree[vertex] = hop;
    events_push(&network->frontier, rank_of(metric, label, vertex));
}

static void reach_neighbours(struct network *network, int32_t vertex,
                             const struct route_metric *metric, int64_t least_width)
{
    const struct topology *topology = network->topology;
    const struct index_list *links = &topology->vertices[vertex].links;
    const struct label here = network->labels[vertex];

    for (int32_t i = 0; i < links->count; i++) {
        const int32_t hop = 2 * links->items[i] + (topology->links[links->items[i]].from == vertex);
        const int32_t neighbour = topology_hop_start(topology, hop);
        const struct label *known = &network->labels[neighbour];

        if (known->settled || network->closed[hop / 2])
            continue;

        const int32_t rival = network->tree[neighbour];
        const int64_t cost = later_by(here.cost, metric->cost(hop, metric->context));

        if (metric->cost_first && rival != NO_ROUTE && cost > known->cost)
            continue;

        const int64_t width = metric->width(hop, metric->context);
        const struct label label = { .width = MIN(here.width, width), .cost = cost };

        if (label.width < least_width)
            continue;
        if (rival == NO_ROUTE || (metric->cost_first && cost < known->cost) ||
            label.width > known->width ||
            (label.width == known->width &&
             (label.cost < known->cost || (label.cost == known->cost && hop < rival))))
            reach(network, metric, neighbour, hop, label);
    }
}

static void begin_search(struct network *network, bool settled)
{
    network->frontier.count = 0;
    for (int32_t i = 0; i < network->topology->vertex_count; i++) {
        network->tree[i] = NO_ROUTE;
        network->labels[i].settled = settled;
    }
}

/* Where width comes first, it ends once no source can do as well as one that it has reached. */
static const int32_t *grow_tree(struct network *network, int32_t target_site,
                                const struct route_metric *metric, int64_t ceiling)
{
    struct label best = { .width = NO_SOURCE, .cost = NEVER };
    /* A ceiling is a width that some source has. */
    const int64_t least_width = ceiling == UNLIMITED ? NO_SOURCE : ceiling;

    reach(network, metric, network->topology->sites[target_site].vertex, NONE,
          (struct label){ .width = ceiling });
    while (events_first(&network->frontier)) {
        const int32_t vertex = (int32_t)events_pop(&network->frontier).id;
        struct label *label = &network->labels[vertex];
        const int64_t usable = MIN(label->width, network->usable[vertex]);

        if (label->settled)
            continue;
        if (label->width < best.width || (label->width == best.width && label->cost > best.cost))
            break;
        if (usable > best.width)
            best = (struct label){ .width = usable, .cost = label->cost };
        label->settled = true;
        reach_neighbours(network, vertex, metric, MAX(best.width, least_width));
    }
    return network->tree;
}

static const int64_t *distances_to(struct network *network, int32_t target_site)
{
    int64_t **distances = &network->distances[target_site];

    if (*distances)
        return *distances;
    begin_search(network, false);
    grow_tree(network, target_site, &network->idle, UNLIMITED);
    *distances = g_new(int64_t, (gsize)network->topology->vertex_count);
    for (int32_t i = 0; i < network->topology->vertex_count; i++)
        (*distances)[i] = network->tree[i] == NO_ROUTE ? NEVER : network->labels[i].cost;
    return *distances;
}

static void open_vertex(struct network *network, int32_t vertex)
{
    if (network->labels[vertex].settled)
        LIST_APPEND(network->opened, vertex);
    network->labels[vertex].settled = false;
}

/* Begins a search among the vertices that lead from the nearest sources ever nearer the target. */
static void open_cheapest_ways(struct network *network, int32_t target_site,
                               const source_list *sources)
{
    const struct topology *topology = network->topology;
    const int64_t *distances = distances_to(network, target_site);
    int64_t nearest = NEVER;

    begin_search(network, true);
    network->opened.count = 0;
    for (int32_t i = 0; i < sources->count; i++)
        nearest = MIN(nearest, distances[topology->sites[sources->items[i].site].vertex]);
    for (int32_t i = 0; i < sources->count; i++)
        if (distances[topology->sites[sources->items[i].site].vertex] == nearest)
            open_vertex(network, topology->sites[sources->items[i].site].vertex);
    for (int32_t i = 0; i < network->opened.count; i++) {
        const int32_t vertex = network->opened.items[i];
        const struct index_list *links = &topology->vertices[vertex].links;

        for (int32_t j = 0; j < links->count; j++) {
            const struct link *link = &topology->links[links->items[j]];
            const int32_t neighbour = link->from == vertex ? link->to : link->from;

            if (distances[neighbour] < distances[vertex])
                open_vertex(network, neighbour);
        }
    }
}

const int32_t *network_search(struct network *network, int32_t target_site,
                              const source_list *sources, const struct route_metric *metric,
                              int64_t ceiling)
{
    const struct site *sites = network->topology->sites;

    if (metric->cost_first) {
        open_cheapest_ways(network, target_site, sources);
        return grow_tree(network, target_site, metric, ceiling);
    }
    begin_search(network, false);
    for (int32_t i = 0; i < sources->count; i++) {
        int64_t *usable = &network->usable[sites[sources->items[i].site].vertex];

        *usable = MAX(*usable, sources->items[i].width);
    }
    grow_tree(network, target_site, metric, ceiling);
    for (int32_t i = 0; i < sources->count; i++)
        network->usable[sites[sources->items[i].site].vertex] = NO_SOURCE;
    return network->tree;
}

const int32_t *network_idle_tree(struct network *network, int32_t target_site)
{
    int32_t **tree = &network->idle_trees[target_site];

    if (!*tree) {
        begin_search(network, false);
        *tree = g_memdup2(grow_tree(network, target_site, &network->idle, UNLIMITED),
                          (gsize)network->topology->vertex_count * sizeof **tree);
    }
    return *tree;
}
