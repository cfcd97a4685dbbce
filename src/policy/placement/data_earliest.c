#include "policy/placement/select.h"

static int64_t time_to_data(struct placement_view *view, int32_t site)
{
    return placement_data_ready(view, site) - placement_now(view);
}

static int32_t choose(struct placement_view *view, const int32_t *sites, int32_t count)
{
    return select_quickest(view, sites, count, time_to_data);
}

const struct placement_policy placement_data_earliest = {
    .choice = { "data-earliest", "where the booked network brings the inputs soonest" },
    .choose = choose,
};
