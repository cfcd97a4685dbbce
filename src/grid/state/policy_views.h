/* policy_views.h - what lies behind the views of pbsgrid_policy.h, which policies never see. */
#ifndef PBSGRID_STATE_POLICY_VIEWS_H
#define PBSGRID_STATE_POLICY_VIEWS_H

#include "lib/include/pbsgrid_policy.h"

struct job_view {
    const struct job *job;
};

struct channel_view {
    int64_t rate, left;
};

struct demand_view {
    const struct grid *grid;
    const struct file *file;
    int32_t site;
    int64_t reads, all_reads;
    bool central;
};

struct replica_view {
    const struct replica *replica;
    const struct policy_state *state;
};

#endif
