#include "grid/schedule/workflow_manager.h"

#include "grid/estimate/information.h"
#include "grid/schedule/queued_jobs.h"
#include "grid/schedule/stranded.h"
#include "grid/state/model.h"
#include "grid/state/sites.h"
#include "grid/state/wait_lists.h"

void workflow_manager_accept(struct grid *grid, struct job *job)
{
    wait_list_join(grid, job, WAIT_OFFER, 0, job->walltime);
    wait_lists_wake_offers(grid);
    job_enter(grid, job, JOB_QUEUED, BECAUSE(REASON_NO_SITE_ASKED));
}

static bool has_room(struct grid *grid, const struct job *job, int32_t site)
{
    const struct site_agent *agent = &grid->agents[site];
    const int64_t cores = job->need->split ? job->need->split[0].need->cores : job->need->cores;

    return agent->busy_cores + agent->queued_cores + cores <= grid->topology->sites[site].cores &&
           queued_job_first_start(grid, job, site, grid->now) != NEVER;
}

static int32_t first_to_ask(struct grid *grid, const struct job *job)
{
    const struct index_list sites = information_able_sites(grid, job);

    for (int32_t i = 0; i < sites.count; i++)
        if (has_room(grid, job, sites.items[i]))
            return sites.items[i];
    return NONE;
}

void workflow_manager_offer(struct grid *grid)
{
    const struct job_queue *tasks = wait_list_jobs(grid, WAIT_OFFER, 0);

    while (tasks->count > 0) {
        struct job *job = job_queue_first(tasks);

        if (stranded_take(grid, job))
            continue;
        job->asked_by = first_to_ask(grid, job);
        if (job->asked_by == NONE)
            break;
        wait_list_leave(grid, job);
        grid->options.model->schedule(grid, job);
        grid_tidy(grid);
    }
    wait_list_rearm(grid, WAIT_OFFER, 0);
}
