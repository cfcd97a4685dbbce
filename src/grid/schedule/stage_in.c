#include "grid/schedule/stage_in.h"

#include "grid/data/input_plan.h"
#include "grid/run/invoker.h"
#include "grid/run/lifecycle.h"
#include "grid/schedule/queued_jobs.h"
#include "grid/state/dissemination.h"
#include "grid/state/model.h"
#include "grid/state/sites.h"

static bool request_inputs(struct grid *grid, struct job *job)
{
    const struct model *model = grid->options.model;

    input_plan_soonest(grid, job, job_begin_plan(grid, job, job->site, grid->now));

    const bool ok = model->dissemination->request_inputs(
        grid, job, (struct party){ model->queue_scheduler, job->site });

    job_drop_plan(grid, job);
    return ok;
}

void stage_in_begin(struct grid *grid, struct job *job)
{
    if (job->input_count > 0 && !request_inputs(grid, job)) {
        job_reject(grid, job, BECAUSE(REASON_INPUTS_NEVER_ARRIVE));
        return;
    }
    site_count_queued(grid, job);
    if (job->awaited > 0)
        job_enter(grid, job, JOB_STAGING_IN, BECAUSE(REASON_STAGING_IN));
    else
        queued_job_join(grid, job);
}

void stage_in_arrived(struct grid *grid, struct job *job, int32_t index)
{
    (void)index;
    trace_message(grid, job->id, CENTRAL(FILE_TRANSFER), AT(JOB_INVOKER, job->site),
                  "FILE_ARRIVED");
    if (job->awaited > 0) {
        job->stage_in_end = MAX(job->stage_in_end, grid->now);
        return;
    }
    job->stage_in_end = grid->now;
    if (job->state == JOB_STAGING_IN)
        queued_job_join(grid, job);
    else
        invoker_inputs_arrived(grid, job);
}
