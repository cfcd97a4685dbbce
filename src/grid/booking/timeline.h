/* timeline.h - what the topology has in store: changes of condition, outages, and the rates of
 * links by time of day. None of it is saved, for all follows from the clock. */
#ifndef PBSGRID_BOOKING_TIMELINE_H
#define PBSGRID_BOOKING_TIMELINE_H

#include "grid/state/grid.h"

/* Books outages and daily rates, in tables that are still empty. Changes up to and at "done" count
 * as made; timeline_advance must follow. */
void timeline_begin(struct grid *grid, int64_t done);
void timeline_destroy(struct timeline *timeline); /* may be NULL */

/* Sets the conditions that are due, and its own timer. Returns whether any was due. */
bool timeline_advance(struct grid *grid);
void timeline_pass_midnight(struct grid *grid);

/* When a condition next changes or an outage ends; NEVER if none will. */
int64_t timeline_next(const struct grid *grid);

/* The first outage of the site, or of any of its nodes, that has not ended; else NEVER twice. */
void timeline_next_outage(const struct grid *grid, int32_t site, int64_t *start, int64_t *end);

/* Whether the storage, or its site, is yet to come up. */
bool timeline_brings_back(const struct grid *grid, int32_t storage);

#endif
