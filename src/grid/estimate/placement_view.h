/* placement_view.h - the answers that placement policies get, worked out once for each decision. */
#ifndef PBSGRID_ESTIMATE_PLACEMENT_VIEW_H
#define PBSGRID_ESTIMATE_PLACEMENT_VIEW_H

#include "contract/verdict.h"
#include "grid/state/job.h"

struct offer {
    int64_t finish;     /* counting booked cores, queued work and the inputs' transfer */
    bool in_time;       /* its bookings leave room to meet the deadline */
    int32_t idle_cores; /* at the start; 0 in a model whose ties ignore it */
};

struct placement_view *placement_view_create(struct grid *grid);
void placement_view_destroy(struct placement_view *view);

/* Turns the grid's view to the job. Answers are kept while the job and the grid's turn stay. */
struct placement_view *placement_view_of(struct grid *grid, const struct job *job);

struct offer placement_offer(struct placement_view *view, int32_t site);

/* One of sites (count > 0, ascending), by the placement policy. If that answers with another, the
 * grid has a policy fault, and the best offer stands in. */
int32_t placement_choose(struct grid *grid, const struct job *job, struct party scheduler,
                         struct index_list sites);

/* False only if no plan at the site, whatever is chosen, ends by the job's deadline. With bookings
 * that is as things stand, and without, even on an idle grid. */
bool placement_has_hope(struct placement_view *view, int32_t site, bool bookings);

void placement_assess(struct grid *grid, const struct job *job, struct site_verdict *verdicts);

#endif
