/* discipline.h - how eligible jobs without a deadline are started, around all firm bookings. */
#ifndef PBSGRID_STATE_DISCIPLINE_H
#define PBSGRID_STATE_DISCIPLINE_H

#include "grid/state/policy_views.h"

struct grid;
struct run_queue;

struct discipline {
    struct choice choice;
    /* Called once in each instant at which the queue or its sites changed. */
    void (*pass)(struct grid *grid, struct run_queue *queue);
    bool promises; /* every waiting job holds a reservation, in grid->promised */
};

extern const struct discipline discipline_easy, discipline_fcfs, discipline_conservative,
    discipline_recorded;

/* Ends in NULL; the first is the default. */
extern const struct choice *const disciplines[];

#endif
