/* discipline.h - how eligible jobs without a deadline are started, around all firm bookings. A
 * discipline acts through schedule/queued_jobs.h, and preempts through run/invoker.h. */
#ifndef PBSGRID_STATE_DISCIPLINE_H
#define PBSGRID_STATE_DISCIPLINE_H

#include "base/archive.h"
#include "grid/state/grid.h"
#include "lib/include/pbsgrid_policy.h"

struct run_queue;

enum queue_change {
    QUEUE_RELEASED, /* a booking has ended, perhaps early */
    QUEUE_UPSET,    /* what was promised may no longer hold, or be the best that can be had */
};

/* One state serves all the grid's run queues, which it tells apart by their index. Only pass is
 * required. */
struct discipline {
    struct choice choice;
    bool promises; /* waiting jobs hold reservations, in grid->promised */
    bool polls;    /* it passes at the polls of the site's policy, and applies that policy itself */
    bool walks;    /* without a site policy, it sees the queue only through queue_walk */
    bool unruled;  /* the site's policy does not bind it */

    void *(*create)(const struct grid *grid);
    void (*destroy)(void *state);
    /* Saves or loads what it keeps for one queue, which is saved after each pass and each notice.
     * Other changes need a grid_touch of ROW_SITE. A field that is absent gets its usual value. */
    void (*archive)(struct archive archive, const struct run_queue *queue, void *state);

    /* Called once in each instant at which the queue or its sites changed. Returns its timer: when
     * it wants a pass even if nothing changes, or NEVER. A timer is saved, and counts as progress.
     */
    int64_t (*pass)(struct grid *grid, struct run_queue *queue, void *state);
    /* Says why the next pass is due, if any job waits. */
    void (*notice)(const struct run_queue *queue, enum queue_change change, void *state);
    /* Any job's run begins (1) or ends (-1). A restore begins each run again. */
    void (*count_run)(struct job *job, int32_t sign, void *state);
};

extern const struct discipline discipline_easy, discipline_fcfs, discipline_conservative,
    discipline_greedy, discipline_maui, discipline_recorded;

/* Ends in NULL; the first is the default. */
extern const struct choice *const disciplines[];

#endif
