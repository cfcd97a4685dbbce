/* policies.h - every built-in policy. Each table ends in NULL, and its first is the default. */
#ifndef PBSGRID_POLICIES_H
#define PBSGRID_POLICIES_H

#include "lib/include/pbsgrid_policy.h"

extern const struct choice *const placement_policies[];
extern const struct choice *const order_policies[];
extern const struct choice *const routing_policies[];
extern const struct choice *const replication_policies[];
extern const struct choice *const eviction_policies[];

extern const struct placement_policy placement_earliest, placement_earliest_with_data,
    placement_origin, placement_round_robin, placement_random, placement_least_loaded,
    placement_least_used, placement_most_space, placement_nearest_data, placement_most_data,
    placement_first_feasible, placement_random_feasible, placement_data_earliest,
    placement_both_feasible;

extern const struct order_policy order_fifo, order_sjf, order_edf, order_priority, order_fairshare,
    order_min_min, order_max_min;

extern const struct routing_policy routing_widest_shortest, routing_widest, routing_min_hop,
    routing_min_delay, routing_least_contended, routing_multipath;

extern const struct replication_policy replication_none, replication_pull, replication_push_local,
    replication_push_central;

extern const struct eviction_policy eviction_lru, eviction_lfu, eviction_least_urgent;

#endif
