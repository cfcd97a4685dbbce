/* nodes.h - LRS, which alone changes a site's tables, and RS, which spans sites and links.
 * Each request is all or nothing. After a failure the caller cancels the job's other bookings. */
#ifndef PBSGRID_BOOKING_NODES_H
#define PBSGRID_BOOKING_NODES_H

#include "grid/estimate/plan_search.h"

bool lrs_book_nodes(struct grid *grid, struct job *job, const struct allocation *nodes);

/* A discipline's reservation, which gives way to firm bookings. It must fit. */
void lrs_promise_nodes(struct grid *grid, struct job *job, const struct allocation *nodes);
void lrs_lift_promise(struct grid *grid, struct job *job);

/* Holds job->nodes from now on, whether they fit or not. */
void lrs_take_nodes(struct grid *grid, struct job *job, enum node_hold hold);
/* Moves the end of a running job's booking, whether that fits or not. */
void lrs_move_end(struct grid *grid, struct job *job, int64_t end);
/* The job's firm booking is now a run. */
void lrs_nodes_started(struct grid *grid, const struct job *job);
/* Gives back what is left of the job's nodes, if it has any. */
void lrs_release_nodes(struct grid *grid, struct job *job);

/* Pins the plan's local files, and books the bandwidth for reading during the run. */
bool lrs_book_reads(struct grid *grid, struct job *job, const struct plan *plan);

/* Books the sources, routes and space of the plan's transfers. On success the caller must hand
 * them to FTS at once, through rs_start_transfers. */
bool rs_book_transfers(struct grid *grid, struct job *job, const struct plan *plan);
void rs_start_transfers(struct grid *grid, struct job *job, struct plan *plan);

/* Appends the claims of the job's reading. */
void lrs_read_claims(const struct grid *grid, const struct job *job, claim_list *claims);
/* Gives back the job's reads, pins and transfers. */
void lrs_release_inputs(struct grid *grid, struct job *job);

#endif
