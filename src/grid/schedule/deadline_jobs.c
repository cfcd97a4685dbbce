#include "grid/schedule/deadline_jobs.h"

#include "grid/run/lifecycle.h"
#include "grid/state/model.h"
#include "grid/state/wait_lists.h"

void deadline_job_send_plan(struct grid *grid, struct job *job)
{
    if (job->plan->from == grid->now) {
        grid->options.model->book(grid, job);
        return;
    }
    job_set_timer(grid, job, EVENT_BOOK, job->plan->from);
    job_enter(grid, job, JOB_QUEUED, BECAUSE(REASON_BOOKING_SENT));
}

void deadline_job_failed(struct grid *grid, struct job *job, enum reason_code cause)
{
    if (!grid->options.drop)
        grid->options.model->retry(grid, job);
    else if (plan_past_busy_storage(grid, job, job->site))
        deadline_job_send_plan(grid, job);
    else
        job_reject(grid, job, BECAUSE(cause));
}

void deadline_job_wait(struct grid *grid, struct job *job, struct blocker blocker)
{
    job_drop_plan(grid, job);
    if (blocker.resource == NONE) {
        job_reject(grid, job, BECAUSE(REASON_DEADLINE_TOO_SOON));
        return;
    }
    wait_list_join(grid, job, WAIT_RESOURCE, blocker.resource, wait_list_rank(grid, job));
    if (job->timer_kind != EVENT_GIVE_UP || job->timer != blocker.give_up)
        job_set_timer(grid, job, EVENT_GIVE_UP, blocker.give_up);
    job_enter(grid, job, JOB_QUEUED, BECAUSE(REASON_RESOURCE, .number = blocker.resource));
}

void deadline_job_give_up(struct grid *grid, struct job *job)
{
    const struct reason reason = reason_following(&job->reason, job->waits_in == WAIT_STRANDED
                                                                    ? REASON_DEADLINE_WHILE_STRANDED
                                                                    : REASON_DEADLINE_AFTER_WAIT);

    job_reject(grid, job, &reason);
}

void deadline_jobs_retry(struct grid *grid, int32_t resource)
{
    const struct job_queue *waiting = wait_list_jobs(grid, WAIT_RESOURCE, resource);

    while (waiting->count > 0) {
        struct job *job = job_queue_first(waiting);
        const int64_t give_up = job->timer;

        job_cancel_bookings(grid, job);
        /* Most tries end in a wait until the same time, for which the event is still there. */
        job->timer_kind = EVENT_GIVE_UP;
        job->timer = give_up;
        grid->options.model->retry(grid, job);
        if (job->waits_in == WAIT_RESOURCE && job->wait_index == resource)
            break;
    }
    wait_list_rearm(grid, WAIT_RESOURCE, resource);
}
