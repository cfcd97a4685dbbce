/* wiring.h - makes a grid of its services. */
#ifndef PBSGRID_GRID_WIRING_H
#define PBSGRID_GRID_WIRING_H

#include "grid/state/grid.h"

/* The catalogue starts empty, and the timeline has not begun. */
struct grid *grid_create(const struct topology *topology, const struct grid_options *options,
                         int64_t now, struct grid_listener listener);
void grid_destroy(struct grid *grid);

/* Changes up to and at "done" count as made, and those between it and now are made at once. */
void grid_begin_timeline(struct grid *grid, int64_t done);

#endif
