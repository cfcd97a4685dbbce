/* limits.h - enforces run rules, as the grid's start hook. */
#ifndef PBSGRID_ENGINE_LIMITS_H
#define PBSGRID_ENGINE_LIMITS_H

#include "engine/run_rules.h"
#include "grid/state/job.h"

struct limits;

/* What the job asked for, whatever nodes an operator has chosen. Its parts are its scripts. */
static inline const struct need *job_own_need(const struct job *job)
{
    return job->own_need ? job->own_need : job->need;
}

/* Enforces both sets: it copies the rules, and borrows the grid's.
 * No run is counted yet, and jobs' hook_data must be NULL. */
struct limits *limits_create(const struct run_rules *rules, struct grid *grid);
void limits_destroy(struct limits *limits);

/* Says that some job is booked ahead already. */
void limits_expect_bookings(struct limits *limits);

const struct run_rules *limits_rules(const struct limits *limits);
struct start_hook limits_hook(struct limits *limits);

#endif
