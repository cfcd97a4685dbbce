#include "resource/routes.h"

#include "base/events.h"

#define NO_SOURCE INT64_MIN

struct label {
    int64_t width, cost;
    bool settled;
};

/* An open link, as one of its ends sees it. */
struct arc {
    int32_t hop; /* from the neighbour */
    int32_t neighbour;
    int64_t cost;
};

/* A vertex's cheapest ways to one target. */
struct cheapest {
    int64_t cost;
    bool only_one;
};

struct network {
    const struct topology *topology;
    struct route_metric idle;
    struct arc *arcs;
    int32_t *first_arc; /* by vertex, and one more */
    int32_t *component; /* by vertex */
    bool is_forest, is_connected;
    int32_t **idle_trees;       /* by site, made on first use */
    struct cheapest **cheapest; /* by site and vertex, likewise; only where cost comes first */
    int32_t *tree;
    int64_t *usable; /* by vertex, the width of its source; NO_SOURCE between searches */
    LIST_OF(int32_t) pending;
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

static void find_components(struct network *network, const bool *closed)
{
    const struct topology *topology = network->topology;
    int32_t *parents = network->component;

    network->is_forest = true;
    for (int32_t i = 0; i < topology->vertex_count; i++)
        parents[i] = i;
    for (int32_t i = 0; i < topology->link_count; i++) {
        if (closed && closed[i])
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

static void list_arcs(struct network *network, const bool *closed)
{
    const struct topology *topology = network->topology;
    const struct route_metric *idle = &network->idle;
    int32_t count = 0;

    network->arcs = g_new(struct arc, 2 * (gsize)topology->link_count);
    network->first_arc = g_new0(int32_t, (gsize)topology->vertex_count + 1);
    for (int32_t vertex = 0; vertex < topology->vertex_count; vertex++) {
        const struct index_list *links = &topology->vertices[vertex].links;

        for (int32_t i = 0; i < links->count; i++) {
            const int32_t link = links->items[i];
            const int32_t hop = 2 * link + (topology->links[link].from == vertex);

            if (!closed || !closed[link])
                network->arcs[count++] = (struct arc){ hop, topology_hop_start(topology, hop),
                                                       idle->cost(link, idle->context) };
        }
        network->first_arc[vertex + 1] = count;
    }
}

struct network *network_create(const struct topology *topology, struct route_metric idle,
                               const bool *closed)
{
    struct network *network = g_new0(struct network, 1);
    const gsize vertices = (gsize)topology->vertex_count;

    network->topology = topology;
    network->idle = idle;
    network->component = g_new0(int32_t, vertices);
    network->idle_trees = g_new0(int32_t *, (gsize)topology->site_count);
    network->cheapest = g_new0(struct cheapest *, (gsize)topology->site_count);
    network->tree = g_new(int32_t, vertices);
    network->usable = g_new(int64_t, vertices);
    for (gsize i = 0; i < vertices; i++)
        network->usable[i] = NO_SOURCE;
    network->labels = g_new(struct label, vertices);
    find_components(network, closed);
    list_arcs(network, closed);
    return network;
}

void network_destroy(struct network *network)
{
    for (int32_t i = 0; i < network->topology->site_count; i++) {
        g_free(network->idle_trees[i]);
        g_free(network->cheapest[i]);
    }
    g_free(network->cheapest);
    g_free(network->usable);
    LIST_FREE(network->pending);
    g_free(network->idle_trees);
    g_free(network->arcs);
    g_free(network->first_arc);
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

static inline void reach(struct network *network, const struct route_metric *metric, int32_t vertex,
                         int32_t hop, struct label label)
{
    network->labels[vertex] = label;
    network->tree[vertex] = hop;
    events_push(&network->frontier, rank_of(metric, label, vertex));
}

static void reach_neighbours(struct network *network, int32_t vertex,
                             const struct route_metric *metric, int64_t least_width)
{
    const struct label here = network->labels[vertex];

    for (int32_t i = network->first_arc[vertex]; i < network->first_arc[vertex + 1]; i++) {
        const int32_t hop = network->arcs[i].hop;
        const int32_t neighbour = network->arcs[i].neighbour;
        const struct label *known = &network->labels[neighbour];

        if (known->settled)
            continue;

        const int32_t rival = network->tree[neighbour];
        const int64_t cost = later_by(here.cost, network->arcs[i].cost);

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

static void begin_search(struct network *network)
{
    network->frontier.count = 0;
    for (int32_t i = 0; i < network->topology->vertex_count; i++) {
        network->tree[i] = NO_ROUTE;
        network->labels[i].settled = false;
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

/* Whether the arc begins one of the vertex's cheapest ways. */
static bool leads_on(const struct cheapest *cheapest, int32_t vertex, const struct arc *arc)
{
    return later_by(cheapest[arc->neighbour].cost, arc->cost) == cheapest[vertex].cost;
}

static bool ways_part_at(const struct network *network, const struct cheapest *cheapest,
                         int32_t vertex)
{
    int32_t ways = 0;

    for (int32_t i = network->first_arc[vertex]; i < network->first_arc[vertex + 1]; i++)
        ways += leads_on(cheapest, vertex, &network->arcs[i]);
    return ways > 1;
}

static struct cheapest *find_cheapest(struct network *network, int32_t target_site)
{
    const struct topology *topology = network->topology;
    struct cheapest *cheapest = g_new(struct cheapest, (gsize)topology->vertex_count);
    g_autofree bool *part = g_new(bool, (gsize)topology->vertex_count);

    begin_search(network);

    const int32_t *tree = grow_tree(network, target_site, &network->idle, UNLIMITED);

    for (int32_t i = 0; i < topology->vertex_count; i++)
        cheapest[i].cost = tree[i] == NO_ROUTE ? NEVER : network->labels[i].cost;
    for (int32_t i = 0; i < topology->vertex_count; i++)
        part[i] = ways_part_at(network, cheapest, i);
    for (int32_t i = 0; i < topology->vertex_count; i++) {
        int32_t vertex = i;

        while (tree[vertex] >= 0 && !part[vertex])
            vertex = topology_hop_end(topology, tree[vertex]);
        cheapest[i].only_one = tree[vertex] == NONE;
    }
    return cheapest;
}

static const struct cheapest *cheapest_to(struct network *network, int32_t target_site)
{
    if (!network->cheapest[target_site])
        network->cheapest[target_site] = find_cheapest(network, target_site);
    return network->cheapest[target_site];
}

bool network_has_one_cheapest_way(struct network *network, int32_t site, int32_t target_site)
{
    return cheapest_to(network, target_site)[network->topology->sites[site].vertex].only_one;
}

/* Gives the vertex the widest of its cheapest ways, or lists the neighbours that have none yet. */
static void settle_or_defer(struct network *network, const struct cheapest *cheapest,
                            int32_t vertex, const struct route_metric *metric)
{
    const struct arc *first = &network->arcs[network->first_arc[vertex]];
    const struct arc *end = &network->arcs[network->first_arc[vertex + 1]];
    const int32_t pending = network->pending.count;
    int32_t *tree = network->tree;
    int64_t *widest = &network->labels[vertex].width;

    for (const struct arc *arc = first; arc < end; arc++)
        if (leads_on(cheapest, vertex, arc) && tree[arc->neighbour] == NO_ROUTE)
            LIST_APPEND(network->pending, arc->neighbour);
    for (const struct arc *arc = first; arc < end && network->pending.count == pending; arc++) {
        if (!leads_on(cheapest, vertex, arc))
            continue;

        const int32_t hop = arc->hop ^ 1;
        const int64_t own = metric->width(hop, metric->context);
        const int64_t width = MIN(own, network->labels[arc->neighbour].width);

        if (tree[vertex] == NO_ROUTE || width > *widest ||
            (width == *widest && hop < tree[vertex])) {
            tree[vertex] = hop;
            *widest = width;
        }
    }
}

/* Where cost comes first, only the cheapest ways from the nearest sources need a look. */
static const int32_t *widest_of_cheapest(struct network *network, int32_t target_site,
                                         const source_list *sources,
                                         const struct route_metric *metric)
{
    const struct site *sites = network->topology->sites;
    const struct cheapest *cheapest = cheapest_to(network, target_site);
    int64_t nearest = NEVER;

    for (int32_t i = 0; i < network->topology->vertex_count; i++)
        network->tree[i] = NO_ROUTE;
    network->tree[sites[target_site].vertex] = NONE;
    network->labels[sites[target_site].vertex].width = UNLIMITED;
    for (int32_t i = 0; i < sources->count; i++)
        nearest = MIN(nearest, cheapest[sites[sources->items[i].site].vertex].cost);
    for (int32_t i = 0; i < sources->count && nearest != NEVER; i++)
        if (cheapest[sites[sources->items[i].site].vertex].cost == nearest)
            LIST_APPEND(network->pending, sites[sources->items[i].site].vertex);
    while (network->pending.count > 0) {
        const int32_t vertex = network->pending.items[network->pending.count - 1];

        if (network->tree[vertex] == NO_ROUTE)
            settle_or_defer(network, cheapest, vertex, metric);
        else
            network->pending.count--;
    }
    return network->tree;
}

const int32_t *network_search(struct network *network, int32_t target_site,
                              const source_list *sources, const struct route_metric *metric,
                              int64_t ceiling)
{
    const struct site *sites = network->topology->sites;

    if (metric->cost_first)
        return widest_of_cheapest(network, target_site, sources, metric);
    begin_search(network);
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
        begin_search(network);
        *tree = g_memdup2(grow_tree(network, target_site, &network->idle, UNLIMITED),
                          (gsize)network->topology->vertex_count * sizeof **tree);
    }
    return *tree;
}
