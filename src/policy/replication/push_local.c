#include "policy/policies.h"

static bool is_popular(const struct demand_view *demand)
{
    return demand_view_all_reads(demand) >= demand_view_threshold(demand);
}

const struct replication_policy replication_push_local = {
    .choice = { "push-local", "each period, a site sends its popular files where they are wanted" },
    .pushes = is_popular,
    .by_sites = true,
};
