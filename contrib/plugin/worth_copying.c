/* A replication policy: a site gets a copy of a file once its reads of that file in this period
 * have cost enough time on the network. The limit is --param seconds=N.
 *
 *     cc -shared -fPIC $(pbs-config --cflags) worth_copying.c -o worth_copying.so
 */
#include <pbsgrid_policy.h>

static bool is_worth_it(const struct demand_view *demand, int64_t reads)
{
    const double each = (double)demand_view_transfer_time(demand) / POLICY_SECOND;

    return (double)reads * each >= policy_number(demand_view_state(demand), "seconds", 600);
}

/* The fetch at hand is not among the reads yet. */
static bool keeps(const struct demand_view *demand)
{
    return is_worth_it(demand, demand_view_reads(demand) + 1);
}

static bool pushes(const struct demand_view *demand)
{
    return is_worth_it(demand, demand_view_reads(demand));
}

static const struct replication_policy worth_keeping = {
    .choice = { "worth-keeping", "a site keeps a file once its fetches have cost enough" },
    .keeps = keeps,
};

static const struct replication_policy worth_pushing = {
    .choice = { "worth-pushing", "each period, a file goes where its fetches have cost enough" },
    .pushes = pushes,
};

const struct pbsgrid_plugin pbsgrid_plugin = {
    .version = PBSGRID_PLUGIN_VERSION,
    .replication = POLICY_LIST(replication, &worth_keeping, &worth_pushing),
};
