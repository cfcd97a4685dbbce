/* An example plug-in: the "power of two choices". It draws two sites and takes the less loaded, so
 * it needs to know the load of two sites, however many there are.
 *
 *     cc -shared -fPIC $(pbs-config --cflags) two_choices.c -o two_choices.so
 *     pbsgrid replay --plugin two_choices.so --placement two-choices ... */
#include <pbsgrid_policy.h>

static int32_t choose(struct placement_view *view, const int32_t *sites, int32_t count)
{
    struct policy_state *state = placement_state(view);
    const int32_t first = sites[policy_random(state, count)];
    const int32_t second = sites[policy_random(state, count)];

    return placement_load(view, second) < placement_load(view, first) ? second : first;
}

static const struct placement_policy two_choices = {
    .choice = { "two-choices", "the less loaded of two sites drawn by chance" },
    .choose = choose,
};

const struct pbsgrid_plugin pbsgrid_plugin = {
    .version = PBSGRID_PLUGIN_VERSION,
    .placement = POLICY_LIST(placement, &two_choices),
};
