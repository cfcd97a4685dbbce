#include "grid/estimate/plan_search.h"

#include "grid/data/input_plan.h"
#include "grid/policy/accounts.h"

bool plan_search(struct grid *grid, const struct job *job, const struct tables *node_tables,
                 const struct tables *data_tables, struct booking_plan *plan, int32_t *resource)
{
    const int32_t site = plan->nodes.site;
    const int64_t last =
        job->deadline - at_speed(job->walltime, fitter_top_speed(grid->fitter, site));
    struct fit_query query = { .tables = node_tables,
                               .need = job->need,
                               .site = site,
                               .walltime = job->walltime,
                               .from = plan->from,
                               .until = NEVER,
                               .deadline = job->deadline,
                               .terms = job_terms(grid, job) };

    /* Nodes and data each push the start on, until they agree. */
    while (fitter_find(grid->fitter, &query, &plan->nodes)) {
        const struct obstacle obstacle = input_plan_for_start(grid, data_tables, job, plan);

        if (obstacle.not_before <= plan->nodes.start)
            return true;
        if (obstacle.not_before > last) {
            *resource = obstacle.resource;
            return false;
        }
        query.from = obstacle.not_before;
    }
    *resource = site;
    return false;
}

static struct booking_plan *begin_for(struct grid *grid, struct job *job, int32_t site)
{
    return booking_plan_begin(&job->plan, job->input_count, site,
                              later_by(grid->now, grid->options.control_latency));
}

bool plan_proposal(struct grid *grid, struct job *job, int32_t site)
{
    struct booking_plan *plan = begin_for(grid, job, site);
    int32_t resource;

    if (!plan_search(grid, job, grid->firm, grid->idle, plan, &resource))
        return false;
    input_plan_for_start(grid, grid->firm, job, plan);
    return true;
}

bool plan_earliest(struct grid *grid, struct job *job, int32_t site, struct blocker *blocker)
{
    struct booking_plan *plan = begin_for(grid, job, site);
    int32_t resource;
    int32_t unused;

    if (plan_search(grid, job, grid->firm, grid->firm, plan, &resource))
        return true;
    if (!blocker || resource == NONE || blocker->resource != NONE ||
        !plan_search(grid, job, grid->idle, grid->idle, plan, &unused))
        return false;
    /* Even on an idle grid it would be too late after that. */
    *blocker = (struct blocker){ resource, grid->now + (job->deadline - plan->nodes.end) };
    return false;
}
