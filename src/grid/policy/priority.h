/* priority.h - a job's priority, as a weighted sum that grows while it waits. */
#ifndef PBSGRID_POLICY_PRIORITY_H
#define PBSGRID_POLICY_PRIORITY_H

#include "contract/priority_parts.h"
#include "grid/policy/accounts.h"

#define PRIORITY_MAX 1e9

/* At a time from now on, if nothing changes until then. The job's standing must be at a ledger. */
struct priority_parts priority_at(const struct grid *grid, const struct job *job, int64_t time);

/* Its place in a queue by that priority: the lowest goes first. */
static inline int64_t priority_rank(const struct grid *grid, const struct job *job, int64_t time)
{
    return job->forced ? INT64_MIN : -priority_at(grid, job, time).total;
}

/* Does to since and credit what the polls up to that one have done. */
static inline void priority_age(struct policy_standing *standing, int64_t poll)
{
    if (standing->restarts)
        standing->since = poll;
    if (standing->earns)
        standing->credit = MAX(poll - standing->since, 0);
}

#endif
