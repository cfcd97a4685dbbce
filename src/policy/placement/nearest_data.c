#include "policy/placement/select.h"

static int32_t choose(struct placement_view *view, const int32_t *sites, int32_t count)
{
    return select_quickest(view, sites, count, placement_idle_transfer_time);
}

const struct placement_policy placement_nearest_data = {
    .choice = { "nearest-data", "the shortest transfer of the inputs over an idle network" },
    .choose = choose,
};
