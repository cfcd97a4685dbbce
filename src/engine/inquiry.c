#include "engine/inquiry.h"

#include "engine/limits.h"
#include "grid/booking/catalogue.h"
#include "grid/estimate/information.h"
#include "grid/policy/steward.h"
#include "resource/consumables.h"
#include "resource/reserved_nodes.h"

#include <string.h>

int shape_check(const struct shape *shape, struct error *err)
{
    int64_t cores = 0;

    for (int32_t i = 0; i < shape->chunk_count; i++) {
        const struct chunk *chunk = &shape->chunks[i];

        if (chunk->count < 1 || chunk->cores < 1 || chunk->gpus < 0 || chunk->memory < 0)
            return error_set(err, ERR_INVALID, "a part of the job asks for no cores");
        cores += (int64_t)chunk->count * chunk->cores;
        if (cores > SHAPE_MAX_CORES)
            return error_set(err, ERR_LIMIT, "a job may have at most %d cores", SHAPE_MAX_CORES);
    }
    return cores > 0 ? 0 : error_set(err, ERR_INVALID, "the job asks for no cores");
}

int grid_check_shape(struct grid *grid, const struct shape *shape, struct error *err)
{
    if (shape_check(shape, err) < 0)
        return -1;

    const struct need *need = steward_need(grid, shape);

    if (information_could_ever_hold(grid, need))
        return 0;

    g_autofree char *cause = need_explain(need, grid->topology, NONE);

    return error_set(err, ERR_LIMIT, "%s", cause);
}

int64_t grid_memory_held(const struct grid *grid, int64_t id, int32_t node)
{
    const struct job *job = job_find(grid, id);

    for (int32_t i = 0; job && i < job->nodes.shares.count; i++)
        if (job->nodes.shares.items[i].node == node)
            return job->nodes.shares.items[i].memory;
    return 0;
}

int64_t grid_consumed_on(const struct grid *grid, int32_t node, const char *resource)
{
    return consumables_in_use(grid->firm, node, resource);
}

int64_t grid_used_in(const struct grid *grid, const char *queue, const char *resource)
{
    int64_t total = 0;

    for (const struct job *job = NULL; (job = job_table_next(&grid->jobs, job));) {
        if (job->state == JOB_RUNNING && (!queue || g_strcmp0(queue, job->queue) == 0))
            total = MIN(total + shape_use(&job_own_need(job)->shape, resource), BYTES_MAX);
    }
    return total;
}

int64_t grid_file_size(const struct grid *grid, const char *name)
{
    const struct file *file = catalogue_find(grid->catalogue, name);

    return file ? file->size : SIZE_UNKNOWN;
}

bool grid_job_has_parts(struct grid *grid, int64_t id)
{
    const struct job *job = job_find(grid, id);

    return job && job_own_need(job)->split;
}

int64_t grid_reservation_start(const struct grid *grid, const char *name, int64_t from,
                               struct index_list *nodes, int32_t *number)
{
    const struct steward *steward = grid->steward;

    for (int32_t i = 0; steward && i < steward->policy->reservations.count; i++) {
        const struct reservation *stated = &steward->policy->reservations.items[i];

        if (!g_str_has_prefix(name, stated->name) || !strchr(".", name[strlen(stated->name)]))
            continue;
        reserved_nodes(grid->topology, stated, nodes, NULL);
        *number = i + 1;
        return MAX(reservation_span(steward->reservations, i, KNOWN_ALL, from).start, from);
    }
    return NEVER;
}
