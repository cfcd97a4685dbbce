#include "policy/placement/select.h"

static int32_t choose(struct placement_view *view, const int32_t *sites, int32_t count)
{
    return select_least(view, sites, count, placement_average_load);
}

const struct placement_policy placement_least_used = {
    .choice = { "least-used", "the lowest average use so far, with the work that waits" },
    .choose = choose,
};
