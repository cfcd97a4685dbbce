#include "policy/policies.h"

static bool is_popular(const struct demand_view *demand)
{
    return demand_view_all_reads(demand) >= demand_view_threshold(demand);
}

/* Under hierarchical dissemination it is the site that is asked, and it has no rule. */
static bool keeps(const struct demand_view *demand)
{
    return demand_view_central(demand) && is_popular(demand);
}

const struct replication_policy replication_push_central = {
    .choice = { "push-central",
                "each period, the grid has popular files sent where they are wanted" },
    .keeps = keeps,
    .pushes = is_popular,
};
