/* policy_state.h - what a policy remembers: its random stream and its counters. */
#ifndef PBSGRID_STATE_POLICY_STATE_H
#define PBSGRID_STATE_POLICY_STATE_H

#include "base/rng.h"
#include "lib/base/error.h"
#include "lib/include/pbsgrid_policy.h"

#include <glib.h>

struct grid;

struct policy_state {
    const struct grid *grid;
    GHashTable *parameters; /* name -> text */
    GHashTable *read;       /* those of the names that the policy has asked for */
    struct error *fault;    /* the first bad answer or parameter; ERR_NONE if there was none */
    struct rng rng;
    GTree *counters; /* name -> int64_t */
};

void policy_state_init(struct policy_state *state, const struct grid *grid, const char *purpose);
void policy_state_clear(struct policy_state *state);

/* Returns -1 with the fault, if there is one, and forgets it. */
int policy_state_take_fault(struct policy_state *state, struct error *err);

#endif
