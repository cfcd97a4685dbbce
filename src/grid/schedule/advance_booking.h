/* advance_booking.h - books the nodes of advance reservations, and takes each through its
 * occurrences. Their bookings are firm, so every discipline and every deadline respects them. */
#ifndef PBSGRID_SCHEDULE_ADVANCE_BOOKING_H
#define PBSGRID_SCHEDULE_ADVANCE_BOOKING_H

#include "grid/state/advances.h"

/* Books every span at one site and gives the reservation to the grid, or books none and returns
 * false. It has no occurrences yet. The spans are in order, and none begins in the past. */
bool advance_book(struct grid *grid, struct advance *advance, const struct time_span *spans,
                  int32_t count);

/* Moves its first occurrence, or changes nothing and returns false. One that has begun keeps its
 * nodes and its start. */
bool advance_move(struct grid *grid, struct advance *advance, struct time_span span);

/* The same, and every occurrence is booked anew for that need. */
bool advance_resize(struct grid *grid, struct advance *advance, const struct need *need,
                    struct time_span span);

/* Ends its runs, gives its nodes back, and frees it. */
void advance_cancel(struct grid *grid, struct advance *advance);

/* For EVENT_OCCURRENCE. */
void advance_pass_edge(struct grid *grid, struct advance *advance);

/* Whether any of its nodes is not up. */
bool occurrence_is_impaired(const struct grid *grid, const struct allocation *occurrence);

/* Moves each occurrence that is still to come off nodes that are not up, where others are free. */
void advances_review(struct grid *grid);

#endif
