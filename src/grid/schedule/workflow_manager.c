#include "grid/schedule/workflow_manager.h"

#include "grid/estimate/information.h"
#include "grid/schedule/run_queue.h"
#include "grid/schedule/stranded.h"
#include "grid/state/model.h"
#include "grid/state/wait_lists.h"

void manager_accept(struct grid *grid, struct job *job)
{
    line_join(grid, job, LINE_OFFERED, 0, job->walltime);
    manager_wake(grid);
    job_enter(grid, job, JOB_QUEUED, "waiting for a site to ask for work");
}

void manager_wake(struct grid *grid)
{
    line_wake(grid, &grid->offered, EVENT_OFFER, 0);
}

static bool has_room(struct grid *grid, const struct job *job, int32_t site)
{
    const struct site_agent *agent = &grid->agents[site];
    const struct fit_query query = run_queue_query(grid, job, grid->firm, site, grid->now, false);
    const int64_t cores = job->need->split ? job->need->split[0].need->cores : job->need->cores;

    return agent->busy_cores + agent->queued_cores + cores <= grid->topology->sites[site].cores &&
           fitter_find(grid->fitter, &query, &grid->found);
}

static int32_t first_to_ask(struct grid *grid, const struct job *job)
{
    const struct index_list sites = gis_able_sites(grid, job);

    for (int32_t i = 0; i < sites.count; i++)
        if (has_room(grid, job, sites.items[i]))
            return sites.items[i];
    return NONE;
}

void manager_offer(struct grid *grid)
{
    while (grid->offered.jobs.count > 0) {
        struct job *job = job_queue_first(&grid->offered.jobs);

        if (stranded_take(grid, job))
            continue;
        job->asked_by = first_to_ask(grid, job);
        if (job->asked_by == NONE)
            break;
        line_leave(grid, job);
        grid->options.model->schedule(grid, job);
        grid_tidy(grid);
    }
    grid->offered.woken = false;
}
