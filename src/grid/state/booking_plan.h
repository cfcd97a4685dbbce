/* booking_plan.h - where and when a job is to run, and how its inputs get there. A plan is made
 * from a query and booked afterwards, so it names replicas and transfers by id: they may be gone by
 * then. */
#ifndef PBSGRID_STATE_BOOKING_PLAN_H
#define PBSGRID_STATE_BOOKING_PLAN_H

#include "grid/state/movement.h"
#include "resource/fit.h"

enum fetch_kind {
    FETCH_LOCAL,  /* read where it lies */
    FETCH_SHARED, /* joins a transfer in flight */
    FETCH_MOVE,   /* a transfer of its own; kept if the movement has a target */
};

struct fetch {
    enum fetch_kind kind;
    int64_t id;        /* of the local replica that is read or moved, or of the shared transfer */
    int64_t arrival;   /* as estimated */
    int32_t read_from; /* the storage that is read during the run, or NONE */
    int64_t read_rate;
    struct movement movement;
};

struct booking_plan {
    int64_t from;            /* when it is booked; no transfer begins sooner */
    struct allocation nodes; /* for a job without a deadline, only the site */
    struct fetch *fetches;   /* one for each input */
    int32_t fetch_count, capacity;
};

/* Empties the plan, or makes one if *plan is NULL. */
struct booking_plan *booking_plan_begin(struct booking_plan **plan, int32_t input_count,
                                        int32_t site, int64_t from);
/* Leaves it as a new one but for its room, so that no job saves what another had planned. */
void booking_plan_forget(struct booking_plan *plan);
void booking_plan_free(struct booking_plan *plan); /* may be NULL */

#endif
