#include "base/events.h"
#include "policy/policies.h"

/* The 1 makes the fewest links win among equals. */
static int64_t cost(int64_t latency)
{
    return later_by(scale_down(latency, 1024, 1), 1);
}

const struct routing_policy routing_min_delay = {
    .choice = { "min-delay", "the least latency" },
    .cost = cost,
};
