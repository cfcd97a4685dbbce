#include "base/events.h"
#include "policy/policies.h"

static int64_t rank(const struct job_view *job, const struct policy_state *state)
{
    return policy_counter(state, job_view_user(job));
}

static void charge(const struct job_view *job, int64_t ran, struct policy_state *state)
{
    policy_set_counter(state, job_view_user(job),
                       later_by(policy_counter(state, job_view_user(job)),
                                scale_up(job_view_cores(job), ran, SECOND)));
}

const struct order_policy order_fairshare = {
    .choice = { "fairshare", "first the user whose jobs have used the fewest core-seconds" },
    .rank = rank,
    .charge = charge,
};
