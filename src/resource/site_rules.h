/* site_rules.h - the rules that a grid file states. An engine obeys those of its topology, besides
 * any that its driver sets. "fitted" marks a rule that was estimated from a log. */
#ifndef PBSGRID_SITE_RULES_H
#define PBSGRID_SITE_RULES_H

#include "resource/local_clock.h"
#include "resource/site_policy.h"

#include <stdbool.h>
#include <stdint.h>

enum limit_scope {
    LIMIT_ALL,   /* all the jobs together */
    LIMIT_USER,  /* each user's */
    LIMIT_GROUP, /* each group's */
    /* Only in the reason for which a site's policy holds a job back: */
    LIMIT_ACCOUNT,
    LIMIT_QOS,
};

/* A job that would pass a limit is passed over, and holds up no other. A job that is booked ahead
 * (one with a deadline, or co-allocated) counts towards limits, but only one of no jobs at all
 * keeps it waiting: that is how a queue is stopped, or, with no queue named, how the scheduler
 * stands aside. */
struct run_limit {
    const char *queue; /* NULL for every queue together */
    enum limit_scope scope;
    const char *name;     /* the one user or group that it is for, or NULL */
    int64_t jobs, cores;  /* UNLIMITED for no limit */
    const char *resource; /* if not NULL, jobs may use at most amount of it; see shape_use */
    int64_t amount;
};

struct site_limit {
    struct run_limit limit;
    bool fitted;
};

/* The queue's jobs run only on nodes with that property. */
struct queue_hosts {
    const char *queue, *property;
    bool fitted;
};

/* Add to the arrays through topology.h; the other members may be set directly. */
struct site_rules {
    struct site_limit *limits;
    struct queue_hosts *queues;
    int32_t limit_count, queue_count;
    int64_t cycle; /* as in struct run_rules */
    bool one_user_per_node;
    bool cycle_fitted, one_user_fitted;
    struct site_policy *policy; /* NULL if none is stated; the topology frees it */
    struct local_clock clock;   /* for the policy's times of day; likewise */
    bool clock_moves_rates;     /* links' daily rates follow its changes too */
};

#endif
