#include "policy/placement/select.h"

static int32_t choose(struct placement_view *view, const int32_t *sites, int32_t count)
{
    return select_most(view, sites, count, placement_local_bytes);
}

const struct placement_policy placement_earliest_with_data = {
    .choice = { "earliest-with-data", "the same, among the sites that hold the most input" },
    .choose = choose,
};
