/* ruled_bookings.h - run limits and one user to a node, for jobs that are booked ahead. They must
 * hold over the whole span of a booking, for nothing stops such a job once it is admitted. */
#ifndef PBSGRID_BOOKING_RULED_BOOKINGS_H
#define PBSGRID_BOOKING_RULED_BOOKINGS_H

#include "grid/state/job.h"
#include "resource/fit.h"

/* For the user of the job's fit queries. */
static inline uint64_t job_tenant(const struct grid *grid, const struct job *job)
{
    return grid->hook.one_user_per_node && !job->exempt && !job->forced ? fitter_user(job->user)
                                                                        : 0;
}

/* Tells the limits that the job's firm booking gains (1) or loses (-1) that span. */
static inline void ruled_hold(struct grid *grid, struct job *job, const struct allocation *span,
                              int32_t sign)
{
    if (grid->hook.hold)
        grid->hook.hold(job, span->start, span->end, sign, grid->hook.context);
}

/* Under one user to a node, a firm booking counts as a run until its own begins. */
void ruled_count_tenant(struct grid *grid, const struct job *job, int32_t sign);

/* As fitter_find, at a start that the limits allow too. */
bool ruled_find(struct grid *grid, const struct job *job, struct fit_query query,
                struct allocation *found);

/* Whether both rules let a job that holds nothing take these nodes. */
bool ruled_allows(struct grid *grid, struct job *job, const struct allocation *nodes);

/* The limits span all sites, so what one job gives back may let a job at any of them go on. */
void ruled_wake_all(struct grid *grid, const struct job *job);

#endif
