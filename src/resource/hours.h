/* hours.h - the times of day and of the week at which a policy lets a job start. */
#ifndef PBSGRID_HOURS_H
#define PBSGRID_HOURS_H

#include "resource/local_clock.h"
#include "resource/site_policy.h"

/* What the rules ask about a job. */
struct hours_subject {
    const char *queue; /* may be NULL */
    int64_t walltime, cores;
};

/* The first time, from that one on, at which all rules let it start; NEVER if they never agree. */
int64_t hours_next_start(const struct site_policy *policy, const struct local_clock *clock,
                         struct hours_subject job, int64_t from);

/* The first time after that one at which any rule's span begins or ends, or NEVER. */
int64_t hours_next_edge(const struct site_policy *policy, const struct local_clock *clock,
                        int64_t time);

#endif
