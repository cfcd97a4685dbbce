/* contests.h - moments at which the site's scheduler started one job and left another waiting that
 * asked for no more, so that neither room nor backfilling explains its choice. */
#ifndef PBSGRID_CONTESTS_H
#define PBSGRID_CONTESTS_H

#include "calibrate/evidence.h"

enum side { STARTED, PASSED, SIDES };

/* Fair share is tried among users and among groups, with each of these memories. */
#define SHARER_KINDS 2
#define HALF_LIVES 3

static inline int64_t half_life_at(int32_t index)
{
    return index == 0 ? 12 * HOUR : index == 1 ? 2 * DAY : 7 * DAY;
}

struct contender {
    const struct observation *job;
    int64_t jobs, cores;                     /* that its user would have running, with it */
    double shares[SHARER_KINDS][HALF_LIVES]; /* per cent of recent use, by credential_kind */
};

struct contest {
    struct contender sides[SIDES];
};

struct contests {
    LIST_OF(struct contest) halves[HALVES]; /* a sample, by the job that started */
    int32_t sharer_counts[SHARER_KINDS];
};

struct contests contests_find(const struct evidence *evidence);
void contests_clear(struct contests *contests);

#endif
