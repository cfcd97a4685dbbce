/* arrival_bounds.h - times before which one job's inputs cannot be at a site. They look only at the
 * links that all traffic into the site, or out of a source, must take, and so cost next to nothing
 * for each site. That lets a scheduler rule most sites out without planning for them. */
#ifndef PBSGRID_ESTIMATE_ARRIVAL_BOUNDS_H
#define PBSGRID_ESTIMATE_ARRIVAL_BOUNDS_H

#include "grid/state/job.h"

struct outlook;

struct outlook *outlook_create(struct grid *grid);
void outlook_destroy(struct outlook *outlook);

/* Turns it to the job, whose transfers would begin at from. Bookings must then stay as they are. */
void outlook_begin(struct outlook *outlook, const struct job *job, int64_t from);

/* With nothing booked, and with what is. */
int64_t outlook_idle(struct outlook *outlook, int32_t site);
int64_t outlook_booked(struct outlook *outlook, int32_t site);

#endif
