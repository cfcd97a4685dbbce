#include "grid/schedule/grid_scheduler.h"

#include "grid/estimate/information.h"
#include "grid/estimate/offers.h"
#include "grid/estimate/placement_view.h"
#include "grid/schedule/stage_in.h"

int32_t grid_scheduler_choose_site(struct grid *grid, const struct job *job)
{
    return placement_choose(grid, job, CENTRAL(GRID_SCHEDULER), information_able_sites(grid, job));
}

/* Bookings rule a site out only once the job has something to wait for. */
static int32_t keep_hopeful(struct grid *grid, const struct job *job, int32_t *sites, int32_t count,
                            int32_t tried, bool bookings)
{
    struct offers *offers = offers_for(grid, job);
    int32_t kept = 0;

    for (int32_t i = 0; i < count; i++)
        if (sites[i] != tried && offers_have_hope(offers, sites[i], bookings))
            sites[kept++] = sites[i];
    return kept;
}

/* Whether going round the sites would find no plan, and leave no mark on a policy or a trace. */
static bool is_in_vain(struct grid *grid, const struct job *job, const int32_t *sites,
                       int32_t count)
{
    return !grid->options.trace && placement_takes_best_offer(grid) &&
           !offers_any_in_time(offers_for(grid, job), sites, count);
}

bool grid_scheduler_plan_anywhere(struct grid *grid, struct job *job, struct blocker *blocker)
{
    if (job->site == NONE)
        job->site = grid_scheduler_choose_site(grid, job);
    if (plan_earliest(grid, job, job->site, blocker))
        return true;

    const struct index_list able = information_able_sites(grid, job);
    g_autofree int32_t *untried = g_memdup2(able.items, (gsize)able.count * sizeof *able.items);
    int32_t count = able.count;

    do {
        const bool blocked = !blocker || blocker->resource != NONE;

        count = blocked && is_in_vain(grid, job, untried, count)
                    ? 0
                    : keep_hopeful(grid, job, untried, count, job->site, blocked);
        if (count == 0) {
            job->site = NONE;
            return false;
        }
        job->site =
            placement_choose(grid, job, CENTRAL(GRID_SCHEDULER), index_list_of(untried, count));
    } while (!plan_earliest(grid, job, job->site, blocker));
    return true;
}

void grid_scheduler_queue(struct grid *grid, struct job *job)
{
    if (job->input_count > 0 || job->asked_by != NONE || job->need->split)
        job->site = grid_scheduler_choose_site(grid, job);
    stage_in_begin(grid, job);
}
