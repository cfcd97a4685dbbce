/* Torque 6's -L. A task is a piece, and tasks may share a node. */
#include "batch/request/request.h"

#include "batch/attributes/attribute_list.h"
#include "engine/inquiry.h"
#include "lib/base/pbs_error.h"
#include "lib/script/job_values.h"
#include "lib/script/tasks.h"

#include <string.h>

static void note_idle_field(struct request *request, const struct attribute *tasks,
                            const struct attribute *field)
{
    if (word_listed("socket numanode", field->name))
        request_ignore(request, tasks, "place=%s ignored: a node's cores are all alike",
                       field->name);
    else if (word_listed("swap disk reqattr", field->name))
        request_ignore(request, tasks, "%s=%s ignored: it does not affect placement", field->name,
                       field->value);
}

/* The most cores that so many suitable nodes have each; the chunk's own if there are none. */
static int32_t cores_of_whole_nodes(const struct request *request, struct chunk chunk)
{
    const struct topology *topology = request->context->topology;
    const struct shape shape = { .chunks = &chunk,
                                 .chunk_count = 1,
                                 .arrangement = ARRANGE_SCATTER };
    const int32_t least = chunk.cores;

    for (int32_t above = INT32_MAX; request->context->grid; above = chunk.cores) {
        chunk.cores = 0;
        for (int32_t i = 0; i < topology->node_count; i++)
            if (topology->nodes[i].cores < above)
                chunk.cores = MAX(chunk.cores, topology->nodes[i].cores);
        if (chunk.cores <= least)
            break;
        if ((int64_t)chunk.cores * chunk.count <= SHAPE_MAX_CORES &&
            grid_check_shape(request->context->grid, &shape, NULL) == 0)
            return chunk.cores;
    }
    return least;
}

static int read_group(struct request *request, const struct attribute *tasks,
                      const struct attribute_list *fields, struct chunk *chunk)
{
    const int64_t placed = tasks_amount(fields, "core") + tasks_amount(fields, "thread");

    chunk->count = (int32_t)tasks_amount(fields, "task_count");
    chunk->cores = (int32_t)MAX(MAX(tasks_amount(fields, "lprocs"), placed), 1);
    chunk->gpus = (int32_t)tasks_amount(fields, "gpus");
    chunk->memory = tasks_amount(fields, "memory");
    if (tasks_amount(fields, "maxtpn") < chunk->count)
        chunk->per_node = (int32_t)tasks_amount(fields, "maxtpn");
    for (size_t i = 0; i < fields->count; i++) {
        const struct attribute *field = &fields->items[i];

        note_idle_field(request, tasks, field);
        if (word_listed("features opsys", field->name))
            request_prefer(request, tasks, chunk, field->value);
        if (strcmp(field->name, "gres") == 0 &&
            request_read_gres(request, tasks, chunk, field->value) < 0)
            return -1;
        if (strcmp(field->name, "gpu_mode") == 0 &&
            request_read_gpu_words(request, tasks, field->value) < 0)
            return -1;
        if (strcmp(field->name, "mics") == 0 &&
            request_lacks(request, tasks, "accelerator", "MIC") < 0)
            return -1;
    }
    return 0;
}

static bool all_take_nodes(const char *rest)
{
    g_auto(attribute_list_t) fields = { 0 };

    while (rest)
        if (tasks_read_group(&rest, &fields, NULL) < 0 || !tasks_amount(&fields, "node"))
            return false;
    return true;
}

int request_read_tasks(struct request *request, const struct attribute *tasks)
{
    struct shape *shape = &request->submission->shape;
    g_auto(attribute_list_t) fields = { 0 };
    int64_t cores = 0;

    shape->exclusive = all_take_nodes(tasks->value);
    shape->arrangement = shape->exclusive ? ARRANGE_SCATTER : ARRANGE_FREE;
    for (const char *rest = tasks->value; rest;) {
        if (tasks_read_group(&rest, &fields, request->err) < 0) {
            error_prefix(request->err, "-L: ");
            return request_blame(request, tasks, PBSE_BADATVAL);
        }
        shape_add(shape, &(struct chunk){ 0 });

        struct chunk *chunk = &shape->chunks[shape->chunk_count - 1];

        if (read_group(request, tasks, &fields, chunk) < 0)
            return -1;
        /* Beside tasks that share nodes, one has a node to itself by taking all its cores. */
        if (tasks_amount(&fields, "node") &&
            (!shape->exclusive || g_strcmp0(attributes_value(&fields, "lprocs", NULL), "all") == 0))
            chunk->cores = cores_of_whole_nodes(request, *chunk);
        if (tasks_amount(&fields, "node"))
            chunk->per_node = !shape->exclusive;
        cores += (int64_t)chunk->count * chunk->cores;
        if (request_check_cores(request, tasks, cores) < 0)
            return -1;
    }
    return 0;
}
