/* run_rules.h - what a site's administrator allows to run at once. */
#ifndef PBSGRID_ENGINE_RUN_RULES_H
#define PBSGRID_ENGINE_RUN_RULES_H

#include "resource/site_rules.h"

struct run_rules {
    const struct run_limit *limits;
    int32_t limit_count;
    /* The most scripts that may run at once on a machine, one for each site of a job; 0 for no
     * limit. Unlike the limits, it binds every job. */
    int64_t scripts;
    const char *joined_nodes; /* each is a machine; names parted by spaces, or NULL */
    bool replace_queues; /* the grid's own limits and queues' hosts are among these, or dropped */
    int64_t cycle;       /* disciplines act only at multiples of it; 0 for at once */
    bool pack_nodes, spread_nodes; /* best fit or worst fit, whatever a site chooses */
    bool one_user_per_node;
    bool
        waits_for_nodes; /* a job that no node could run waits for new nodes, and is not rejected */
};

#endif
