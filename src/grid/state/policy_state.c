#include "grid/state/policy_state.h"

#include "grid/state/grid.h"

#include <math.h>
#include <string.h>

static gint compare_names(gconstpointer a, gconstpointer b, gpointer unused)
{
    (void)unused;
    return strcmp(a, b);
}

void policy_state_init(struct policy_state *state, const struct grid *grid, const char *purpose)
{
    g_auto(GStrv) pairs = g_strsplit(grid->options.parameters, ",", -1);

    state->grid = grid;
    state->fault = g_new0(struct error, 1);
    state->parameters = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    state->read = g_hash_table_new(g_str_hash, g_str_equal);
    for (char **pair = pairs; *pair; pair++) {
        const size_t length = strcspn(*pair, "=");

        g_hash_table_insert(state->parameters, g_strstrip(g_strndup(*pair, length)),
                            g_strstrip(g_strdup(*pair + length + 1)));
    }
    state->rng = rng_stream(grid->options.seed, purpose);
    state->counters = g_tree_new_full(compare_names, NULL, g_free, g_free);
}

void policy_state_clear(struct policy_state *state)
{
    g_tree_destroy(state->counters);
    g_hash_table_destroy(state->read);
    g_hash_table_destroy(state->parameters);
    g_free(state->fault);
}

int64_t policy_now(const struct policy_state *state)
{
    return state->grid->now;
}

const char *policy_parameter(const struct policy_state *state, const char *name)
{
    gpointer key, value;

    if (!g_hash_table_lookup_extended(state->parameters, name, &key, &value))
        return NULL;
    g_hash_table_add(state->read, key);
    return value;
}

double policy_number(const struct policy_state *state, const char *name, double usual)
{
    const char *text = policy_parameter(state, name);
    char *end = NULL;
    const double number = text ? g_ascii_strtod(text, &end) : usual;

    if (!text || (end > text && !*end && isfinite(number)))
        return number;
    if (state->fault->code == ERR_NONE)
        error_set(state->fault, ERR_INVALID, "param: %s must be a number, not \"%s\"", name, text);
    return usual;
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

int policy_state_take_fault(struct policy_state *state, struct error *err)
{
    struct error *fault = state->fault;

    if (fault->code == ERR_NONE)
        return 0;
    error_set(err, fault->code, "%s", fault->message);
    fault->code = ERR_NONE;
    return -1;
}
