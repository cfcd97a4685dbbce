#include "grid/data/idle_way.h"

#include "grid/data/routing.h"
#include "lib/include/pbsgrid_policy.h"

static struct idle_way follow(const struct topology *topology, const int32_t *tree,
                              const struct replica *replica)
{
    struct idle_way way = { replica, topology->storage[replica->storage].rate, 0, 0, NONE };

    for (int32_t hop = tree[topology->sites[replica->site].vertex]; hop != NONE;
         hop = tree[topology_hop_end(topology, hop)]) {
        const struct link *link = &topology->links[hop / 2];

        if (topology_hop_rate(topology, hop) < way.rate) {
            way.rate = topology_hop_rate(topology, hop);
            way.narrowest = hop;
        }
        way.latency = MIN(way.latency + link->latency, TIME_MAX);
        way.hops++;
    }
    return way;
}

struct idle_way idle_way_quickest(const struct grid *grid, const int32_t *tree,
                                  const struct file *file)
{
    const struct topology *topology = grid->topology;
    const bool by_width = grid->options.routing->width != NULL;
    const bool hops_first = routing_puts_cost_first(grid);
    struct idle_way best = { 0 };

    for (int32_t i = 0; i < file->replicas.count; i++) {
        const struct replica *replica = file->replicas.items[i];

        if (!replica_is_readable(replica) ||
            tree[topology->sites[replica->site].vertex] == NO_ROUTE)
            continue;

        const struct idle_way way = follow(topology, tree, replica);
        const bool by_rate =
            by_width && way.rate != best.rate && (!hops_first || way.hops == best.hops);

        if (!best.replica || (by_rate ? way.rate > best.rate : way.hops < best.hops))
            best = way;
    }
    return best;
}
