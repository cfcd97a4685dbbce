#include "policy/policies.h"

const struct placement_policy placement_earliest = {
    .choice = { "earliest",
                "outputs stored soonest, counting bookings, queued work and transfers" },
    .choose = placement_best_offer,
};
