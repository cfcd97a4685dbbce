/* routing.h - the choice of a file's sources and routes, by the routing policy. */
#ifndef PBSGRID_DATA_ROUTING_H
#define PBSGRID_DATA_ROUTING_H

#include "grid/booking/trial.h"
#include "grid/state/movement.h"

struct movement_request {
    const struct tables *tables;
    const struct file *file; /* from one of its replicas; NULL for a job's output */
    int32_t from_site;       /* where the source must be, or NONE for anywhere */
    int64_t from;
    int64_t due; /* paced: when it is to arrive. NEVER asks for eager */
    bool firm;   /* it books its bandwidth, and so takes no notice of shared transfers */
    const struct replica *source; /* the one to read, or NULL to choose */
};

/* Whether the policy compares ways by their cost, and by width only among equals. */
bool routing_puts_cost_first(const struct grid *grid);
struct route_metric routing_idle_metric(const struct grid *grid);

/* Routes a movement whose target and size are set. False when no source can be reached. If there is
 * a choice, the trial's claims are taken first; it may be NULL. */
bool routing_choose(struct grid *grid, const struct movement_request *request,
                    struct movement *movement, struct trial_booking *trial);

#endif
