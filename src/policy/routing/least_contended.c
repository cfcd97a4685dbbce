#include "lib/base/units.h"
#include "policy/policies.h"

static int64_t width(const struct channel_view *channel)
{
    const int64_t left = channel_view_left(channel);

    return scale_down(left > 0 ? left : 0, FACTOR_ONE, channel_view_rate(channel));
}

const struct routing_policy routing_least_contended = {
    .choice = { "least-contended", "the smallest share of its bandwidth booked" },
    .width = width,
};
