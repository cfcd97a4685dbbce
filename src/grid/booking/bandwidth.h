/* bandwidth.h - firm bookings of links, storage and nodes' ports. */
#ifndef PBSGRID_BOOKING_BANDWIDTH_H
#define PBSGRID_BOOKING_BANDWIDTH_H

#include "grid/state/grid.h"

/* All or nothing. */
bool bandwidth_book(struct grid *grid, const claim_list *claims);

/* Books the wanted claims in place of the old ones or, if they do not fit, keeps the old. */
bool bandwidth_exchange(struct grid *grid, const claim_list *old, const claim_list *wanted);

/* Takes again, whether it fits or not, what a saved job or transfer had. */
void bandwidth_restore(struct grid *grid, const claim_list *claims);

/* Has the jobs that wait for those resources tried again; the first also gives back what is still
 * to come of the claims. */
void bandwidth_release(struct grid *grid, const claim_list *claims);
void bandwidth_expire(struct grid *grid, const claim_list *claims);

/* Appends the claims of a job's reading, on the storage and on its first node's port. */
void reading_claims(const struct tables *tables, const struct allocation *nodes, int64_t end,
                    int32_t storage, int64_t rate, claim_list *claims);

#endif
