/* trial.h - claims that stand in the tables for the length of one what-if question, whether they
 * fit or not. Nothing may be booked or released meanwhile. */
#ifndef PBSGRID_BOOKING_TRIAL_H
#define PBSGRID_BOOKING_TRIAL_H

#include "grid/state/grid.h"

/* Zero it to start. It may be used again and again; the owner frees its claims. */
struct trial_booking {
    struct tables *tables;
    claim_list claims; /* append to them, and call trial_take before the tables are read */
    int32_t taken;
};

/* tables is grid->firm or grid->idle. */
void trial_begin(struct trial_booking *trial, struct grid *grid, const struct tables *tables);

/* Notes bytes of a shared transfer that would pass the resource, in a claim of no length, which
 * takes nothing. Returns how many the trial had there before. */
int64_t trial_add_bytes(struct trial_booking *trial, int32_t resource, int64_t bytes);

/* Takes the claims that have been appended since the last call. */
static inline void trial_take(struct trial_booking *trial)
{
    tables_take(trial->tables, &trial->claims, trial->taken);
    trial->taken = trial->claims.count;
}

/* Lists the resources that would have less than nothing during one of their claims, were all the
 * claims taken. It takes them only if it cannot tell otherwise. */
void trial_find_overbooked(struct trial_booking *trial, struct grid *grid,
                           struct index_list *overbooked);

/* Gives back those that were taken, and leaves them all listed. */
static inline void trial_end(struct trial_booking *trial)
{
    claim_list taken = trial->claims;

    taken.count = trial->taken;
    tables_release(trial->tables, &taken);
}

#endif
