#include "grid/data/outputs.h"

#include "grid/booking/catalogue.h"
#include "grid/state/conditions.h"
#include "grid/state/dissemination.h"
#include "grid/state/model.h"

bool output_send(struct grid *grid, struct job *job, enum transfer_role role, int32_t index,
                 int32_t storage)
{
    const struct job_output *output =
        role == ROLE_IMAGE ? &job->checkpoints->image : &job->outputs[index];
    const struct movement_request request = {
        .tables = grid->firm, .from_site = job->site, .from = grid->now, .due = NEVER
    };
    struct movement movement = { .to_site = output->site,
                                 .target = storage,
                                 .node = job->nodes.shares.items[0].node,
                                 .size = output->size };
    const struct party planner = grid->options.model->dissemination->request_output(grid, job);

    trace_message(grid, job->id, planner, CENTRAL(GRID_RESERVATION), "RESERVE");

    const bool ok = routing_choose(grid, &request, &movement, NULL) &&
                    transfer_reserve(grid, &request, &movement);

    if (trace_answer(grid, job->id, CENTRAL(GRID_RESERVATION), planner, ok)) {
        trace_message(grid, job->id, planner, CENTRAL(FILE_TRANSFER), "TRANSFER");
        transfer_subscribe(transfer_submit(grid, TRANSFER_STAGE_OUT, output->file, job, &movement),
                           job, role, index);
    }
    movement_clear(&movement);
    return ok;
}

int32_t output_target(const struct grid *grid, const struct job_output *output, int32_t site)
{
    const struct site *sites = grid->topology->sites;

    if (output->site != NONE)
        return output->site;
    for (int32_t i = 0; i < grid->topology->site_count && sites[site].storage.count == 0; i++)
        if (sites[i].storage.count > 0 &&
            (!conditions_all_up(grid) || network_joins(grid->network, site, i)))
            return i;
    return site;
}

void output_settle(struct grid *grid, struct job *job, struct job_output *output)
{
    output->settled = true;
    output->transfer = NULL;
    output->file->writers -= job->end != NEVER;
    file_lose_producer(grid, output->file);
    grid_touch(grid, ROW_JOB, job->id);
}

void outputs_abandon(struct grid *grid, struct job *job)
{
    for (int32_t i = 0; i < job->output_count; i++) {
        struct job_output *output = &job->outputs[i];

        if (output->transfer)
            transfer_unsubscribe(grid, output->transfer, job);
        if (!output->settled)
            output_settle(grid, job, output);
    }
}

void outputs_resume(struct job *job)
{
    for (int32_t i = 0; i < job->output_count; i++) {
        const struct job_output *output = &job->outputs[i];

        output->file->producers += !output->settled;
        output->file->writers += !output->settled && job->end != NEVER;
        if (output->transfer)
            transfer_subscribe(output->transfer, job, ROLE_OUTPUT, i);
    }
    if (job->checkpoints && job->checkpoints->image.transfer)
        transfer_subscribe(job->checkpoints->image.transfer, job, ROLE_IMAGE, 0);
}
