#include "grid/state/policy_state.h"

#include <string.h>

static gint compare_names(gconstpointer a, gconstpointer b, gpointer unused)
{
    (void)unused;
    return strcmp(a, b);
}

void policy_state_init(struct policy_state *state, int64_t seed, const char *purpose)
{
    state->rng = rng_stream(seed, purpose);
    state->counters = g_tree_new_full(compare_names, NULL, g_free, g_free);
}

void policy_state_clear(struct policy_state *state)
{
    g_tree_destroy(state->counters);
}

int32_t policy_random(struct policy_state *state, int32_t below)
{
    return (int32_t)rng_below(&state->rng, MAX(below, 1));
}

int64_t policy_counter(const struct policy_state *state, const char *name)
{
    const int64_t *counter = g_tree_lookup(state->counters, name);

    return counter ? *counter : 0;
}

void policy_set_counter(struct policy_state *state, const char *name, int64_t value)
{
    int64_t *counter = g_tree_lookup(state->counters, name);

    if (!counter) {
        counter = g_new0(int64_t, 1);
        g_tree_insert(state->counters, g_strdup(name), counter);
    }
    *counter = value;
}
