/* nodes.h - a job's booking of nodes, and the numbers of the cores that its run uses. */
#ifndef PBSGRID_BOOKING_NODES_H
#define PBSGRID_BOOKING_NODES_H

#include "grid/state/job.h"
#include "resource/gaps.h"

/* All or nothing. */
bool nodes_book(struct grid *grid, struct job *job, const struct allocation *nodes);

/* A discipline's reservation, which gives way to firm bookings. It must fit. */
void nodes_promise(struct grid *grid, struct job *job, const struct allocation *nodes);
void nodes_lift_promise(struct grid *grid, struct job *job);
/* Begins the gaps of the cores that are promised at the site. */
void nodes_begin_gaps(struct grid *grid, int32_t site, struct gaps *gaps);
/* Moves a promise of a count of cores to an earlier start. Returns what it gives back. */
struct claim nodes_advance_promise(struct grid *grid, struct job *job, int64_t start);

/* Holds job->nodes from now on, whether they fit or not. */
void nodes_take(struct grid *grid, struct job *job, enum node_booking booking);
/* Moves the end of a running job's booking, whether that fits or not. */
void nodes_move_end(struct grid *grid, struct job *job, int64_t end);
/* The job's firm booking is now a run. */
void nodes_note_start(struct grid *grid, struct job *job);
/* Gives back what is left of the job's nodes, if it has any. */
void nodes_release(struct grid *grid, struct job *job);

/* For a question of what would fit: lifts a run from its cores and the firm tables, or puts it
 * back. */
void nodes_suppose_gone(struct grid *grid, const struct job *job, bool gone);

/* Finds nodes at its site on which a booked job could start now and end no later, were it to give
 * up its booking. With same, only those that it has booked will do. No table is changed. */
bool nodes_free_now(struct grid *grid, struct job *job, bool same, struct allocation *found);

/* For an occurrence of an advance reservation: books it whether it fits or not, and gives back what
 * is left of it. */
void nodes_reserve(struct grid *grid, const struct allocation *nodes);
void nodes_unreserve(struct grid *grid, const struct allocation *nodes);
/* A run that its reservation covered claims all that it holds, whether that fits or not. */
void nodes_uncover(struct grid *grid, struct job *job);

bool nodes_are_free(struct grid *grid, const struct allocation *nodes);
bool nodes_are_overbooked(struct grid *grid, const struct job *job);

/* Fills job->slots, and marks those as used (1) or free again (-1). */
void nodes_choose_slots(struct grid *grid, struct job *job);
void nodes_use_slots(struct grid *grid, const struct job *job, int32_t sign);
/* One past the highest of the node's cores that a run uses. */
int32_t nodes_slots_end(const struct grid *grid, int32_t node);

#endif
