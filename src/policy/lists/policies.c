#include "policy/policies.h"

#include <stddef.h>

const struct choice *const placement_policies[] = {
    &placement_earliest.choice,
    &placement_earliest_with_data.choice,
    &placement_origin.choice,
    &placement_round_robin.choice,
    &placement_random.choice,
    &placement_least_loaded.choice,
    &placement_least_used.choice,
    &placement_most_space.choice,
    &placement_nearest_data.choice,
    &placement_most_data.choice,
    &placement_first_feasible.choice,
    &placement_random_feasible.choice,
    &placement_data_earliest.choice,
    &placement_both_feasible.choice,
    NULL,
};

const struct choice *const order_policies[] = {
    &order_fifo.choice,      &order_sjf.choice,     &order_edf.choice,     &order_priority.choice,
    &order_fairshare.choice, &order_min_min.choice, &order_max_min.choice, NULL,
};

const struct choice *const routing_policies[] = {
    &routing_widest_shortest.choice,
    &routing_widest.choice,
    &routing_min_hop.choice,
    &routing_min_delay.choice,
    &routing_least_contended.choice,
    &routing_multipath.choice,
    NULL,
};

const struct choice *const replication_policies[] = {
    &replication_none.choice,
    &replication_pull.choice,
    &replication_push_local.choice,
    &replication_push_central.choice,
    NULL,
};

const struct choice *const eviction_policies[] = {
    &eviction_lru.choice,
    &eviction_lfu.choice,
    &eviction_least_urgent.choice,
    NULL,
};
