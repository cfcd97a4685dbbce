/* grid_options.h - the choices that a grid runs under. engine/options.h fills them from text. */
#ifndef PBSGRID_CONTRACT_GRID_OPTIONS_H
#define PBSGRID_CONTRACT_GRID_OPTIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define OPTION_TEXT_SIZE 256

struct grid_options {
    const struct model *model;
    const struct discipline *discipline;
    const struct placement_policy *placement;
    const struct order_policy *order;
    const struct routing_policy *routing;
    const struct replication_policy *replication;
    const struct eviction_policy *eviction;
    const struct policy_set *policies; /* what may be chosen; borrowed; NULL for the built-in */
    bool eager;                        /* transfers of jobs with a deadline; otherwise paced */
    bool drop;                         /* after a failed booking; otherwise retry */
    bool segments; /* workflows are dispatched by segments; the driver numbers them */
    bool trace;    /* emit a record for each service message; the driver sets it */
    /* The topology's times that are not dated count from the engine's start, not from 0. For a
     * driver whose clock reads epoch time. */
    bool timeline_from_start;
    int64_t period, control_latency, replication_period;
    int64_t replication_threshold, seed;
    char parameters[OPTION_TEXT_SIZE]; /* for plug-ins, as "NAME=VALUE,NAME=VALUE" */
};

#endif
