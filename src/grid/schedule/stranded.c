#include "grid/schedule/stranded.h"

#include "grid/booking/timeline.h"
#include "grid/data/checkpoint.h"
#include "grid/estimate/information.h"
#include "grid/run/lifecycle.h"
#include "grid/state/conditions.h"
#include "grid/state/file.h"
#include "grid/state/wait_lists.h"

struct hindrance {
    struct reason reason;     /* REASON_NONE for none */
    enum job_outcome outcome; /* OUTCOME_NONE while there is hope */
};

static bool is_lost(const struct grid *grid, const struct file *file)
{
    for (int32_t i = 0; i < file->replicas.count; i++) {
        const struct replica *replica = file->replicas.items[i];

        if (!replica->stale &&
            (condition_of(grid, ELEMENT_STORAGE, replica->storage) != CONDITION_DOWN ||
             timeline_brings_back(grid, replica->storage)))
            return false;
    }
    return true;
}

static struct hindrance why_no_site(struct grid *grid, const struct job *job)
{
    if (!information_could_ever_hold(grid, job->need))
        return (struct hindrance){ information_why_not(grid, job, NONE),
                                   grid->hook.waits_for_nodes ? OUTCOME_NONE : OUTCOME_REJECTED };
    if (conditions_all_up(grid))
        return (struct hindrance){ information_why_not(grid, job, NONE), OUTCOME_REJECTED };
    for (int32_t i = 0; i < job->input_count; i++)
        if (is_lost(grid, job->inputs[i].file))
            return (struct hindrance){
                { .code = REASON_INPUT_LOST, .name = job->inputs[i].file->name }, OUTCOME_ABORTED
            };

    const bool has_nodes = information_sites_for(grid, job->need).count > 0;

    return (struct hindrance){
        { .code = has_nodes ? REASON_INPUTS_OUT_OF_REACH : REASON_NODES_DOWN }, OUTCOME_NONE
    };
}

static struct hindrance hindrance_of(struct grid *grid, struct job *job)
{
    /* To start again from the beginning is better than to wait for an image. */
    if (job->checkpoints && information_sites_for(grid, job->need).count > 0 &&
        information_able_sites(grid, job).count == 0)
        checkpoint_discard(grid, job);
    if (information_able_sites(grid, job).count == 0)
        return why_no_site(grid, job);

    const struct reason *stop = job_veto(grid, job, true);

    return (struct hindrance){ stop ? *stop : *BECAUSE(REASON_NONE), OUTCOME_NONE };
}

bool stranded_take(struct grid *grid, struct job *job)
{
    const struct hindrance hindrance = hindrance_of(grid, job);

    if (hindrance.reason.code == REASON_NONE)
        return false;
    wait_list_leave(grid, job);
    if (hindrance.outcome == OUTCOME_REJECTED) {
        job_reject(grid, job, &hindrance.reason);
    } else if (hindrance.outcome != OUTCOME_NONE) {
        job->displaced = true;
        job_finish(grid, job, hindrance.outcome, &hindrance.reason);
    } else {
        wait_list_join(grid, job, WAIT_STRANDED, 0, 0);
        if (job_has_deadline(job))
            job_set_timer(grid, job, EVENT_GIVE_UP, MAX(job->deadline, grid->now));
        job_enter(grid, job, JOB_QUEUED, &hindrance.reason);
    }
    return true;
}

void stranded_review(struct grid *grid)
{
    const struct job_queue *stranded = wait_list_jobs(grid, WAIT_STRANDED, 0);
    struct queue_cursor cursor = { 0 };

    for (struct job *job; (job = job_queue_next(stranded, &cursor));) {
        const struct hindrance hindrance = hindrance_of(grid, job);

        if (hindrance.outcome != OUTCOME_NONE || !job_has_reason(job, &hindrance.reason))
            job_withdraw(grid, job);
    }
}
