/* arrival_bounds.h - times before which one job's inputs cannot be at a site. They look only at the
 * links that all traffic into the site, or out of a source, must take, and so cost next to nothing
 * for each site. That lets a scheduler rule most sites out without planning for them. */
#ifndef PBSGRID_ESTIMATE_ARRIVAL_BOUNDS_H
#define PBSGRID_ESTIMATE_ARRIVAL_BOUNDS_H

#include "grid/state/job.h"

struct arrival_bounds;

enum sending {
    SENT_EAGERLY,
    SENT_PACED,
    SENT_PACED_LATER, /* from whichever time suits */
};

struct arrival_bounds *arrival_bounds_create(struct grid *grid);
void arrival_bounds_destroy(struct arrival_bounds *bounds);

/* Turns it to the job, whose transfers would begin at from. Bookings must then stay as they are. */
void arrival_bounds_begin(struct arrival_bounds *bounds, const struct job *job, int64_t from,
                          enum sending sending);

/* With nothing booked, and with what is. */
int64_t arrival_bound_idle(struct arrival_bounds *bounds, int32_t site);
int64_t arrival_bound_booked(struct arrival_bounds *bounds, int32_t site);

/* A plain site neither has nor awaits any of the inputs. None of them can have the inputs before
 * arrival_bound_plain. */
bool arrival_bounds_are_plain(const struct arrival_bounds *bounds, int32_t site);
/* Gives the places in sites of those that are not plain, and returns how many they are. places has
 * room for count. */
int32_t arrival_bounds_not_plain(const struct arrival_bounds *bounds, const int32_t *sites,
                                 int32_t count, int32_t *places);
int64_t arrival_bound_plain(struct arrival_bounds *bounds);

#endif
