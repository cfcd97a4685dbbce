#include "engine/policy_set.h"

#include "lib/base/units.h"
#include "policy/policies.h"

#include <glib.h>
#include <string.h>

#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_DIGITS "-"
#define NAME_MAX_LENGTH (sizeof(struct unit_text) - 1)
#define EXTRA_PATHS_MAX 3

enum kind { KIND_PLACEMENT, KIND_ORDER, KIND_ROUTING, KIND_REPLICATION, KIND_EVICTION, KINDS };

static const struct {
    const char *name;
    const struct choice *const *built_in;
} kinds[KINDS] = {
    [KIND_PLACEMENT] = { "placement", placement_policies },
    [KIND_ORDER] = { "order", order_policies },
    [KIND_ROUTING] = { "routing", routing_policies },
    [KIND_REPLICATION] = { "replication", replication_policies },
    [KIND_EVICTION] = { "eviction", eviction_policies },
};

struct policy_set {
    GArray *choices[KINDS]; /* of const struct choice *, ending in NULL */
    GPtrArray *widened;     /* copies of policies that an earlier version made shorter */
    int32_t added;
};

struct policy_set *policy_set_create(void)
{
    struct policy_set *set = g_new0(struct policy_set, 1);

    set->widened = g_ptr_array_new_with_free_func(g_free);
    for (enum kind kind = 0; kind < KINDS; kind++) {
        set->choices[kind] = g_array_new(TRUE, FALSE, sizeof(void *));
        for (const struct choice *const *choice = kinds[kind].built_in; *choice; choice++)
            g_array_append_vals(set->choices[kind], (const void *)choice, 1);
    }
    return set;
}

void policy_set_destroy(struct policy_set *set)
{
    if (!set)
        return;
    for (enum kind kind = 0; kind < KINDS; kind++)
        g_array_unref(set->choices[kind]);
    g_ptr_array_unref(set->widened);
    g_free(set);
}

/* KINDS for a table of something else. */
static enum kind kind_of(const struct choice *const *built_in)
{
    enum kind kind = 0;

    while (kind < KINDS && kinds[kind].built_in != built_in)
        kind++;
    return kind;
}

bool policy_set_extends(const struct choice *const *built_in)
{
    return kind_of(built_in) < KINDS;
}

const struct choice *const *policy_set_choices(const struct policy_set *set,
                                               const struct choice *const *built_in)
{
    const enum kind kind = kind_of(built_in);

    return set && kind < KINDS ? (const struct choice *const *)set->choices[kind]->data : built_in;
}

/* flaw says what keeps the policy from working, or is NULL. */
static int add(struct policy_set *set, enum kind kind, const struct choice *choice,
               const char *flaw, struct error *err)
{
    const char *name = choice->name ? choice->name : "";
    const struct choice *const *others = policy_set_choices(set, kinds[kind].built_in);

    if (!g_ascii_isalnum(*name) || name[strspn(name, NAME_CHARACTERS)] ||
        strlen(name) > NAME_MAX_LENGTH)
        return error_set(err, ERR_INVALID,
                         "%s \"%.60s\": a name is up to %zu lower-case letters, digits and hyphens",
                         kinds[kind].name, name, NAME_MAX_LENGTH);
    if (g_str_equal(name, "all"))
        flaw = "that name stands for every policy in a comparison";
    else if (!choice->help)
        flaw = "it has no line of help";
    for (; *others; others++)
        if (g_str_equal((*others)->name, name))
            flaw = "that name is already taken";
    if (flaw)
        return error_set(err, ERR_INVALID, "%s \"%s\": %s", kinds[kind].name, name, flaw);
    g_array_append_vals(set->choices[kind], (const void *)&choice, 1);
    set->added++;
    return 0;
}

static const struct order_policy *widen_order(struct policy_set *set,
                                              const struct order_policy *policy, int32_t version)
{
    if (version > 1)
        return policy;

    struct order_policy *copy = g_new0(struct order_policy, 1);

    memcpy(copy, policy, offsetof(struct order_policy, ages));
    g_ptr_array_add(set->widened, copy);
    return copy;
}

static int add_policies(struct policy_set *set, const struct pbsgrid_plugin *plugin,
                        struct error *err)
{
    for (const struct placement_policy *const *p = plugin->placement; p && *p; p++)
        if (add(set, KIND_PLACEMENT, &(*p)->choice,
                (*p)->choose ? NULL : "it has no choose function", err) < 0)
            return -1;
    for (const struct order_policy *const *p = plugin->order; p && *p; p++)
        if (add(set, KIND_ORDER, &widen_order(set, *p, plugin->version)->choice, NULL, err) < 0)
            return -1;
    for (const struct routing_policy *const *p = plugin->routing; p && *p; p++)
        if (add(set, KIND_ROUTING, &(*p)->choice,
                (*p)->extra_paths >= 0 && (*p)->extra_paths <= EXTRA_PATHS_MAX
                    ? NULL
                    : "extra_paths is from 0 to " G_STRINGIFY(EXTRA_PATHS_MAX),
                err) < 0)
            return -1;
    for (const struct replication_policy *const *p = plugin->replication; p && *p; p++)
        if (add(set, KIND_REPLICATION, &(*p)->choice, NULL, err) < 0)
            return -1;
    for (const struct eviction_policy *const *p = plugin->eviction; p && *p; p++)
        if (add(set, KIND_EVICTION, &(*p)->choice, (*p)->worth ? NULL : "it has no worth function",
                err) < 0)
            return -1;
    return 0;
}

int policy_set_add(struct policy_set *set, const struct pbsgrid_plugin *plugin, struct error *err)
{
    const int32_t before = set->added;

    if (plugin->version < 1)
        return error_set(err, ERR_INVALID, "it must set .version = PBSGRID_PLUGIN_VERSION");
    if (plugin->version > PBSGRID_PLUGIN_VERSION)
        return error_set(err, ERR_INVALID,
                         "it was built for version %d of the interface, and this pbsgrid has "
                         "version %d; build it against this one's header, or upgrade",
                         plugin->version, PBSGRID_PLUGIN_VERSION);
    if (add_policies(set, plugin, err) < 0)
        return -1;
    return set->added > before ? 0 : error_set(err, ERR_INVALID, "it lists no policy");
}
