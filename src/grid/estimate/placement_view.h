/* placement_view.h - the choice of a job's site by the placement policy, and the answers that such
 * a policy gets. */
#ifndef PBSGRID_ESTIMATE_PLACEMENT_VIEW_H
#define PBSGRID_ESTIMATE_PLACEMENT_VIEW_H

#include "grid/state/job.h"
#include "grid/state/trace.h"

struct placement_view *placement_view_create(struct grid *grid);
void placement_view_destroy(struct placement_view *view);

/* One of sites (count > 0, ascending), by the placement policy. If that answers with another, the
 * best offer stands in, and the fault is kept. */
int32_t placement_choose(struct grid *grid, const struct job *job, struct party scheduler,
                         struct index_list sites);

/* Whether the policy simply takes the best offer, so that a worse site never sways it. */
bool placement_takes_best_offer(const struct grid *grid);

/* Returns -1 with the first fault since the last call, if there was one. */
int placement_take_fault(struct grid *grid, struct error *err);

#endif
