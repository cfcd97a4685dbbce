#include "policy/policies.h"

static int64_t width(const struct channel_view *channel)
{
    return channel_view_left(channel);
}

/* grid/data/routing.c puts this policy's cost before its width. */
const struct routing_policy routing_widest_shortest = {
    .choice = { "widest-shortest", "the fewest links, and of those the most bandwidth left" },
    .width = width,
};
