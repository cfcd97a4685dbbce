#include "batch/rules/status.h"

#include "batch/rules/prerequisites.h"

void status_take(struct batch *batch, const struct job_status *status)
{
    struct live_job *job = jobs_by_id(batch->jobs, status->id);

    /* The engine only holds one that has left. */
    if (!job || job->away)
        return;

    const bool started = status->run_count > job->run_count;
    const bool requeued = job->state == JOB_RUNNING && (status->state < JOB_RUNNING || started);
    const bool finished = status->state == JOB_DONE;
    const char *by = batch->requested.job == job ? batch->requested.by : NULL;
    const int64_t cancelled_status =
        finished ? list_number(&batch->config->server, "exit_code_canceled_job", 0) : 0;
    struct job_status told = *status;

    if (finished)
        job->really_done = batch->real;
    if (status->outcome == OUTCOME_DELETED && cancelled_status != 0)
        told.exit_status = (int32_t)cancelled_status;
    jobs_update(batch->jobs, job, &told, batch_topology(batch), batch_now(batch));
    if (requeued)
        batch_notify(batch, (struct notice){ NOTICE_REQUEUED, job, .by = by });
    if (started)
        batch_notify(batch, (struct notice){ NOTICE_STARTED, job, .by = by });
    else if (job->state == JOB_RUNNING)
        batch_notify(batch, (struct notice){ NOTICE_RUN_CHANGED, .job = job });
    if (finished)
        batch_notify(batch, (struct notice){ NOTICE_FINISHED, .job = job });
    if (started || finished)
        prerequisites_learn(batch, job);
}

void status_reject(struct batch *batch, struct live_job *job, const char *reason)
{
    const struct job_status status = { .id = live_job_id(job),
                                       .state = JOB_DONE,
                                       .outcome = OUTCOME_REJECTED,
                                       .reason = reason,
                                       .site = NONE,
                                       .stage_in_start = NEVER,
                                       .stage_in_end = NEVER,
                                       .limit = NEVER,
                                       .end = NEVER,
                                       .done = batch_now(batch) };

    status_take(batch, &status);
}
