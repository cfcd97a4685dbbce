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
    const struct profile *profile;
    int64_t now;
    LIST_OF(struct gap_bound) bounds; /* by rising amount */
};

void gaps_clear(struct gaps *gaps);

/* Forgets all that it knew. From now on it must be told of all that the profile gets back. */
void gaps_begin(struct gaps *gaps, const struct profile *profile, int64_t now);

/* The amount has just been given back over the span. */
void gaps_note(struct gaps *gaps, int64_t start, int64_t end, int64_t amount);

/* For an amount that is booked in the profile from start > now, for a length above 0: the first
 * time at which it could begin instead, which is start if it cannot move. */
int64_t gaps_earliest(struct gaps *gaps, int64_t start, int64_t length, int64_t amount);

#endif
