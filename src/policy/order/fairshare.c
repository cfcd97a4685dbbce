/* A user's use halves in each half-life. It is kept as the time at which just one core-second of it
 * will be left, for that does not change as time passes. */
#include "policy/policies.h"

#include <math.h>

#define USUAL_HALF_LIFE_DAYS 7

static double half_life(const struct policy_state *state)
{
    const double days = policy_number(state, "half-life-days", USUAL_HALF_LIFE_DAYS);

    return fmin(fmax(days, 1e-3), 36500) * 86400 * POLICY_SECOND;
}

static int64_t time_to_fade(double core_seconds, const struct policy_state *state)
{
    return core_seconds > 1 ? llround(log2(core_seconds) * half_life(state)) : 0;
}

/* How long until the user's use is forgotten. The counter holds that time negated: one above 0 is
 * from a store of format 3, and is core-seconds that begin to fade at the user's next run. */
static int64_t rank(const struct job_view *job, const struct policy_state *state)
{
    const int64_t counter = policy_counter(state, job_view_user(job));

    if (counter > 0)
        return time_to_fade((double)counter, state);
    return -counter > policy_now(state) ? -counter - policy_now(state) : 0;
}

static void charge(const struct job_view *job, int64_t ran, struct policy_state *state)
{
    const int64_t left = rank(job, state);
    const double earlier = left > 0 ? exp2((double)left / half_life(state)) : 0;
    const double used = (double)job_view_cores(job) * (double)ran / POLICY_SECOND;

    policy_set_counter(state, job_view_user(job),
                       -(policy_now(state) + time_to_fade(earlier + used, state)));
}

const struct order_policy order_fairshare = {
    .choice = { "fairshare", "first the user whose jobs have lately used the fewest core-seconds" },
    .rank = rank,
    .charge = charge,
    .ages = true,
};
