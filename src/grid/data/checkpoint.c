#include "grid/data/checkpoint.h"

#include "grid/booking/catalogue.h"
#include "grid/data/outputs.h"

static int32_t room_at(const struct grid *grid, const struct job *job, int32_t site)
{
    return network_joins(grid->network, job->site, site)
               ? space_find(grid, site, job->checkpoints->image.size)
               : NONE;
}

/* An image must outlive the site where the job runs, so that site comes last. */
static int32_t choose_storage(const struct grid *grid, const struct job *job)
{
    int32_t storage = job->origin == job->site ? NONE : room_at(grid, job, job->origin);

    for (int32_t site = 0; site < grid->topology->site_count && storage == NONE; site++)
        if (site != job->site)
            storage = room_at(grid, job, site);
    return storage == NONE ? room_at(grid, job, job->site) : storage;
}

void checkpoint_take(struct grid *grid, struct job *job)
{
    struct checkpoints *checkpoints = job->checkpoints;
    const int32_t storage = checkpoints->image.transfer ? NONE : choose_storage(grid, job);
    const int64_t ran = grid->now - job->nodes.start - job->paused;

    if (storage == NONE)
        return;
    checkpoints->image.site = grid->topology->storage[storage].site;
    checkpoints->sending = checkpoints->resumed + MIN(scale_down(ran, job->nodes.speed, FACTOR_ONE),
                                                      MIN(job->runtime, job->walltime));
    output_send(grid, job, ROLE_IMAGE, 0, storage);
}

void checkpoint_stored(struct grid *grid, struct job *job, int32_t index)
{
    (void)grid;
    (void)index;
    job->checkpoints->saved = job->checkpoints->sending;
}

void checkpoint_cancel(struct grid *grid, struct job *job)
{
    if (!job->checkpoints || !job->checkpoints->image.transfer)
        return;
    transfer_unsubscribe(grid, g_steal_pointer(&job->checkpoints->image.transfer), job);
    grid_touch(grid, ROW_JOB, job->id);
}

static void resume_from(struct job *job, int64_t work)
{
    struct checkpoints *checkpoints = job->checkpoints;

    job->input_count -= checkpoints->resumed > 0;
    job->existing_inputs = MIN(job->existing_inputs, job->input_count);
    job->walltime = MAX(job->walltime + checkpoints->resumed - work, 0);
    job->runtime += checkpoints->resumed - work;
    checkpoints->resumed = work;
    if (work == 0)
        return;
    job->inputs = g_renew(struct job_input, job->inputs, (gsize)job->input_count + 1);
    job->inputs[job->input_count++] =
        (struct job_input){ .file = checkpoints->image.file, .read_from = NONE };
}

void checkpoint_resume(struct job *job)
{
    if (job->checkpoints)
        resume_from(job, job->checkpoints->saved);
}

void checkpoint_discard(struct grid *grid, struct job *job)
{
    if (!job->checkpoints || job->checkpoints->saved == 0)
        return;
    job->checkpoints->saved = 0;
    resume_from(job, 0);
    file_delete(grid, job->checkpoints->image.file);
    grid_touch(grid, ROW_JOB, job->id);
}
