/* plan_search.h - the search for a start at one site that ends by a deadline. */
#ifndef PBSGRID_ESTIMATE_PLAN_SEARCH_H
#define PBSGRID_ESTIMATE_PLAN_SEARCH_H

#include "grid/state/job.h"

/* What kept a job from a start: where it may wait, and until when. */
struct blocker {
    int32_t resource; /* NONE when its deadline is out of reach */
    int64_t give_up;
};

#define BLOCKER_FINAL ((struct blocker){ NONE, 0 })

/* The earliest start at the site that ends by the deadline, by the nodes of one set of tables and
 * the links and storage of another. Otherwise false, and the resource in the way. */
bool plan_search(struct grid *grid, const struct job *job, const struct tables *node_tables,
                 const struct tables *data_tables, struct booking_plan *plan, int32_t *resource);

/* Each of the rest leaves its plan in job->plan, and returns false when it has none. */

/* The earliest free interval that leaves time for the transfers at the bandwidth that is free at
 * present. It is blind to what is booked for later, so its booking may fail. */
bool plan_proposal(struct grid *grid, struct job *job, int32_t site);

/* The first start that all bookings allow. Without one, a final *blocker is replaced if this site
 * leaves the job any hope. blocker may be NULL. */
bool plan_earliest(struct grid *grid, struct job *job, int32_t site, struct blocker *blocker);

/* The same for a job that cannot wait for another try: where bandwidth is lacking now, its
 * transfers are planned to begin once it is free. */
bool plan_without_waiting(struct grid *grid, struct job *job, int32_t site);

/* The same under drop, but only if storage or a port is in the way, and only for a short while.
 * Where links outrun a disk every transfer fills it, so faster links would reject more jobs. */
bool plan_past_busy_storage(struct grid *grid, struct job *job, int32_t site);

#endif
