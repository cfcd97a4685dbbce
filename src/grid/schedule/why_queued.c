#include "grid/schedule/why_queued.h"

#include "grid/policy/steward.h"
#include "grid/policy/usage_limits.h"
#include "grid/schedule/advance_members.h"
#include "grid/schedule/queued_jobs.h"

struct reason queued_job_rule(struct grid *grid, struct job *job)
{
    const struct reason *veto = job_veto(grid, job, false);
    struct reason why = { .code = REASON_NONE };

    if (veto || !grid->steward)
        return veto ? *veto : why;

    struct policy_ledger *ledger = &grid->steward->ledgers[job->wait_index];
    const struct policy_standing *standing = standing_at(grid->steward, ledger, job);

    usage_limits_refresh(grid, ledger);
    if (steward_allows(grid, job, LEVEL_HARD, &why) && standing->surplus)
        return usage_limits_why_surplus(job);
    return why;
}

/* What makes a job wait longer, although no discipline has to pass over it. */
static struct reason policy_hindrance(struct grid *grid, const struct job *job)
{
    struct allocation *found = &grid->queues[job->wait_index].found;
    struct reason why = { .code = REASON_NONE };

    if (!steward_allows(grid, job, LEVEL_SOFT, &why) || !job_terms(grid, job) ||
        queued_job_fit(grid, job, grid->firm, grid->now, false, found) ||
        !queued_job_fits_unruled(grid, job, found))
        return why;

    const char *reservation = steward_reservation_on(grid, job, found);

    if (reservation)
        return *BECAUSE(REASON_RESERVED, .name = grid_keep(grid, reservation));
    return job->standing->terms.most_nodes > 0 ? usage_limits_why_nodes(job, LEVEL_SOFT) : why;
}

static bool fits_only_full_nodes(struct grid *grid, const struct job *job)
{
    struct allocation *found = &grid->queues[job->wait_index].found;

    if (!fitter_has_full_nodes(grid->fitter) ||
        queued_job_fit(grid, job, grid->firm, grid->now, false, found))
        return false;

    const struct index_list sites = queued_job_sites(grid, job);

    for (int32_t i = 0; i < sites.count; i++) {
        struct fit_query query =
            queued_job_query(grid, job, grid->firm, sites.items[i], grid->now, false);

        query.not_full = false;
        if (fitter_find(grid->fitter, &query, found))
            return true;
    }
    return false;
}

struct reason job_present_reason(struct grid *grid, struct job *job)
{
    if (job->waits_in == WAIT_MEMBER)
        return advance_member_reason(grid, job);
    if (job->waits_in != WAIT_RUN)
        return job->reason;

    struct reason why = queued_job_rule(grid, job);

    if (why.code == REASON_NONE && fits_only_full_nodes(grid, job))
        why = *grid->hook.too_many_scripts;
    if (why.code == REASON_NONE && grid->steward)
        why = policy_hindrance(grid, job);
    return why.code == REASON_NONE ? job->reason : why;
}
