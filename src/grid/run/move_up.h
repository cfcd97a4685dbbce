/* move_up.h - a booked job starts before its time if it can start at once, with its data. */
#ifndef PBSGRID_RUN_MOVE_UP_H
#define PBSGRID_RUN_MOVE_UP_H

#include "grid/state/grid.h"

/* Tries the jobs of one WAIT_START list, in queue order. One that cannot move keeps all it has. */
void move_up_bookings(struct grid *grid, int32_t list);

#endif
