/* idle_grid.h - whether a grid could ever hold a request. */
#ifndef PBSGRID_STUDY_IDLE_GRID_H
#define PBSGRID_STUDY_IDLE_GRID_H

#include "resource/shape.h"
#include "resource/topology.h"

struct idle_grid;

/* The grid must outlive the result, which the caller owns. */
struct idle_grid *idle_grid_create(const struct topology *grid);
void idle_grid_destroy(struct idle_grid *idle); /* may be NULL */

/* Whether any one site could, with all its nodes up and free. */
bool idle_grid_holds(struct idle_grid *idle, const struct shape *shape);

#endif
