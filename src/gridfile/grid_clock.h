/* grid_clock.h - puts the times that a grid file states on the clock of one simulation. */
#ifndef PBSGRID_GRIDFILE_GRID_CLOCK_H
#define PBSGRID_GRIDFILE_GRID_CLOCK_H

#include "resource/topology.h"
#include "text/calendar.h"

struct grid_clock {
    const struct calendar *calendar; /* for dates and times of day; NULL for UTC */
    int64_t start;                   /* from which times that are not dated count */
    int64_t zero;     /* when the simulation's clock reads 0; both are on the calendar's clock */
    bool in_own_zone; /* the policy's times of day are in this machine's zone */
};

/* The calendar's wall clock, with daylight saving. The caller frees its changes. */
struct local_clock grid_clock_local(const struct grid_clock *clock);

/* The same of this machine's zone, for a clock that reads 0 at that time since 1970. */
struct local_clock grid_clock_own_zone(int64_t zero);

/* How far into the local day the simulation's clock is at its own midnights, in [0, DAY). The
 * zone is the one in force at the start. */
int64_t grid_clock_day_offset(const struct grid_clock *clock);

/* The same for the week, which begins on Sunday. */
int64_t grid_clock_week_offset(const struct grid_clock *clock);

/* A view of the grid, which must outlive it, whose changes, outages and daily rates are all on the
 * simulation's clock. Free it with grid_clock_release alone. */
struct topology *grid_clock_apply(const struct grid_clock *clock, const struct topology *grid);
void grid_clock_release(struct topology *view); /* may be NULL */

typedef struct topology grid_view_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(grid_view_t, grid_clock_release)

#endif
