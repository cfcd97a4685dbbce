/* routes.h - ways through the network. Sites forward traffic as routers do. */
#ifndef PBSGRID_ROUTES_H
#define PBSGRID_ROUTES_H

#include "base/array.h"
#include "resource/topology.h"

/* The better way has the wider narrowest hop, and then the lower total cost; or the reverse. */
struct route_metric {
    int64_t (*width)(int32_t hop, const void *context);
    int64_t (*cost)(int32_t link, const void *context); /* above 0; only the idle metric's counts */
    const void *context;
    bool cost_first;
};

/* A route tree gives, for each vertex, its next hop towards one target: NONE at the target itself,
 * and NO_ROUTE where there is no way. */
#define NO_ROUTE (-2)

struct network;

/* idle is the metric when nothing is booked; its context must outlive the network. closed says, by
 * link, which no route may take; it is copied, and may be NULL. */
struct network *network_create(const struct topology *topology, struct route_metric idle,
                               const bool *closed);
void network_destroy(struct network *network);

/* Whether there is never more than one way, so that every metric gives the idle tree. */
bool network_is_forest(const struct network *network);
bool network_is_connected(const struct network *network); /* all sites reach each other */
bool network_joins(const struct network *network, int32_t site, int32_t other);

/* Kept for as long as the network. */
const int32_t *network_idle_tree(struct network *network, int32_t target_site);

/* Whether only one way from the site costs as little as that of the idle tree. The idle metric must
 * put cost first. */
bool network_has_one_cheapest_way(struct network *network, int32_t site, int32_t target_site);

/* A site that a way may begin at, and the most width that it can use. */
struct route_source {
    int32_t site;
    int64_t width;
};

typedef LIST_OF(struct route_source) source_list;

/* A tree that has the best way from each of the best sources; from any other it has a worse one, or
 * none. ceiling is UNLIMITED or, where width comes first, the best
 * source's width: more counts as that much, so that no detour is made for width that is of no use.
 * Valid until the next search. */
const int32_t *network_search(struct network *network, int32_t target_site,
                              const source_list *sources, const struct route_metric *metric,
                              int64_t ceiling);

#endif
