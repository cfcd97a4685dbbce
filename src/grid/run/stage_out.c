#include "grid/run/stage_out.h"

#include "grid/booking/catalogue.h"
#include "grid/data/outputs.h"
#include "grid/run/lifecycle.h"
#include "grid/state/conditions.h"
#include "grid/state/wait_lists.h"

static void fail(struct grid *grid, struct job *job, struct job_output *output,
                 enum reason_code cause)
{
    if (job->outcome == OUTCOME_SUCCEEDED) {
        job->outcome = OUTCOME_FAILED;
        job_set_reason(job, BECAUSE(cause, .name = output->file->name,
                                    .place = grid->topology->sites[output->site].name));
    }
    output_settle(grid, job, output);
}

static void wait_for(struct grid *grid, struct job *job, int32_t site)
{
    if (job->waits_in == WAIT_NONE)
        wait_list_join(grid, job, WAIT_SPACE, site, job->end);
}

static bool is_cut_off(const struct grid *grid, const struct job *job, int32_t site)
{
    return !conditions_all_up(grid) &&
           (condition_of(grid, ELEMENT_NODE, job->nodes.shares.items[0].node) == CONDITION_DOWN ||
            !network_joins(grid->network, job->site, site));
}

/* Sends what it can, and waits for the first site that has no space or is cut off. */
static void send_outputs(struct grid *grid, struct job *job)
{
    for (int32_t i = 0; i < job->output_count; i++) {
        struct job_output *output = &job->outputs[i];

        if (output->settled || output->transfer)
            continue;

        const int32_t storage = space_find(grid, output->site, output->size);

        if (storage == NONE && !space_could_ever_hold(grid, output->site, output->size))
            fail(grid, job, output, REASON_OUTPUT_NEVER_FITS);
        else if (storage == NONE || is_cut_off(grid, job, output->site))
            wait_for(grid, job, output->site);
        else if (!output_send(grid, job, ROLE_OUTPUT, i, storage))
            fail(grid, job, output, REASON_OUTPUT_NEVER_ARRIVES);
    }
}

void stage_out_redo(struct grid *grid, struct job *job, struct job_output *output)
{
    transfer_unsubscribe(grid, g_steal_pointer(&output->transfer), job);
    grid_touch(grid, ROW_JOB, job->id);
    wait_for(grid, job, output->site);
    wait_lists_wake_space(grid, job->wait_index);
}

static bool finish_if_done(struct grid *grid, struct job *job)
{
    if (job->awaited > 0 || job->waits_in != WAIT_NONE)
        return false;
    job_finish(grid, job, job->outcome, &job->reason);
    return true;
}

void stage_out_begin(struct grid *grid, struct job *job)
{
    for (int32_t i = 0; i < job->output_count; i++) {
        job->outputs[i].file->writers++;
        job->outputs[i].site = output_target(grid, &job->outputs[i], job->site);
    }
    /* What a run wrote is lost with its node. */
    if (job->outcome != OUTCOME_DELETED && !(job->displaced && job->exit_status == EXIT_NODE_LOST))
        send_outputs(grid, job);
    if (!finish_if_done(grid, job))
        job_enter(grid, job, JOB_STAGING_OUT, &job->reason);
}

void stage_out_stored(struct grid *grid, struct job *job, int32_t index)
{
    output_settle(grid, job, &job->outputs[index]);
    finish_if_done(grid, job);
}

void stage_out_retry(struct grid *grid, int32_t site)
{
    const struct job_queue *waiting = wait_list_jobs(grid, WAIT_SPACE, site);
    struct queue_cursor cursor = { 0 };

    wait_list_rearm(grid, WAIT_SPACE, site);
    for (struct job *job; (job = job_queue_next(waiting, &cursor));) {
        wait_list_leave(grid, job);
        send_outputs(grid, job);
        finish_if_done(grid, job);
    }
}
