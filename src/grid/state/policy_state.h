/* policy_state.h - what a policy remembers: its random stream and its counters. */
#ifndef PBSGRID_STATE_POLICY_STATE_H
#define PBSGRID_STATE_POLICY_STATE_H

#include "base/rng.h"
#include "lib/include/pbsgrid_policy.h"

#include <glib.h>

struct policy_state {
    struct rng rng;
    GTree *counters; /* name -> int64_t */
};

void policy_state_init(struct policy_state *state, int64_t seed, const char *purpose);
void policy_state_clear(struct policy_state *state);

#endif
