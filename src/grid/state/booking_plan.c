#include "grid/state/booking_plan.h"

#include <string.h>

struct booking_plan *booking_plan_begin(struct booking_plan **plan, int32_t input_count,
                                        int32_t site, int64_t from)
{
    if (!*plan)
        *plan = g_new0(struct booking_plan, 1);

    struct booking_plan *p = *plan;

    if (p->capacity < input_count) {
        p->fetches = g_renew(struct fetch, p->fetches, (gsize)input_count);
        memset(p->fetches + p->capacity, 0,
               (size_t)(input_count - p->capacity) * sizeof *p->fetches);
        p->capacity = input_count;
    }
    p->fetch_count = input_count;
    p->from = from;
    p->nodes.site = site;
    p->nodes.shares.count = 0;
    return p;
}

void booking_plan_forget(struct booking_plan *plan)
{
    for (int32_t i = 0; i < plan->fetch_count; i++) {
        struct movement *movement = &plan->fetches[i].movement;

        movement->to_site = movement->target = movement->node = movement->flow_count = 0;
        movement->size = movement->arrival = 0;
    }
}

void booking_plan_free(struct booking_plan *plan)
{
    if (!plan)
        return;
    for (int32_t i = 0; i < plan->capacity; i++)
        movement_clear(&plan->fetches[i].movement);
    LIST_FREE(plan->nodes.shares);
    g_free(plan->fetches);
    g_free(plan);
}
