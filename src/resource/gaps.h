/* gaps.h - how soon one booking after another could begin, as each moves up in a long profile.
 * Most can only slide into the room just before them, so this remembers for each amount how long
 * the earlier gaps are at most, and spares the search through them. */
#ifndef PBSGRID_GAPS_H
#define PBSGRID_GAPS_H

#include "resource/profile.h"

/* Before until, the amount is never free for more than longest. */
struct gap_bound {
    int64_t amount, until, longest;
};

/* Zero it to start. */
struct gaps {
    struct profile *profile;
    int64_t now;
    LIST_OF(struct gap_bound) bounds; /* by rising amount */
    LIST_OF(struct step) aside;       /* the profile's last steps, from the index "returned" on */
    int32_t returned;
};

void gaps_clear(struct gaps *gaps);

/* Until gaps_end, the profile lacks its steps after the last booking that was asked about, so that
 * a change need not shift them. Only those bookings may change, and it must be told of all that
 * they give back. A second gaps_end does nothing. */
void gaps_begin(struct gaps *gaps, struct profile *profile, int64_t now);
void gaps_end(struct gaps *gaps);

/* The amount has just been given back over the span. */
void gaps_note(struct gaps *gaps, int64_t start, int64_t end, int64_t amount);

/* For an amount that is booked in the profile from start > now, for a length above 0: the first
 * time at which it could begin instead, which is start if it cannot move. */
int64_t gaps_earliest(struct gaps *gaps, int64_t start, int64_t length, int64_t amount);

#endif
