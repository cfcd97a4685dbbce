#include "grid/run/stage_out.h"

#include "grid/data/transfers.h"
#include "grid/state/conditions.h"
#include "grid/state/model.h"
#include "grid/state/wait_lists.h"

/* Where the job ran, or the first site that it can reach if that one has no storage. */
static int32_t default_target(const struct grid *grid, const struct job *job)
{
    const struct site *sites = grid->topology->sites;

    for (int32_t i = 0; i < grid->topology->site_count && sites[job->site].storage.count == 0; i++)
        if (sites[i].storage.count > 0 &&
            (grid->impaired > 0 || network_joins(grid->network, job->site, i)))
            return i;
    return job->site;
}

static void settle(struct grid *grid, struct job *job, struct job_output *output)
{
    output->settled = true;
    output->transfer = NULL;
    output->file->writers -= job->state == JOB_STAGING_OUT;
    file_lose_producer(grid, output->file);
    grid_touch(grid, ROW_JOB, job->id);
}

static void fail(struct grid *grid, struct job *job, struct job_output *output, const char *cause)
{
    if (job->outcome == OUTCOME_SUCCEEDED) {
        job->outcome = OUTCOME_FAILED;
        job->reason = grid_phrase(grid, "stage-out failed: %s %s %s", output->file->name, cause,
                                  grid->topology->sites[output->site].name);
    }
    settle(grid, job, output);
}

bool stage_out_send(struct grid *grid, struct job *job, struct job_output *output, int32_t index,
                    int32_t storage)
{
    const struct movement_request request = { grid->firm, NULL, job->site, grid->now, NEVER };
    struct movement movement = { .to_site = output->site,
                                 .target = storage,
                                 .node = job->nodes.shares.items[0].node,
                                 .size = output->size,
                                 .arrival = NEVER };
    /* In Model III the data manager serves replication only. */
    const bool joint = grid->options.model->sees_bookings;
    const struct party planner = joint ? CENTRAL(GSS) : CENTRAL(DMS);

    tell(grid, job->id, AT(JIM, job->site), joint ? planner : CENTRAL(DM), "STAGE_OUT");
    if (!joint)
        tell(grid, job->id, CENTRAL(DM), planner, "SCHEDULE_DATA");
    tell(grid, job->id, planner, CENTRAL(RS), "RESERVE");
    grid->claims.count = 0;
    if (movement_route(grid, &request, &movement))
        movement_time(&request, &movement, &grid->claims);
    if (answer(grid, job->id, CENTRAL(RS), planner, movement.arrival != NEVER)) {
        tell(grid, job->id, planner, CENTRAL(FTS), "TRANSFER");
        output->transfer = fts_start(grid, TRANSFER_STAGE_OUT, output->file, job, &movement);
        fts_subscribe(output->transfer, job, index);
    } else {
        tables_release(grid->firm, &grid->claims);
    }
    movement_clear(&movement);
    return output->transfer != NULL;
}

static void wait_for(struct grid *grid, struct job *job, int32_t site)
{
    if (job->line == LINE_NONE)
        line_join(grid, job, LINE_SPACE, site, job->end);
}

static bool is_cut_off(const struct grid *grid, const struct job *job, int32_t site)
{
    return grid->impaired > 0 &&
           (condition_of(grid, ELEMENT_NODE, job->nodes.shares.items[0].node) == CONDITION_DOWN ||
            !network_joins(grid->network, job->site, site));
}

/* Sends what it can, and waits in line for the first site that has no space or is cut off. */
static void send_outputs(struct grid *grid, struct job *job)
{
    for (int32_t i = 0; i < job->output_count; i++) {
        struct job_output *output = &job->outputs[i];

        if (output->settled || output->transfer)
            continue;

        const int32_t storage = space_find(grid, output->site, output->size);

        if (storage == NONE && !space_could_ever_hold(grid, output->site, output->size))
            fail(grid, job, output, "can never fit at");
        else if (storage == NONE || is_cut_off(grid, job, output->site))
            wait_for(grid, job, output->site);
        else if (!stage_out_send(grid, job, output, i, storage))
            fail(grid, job, output, "would never arrive at");
    }
}

void stage_out_redo(struct grid *grid, struct job *job, struct job_output *output)
{
    fts_unsubscribe(grid, g_steal_pointer(&output->transfer), job);
    grid_touch(grid, ROW_JOB, job->id);
    wait_for(grid, job, output->site);
    line_wake_space(grid, job->line_index);
}

static bool finish_if_done(struct grid *grid, struct job *job)
{
    if (job->awaited > 0 || job->line != LINE_NONE)
        return false;
    job_finish(grid, job, job->outcome, job->reason);
    return true;
}

void stage_out_begin(struct grid *grid, struct job *job, const char *reason)
{
    job->state = JOB_STAGING_OUT;
    job->reason = reason;
    for (int32_t i = 0; i < job->output_count; i++) {
        job->outputs[i].file->writers++;
        if (job->outputs[i].site == NONE)
            job->outputs[i].site = default_target(grid, job);
    }
    /* What a run wrote is lost with its node. */
    if (job->outcome != OUTCOME_DELETED && !(job->displaced && job->exit_status == EXIT_NODE_LOST))
        send_outputs(grid, job);
    if (!finish_if_done(grid, job))
        job_enter(grid, job, JOB_STAGING_OUT, job->reason);
}

void stage_out_stored(struct grid *grid, struct job *job, struct job_output *output)
{
    tell(grid, job->id, CENTRAL(FTS), CENTRAL(RLS), "REGISTER");
    job->awaited--;
    settle(grid, job, output);
    finish_if_done(grid, job);
}

void stage_out_retry(struct grid *grid, int32_t site)
{
    struct waiters *waiters = &grid->agents[site].for_space;
    struct queue_cursor cursor = { 0 };

    waiters->woken = false;
    for (struct job *job; (job = job_queue_next(&waiters->jobs, &cursor));) {
        line_leave(grid, job);
        send_outputs(grid, job);
        finish_if_done(grid, job);
    }
}

void stage_out_abandon(struct grid *grid, struct job *job)
{
    for (int32_t i = 0; i < job->output_count; i++) {
        struct job_output *output = &job->outputs[i];

        if (output->transfer)
            fts_unsubscribe(grid, output->transfer, job);
        if (!output->settled)
            settle(grid, job, output);
    }
}
