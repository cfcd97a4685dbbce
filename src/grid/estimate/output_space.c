#include "grid/estimate/output_space.h"

#include "grid/booking/catalogue.h"
#include "grid/data/outputs.h"
#include "grid/state/sites.h"

bool outputs_follow_job(const struct job *job)
{
    for (int32_t i = 0; i < job->output_count; i++)
        if (job->outputs[i].site == NONE)
            return true;
    return false;
}

/* What master copies leave of the site's storage, for all else can be evicted. */
static work_t lasting_room(const struct grid *grid, int32_t site)
{
    const struct index_list *storage = &grid->topology->sites[site].storage;
    work_t room = 0;

    for (int32_t i = 0; i < storage->count; i++)
        room += grid->topology->storage[storage->items[i]].capacity -
                grid->catalogue->spaces[storage->items[i]].masters;
    return room;
}

const struct file *output_without_space(const struct grid *grid, const struct job *job,
                                        int32_t site, bool after_others)
{
    const int32_t target = output_target(grid, &(struct job_output){ .site = NONE }, site);
    const bool counted = job->owing.counts > 0 && job->owing.site == target;
    work_t room = lasting_room(grid, target);

    /* A job that is among them has its share of the space already. */
    if (after_others && !counted)
        room -= grid->agents[target].kept_bytes;
    for (int32_t i = 0; i < job->output_count; i++)
        if (job->outputs[i].site == target)
            room -= job->outputs[i].size;
    for (int32_t i = 0; i < job->output_count; i++) {
        const struct job_output *output = &job->outputs[i];

        if (output->site != NONE)
            continue;
        room -= output->size;
        if (room < 0 || !space_could_ever_hold(grid, target, output->size))
            return output->file;
    }
    return NULL;
}
