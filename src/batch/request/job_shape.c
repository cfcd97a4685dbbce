/* Which of a job's resources decides its shape, and what the others add to it. */
#include "batch/request/request.h"

#include "engine/inquiry.h"
#include "lib/base/pbs_error.h"
#include "lib/script/job_values.h"
#include "lib/script/tasks.h"

#include <string.h>

#define MOST_EVEN_PIECES 4096

/* After -L, the first that a job gives decides. */
static const char *const size_resources[] = { "nodes", "select",   "procs",
                                              "ncpus", "mppwidth", "size" };

static bool is_resource(const struct attribute *given, const char *name)
{
    return given && g_strcmp0(given->resource, name) == 0;
}

static const struct attribute *choose_size(struct request *request)
{
    const struct attribute *chosen = attributes_find(request->attributes, JOB_TASKS, NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(size_resources); i++) {
        const struct attribute *given = request_resource(request, size_resources[i]);

        if (!given ||
            (*given->value && is_resource(given, "procs") && is_resource(chosen, "nodes")))
            continue;
        if (!*given->value)
            request_ignore(request, given, "%s= ignored: it has no value", given->resource);
        else if (chosen)
            request_ignore(request, given, "%s=%s ignored: %s%s%s decides the cores",
                           given->resource, given->value,
                           chosen->resource ? chosen->resource : "-L", chosen->resource ? "=" : " ",
                           chosen->value);
        else
            chosen = given;
    }
    return chosen;
}

static bool one_node_has(const struct topology *topology, int32_t cores, int32_t gpus)
{
    for (int32_t i = 0; i < topology->node_count; i++)
        if (topology->nodes[i].cores >= cores && topology->nodes[i].gpus >= gpus)
            return true;
    return false;
}

/* As few equal pieces as there are nodes for, so that each GPU has its part of the cores beside it.
 * False if the numbers do not divide so. */
static bool spread_evenly(struct request *request, int32_t cores, int32_t gpus)
{
    struct shape *shape = &request->submission->shape;
    const struct topology *topology = request->context->topology;

    for (int32_t count = 2; count <= MIN(gpus, MIN(topology->node_count, MOST_EVEN_PIECES));
         count++) {
        if (cores % count == 0 && gpus % count == 0 &&
            one_node_has(topology, cores / count, gpus / count)) {
            shape_add(shape, &(struct chunk){
                                 .count = count, .cores = cores / count, .gpus = gpus / count });
            return true;
        }
    }
    return false;
}

/* Single cores anywhere in a site, with the GPUs dealt out among them. */
static void spread_cores(struct shape *shape, int32_t cores, int32_t gpus)
{
    const int32_t richer = gpus % cores;

    shape->arrangement = ARRANGE_FREE;
    if (richer)
        shape_add(shape, &(struct chunk){ .count = richer, .cores = 1, .gpus = gpus / cores + 1 });
    shape_add(shape, &(struct chunk){ .count = cores - richer, .cores = 1, .gpus = gpus / cores });
}

/* mppwidth processes of mppdepth cores each, and mppnppn of them to a node. */
static int read_cray_layout(struct request *request, const struct attribute *size, int32_t width)
{
    struct shape *shape = &request->submission->shape;
    const int32_t depth = MAX(request_count(request, "mppdepth"), 1);
    const int32_t per_node = request_count(request, "mppnppn");
    const int32_t together = CLAMP(per_node, 1, width);

    if (request_check_cores(request, size, (int64_t)width * depth) < 0)
        return -1;
    shape->arrangement = per_node ? ARRANGE_SCATTER : ARRANGE_FREE;
    shape_add(shape, &(struct chunk){ .count = width / together, .cores = together * depth });
    if (width % together)
        shape_add(shape, &(struct chunk){ .count = 1, .cores = width % together * depth });
    request_add_gpus(request);
    return 0;
}

static int read_core_count(struct request *request, const struct attribute *size)
{
    struct shape *shape = &request->submission->shape;
    const int32_t cores = size ? request_count(request, size->resource) : 1;
    bool one_node = !size || strcmp(size->resource, "ncpus") == 0;

    if (size && (cores < 1 || cores > SHAPE_MAX_CORES)) {
        error_set(request->err, ERR_INVALID, "%s=%s: a job has from 1 to %d cores", size->resource,
                  size->value, SHAPE_MAX_CORES);
        return request_blame(request, size, PBSE_BADATVAL);
    }
    /* Some sites count a whole parallel job's cores with ncpus. */
    if (size && one_node && request->context->lenient &&
        !one_node_has(request->context->topology, cores, request_gpus(request))) {
        request_assume(request, size, "ncpus=%d is spread over several nodes: none has so many%s",
                       cores, request_gpus(request) ? " beside its GPUs" : "");
        if (spread_evenly(request, cores, request_gpus(request)))
            return 0;
        one_node = false;
    }
    if (is_resource(size, "mppwidth") &&
        (request_count(request, "mppdepth") > 1 || request_count(request, "mppnppn") > 0))
        return read_cray_layout(request, size, cores);
    if (one_node)
        shape_add(shape,
                  &(struct chunk){ .count = 1, .cores = cores, .gpus = request_gpus(request) });
    else
        spread_cores(shape, cores, request_gpus(request));
    return 0;
}

/* Beside nodes, procs asks for so many more cores, anywhere. */
static int add_procs(struct request *request)
{
    struct shape *shape = &request->submission->shape;
    const int32_t cores = request_count(request, "procs");

    if (cores == 0)
        return 0;
    if (request_check_cores(request, request_resource(request, "procs"),
                            shape_cores(shape) + cores) < 0)
        return -1;
    for (int32_t i = 0; i < shape->chunk_count; i++)
        shape->chunks[i].per_node = 1;
    shape->arrangement = ARRANGE_FREE;
    shape_add(shape, &(struct chunk){ .count = cores, .cores = 1 });
    return 0;
}

static void add_memory(struct request *request)
{
    struct shape *shape = &request->submission->shape;
    const struct attribute *total = request_resource(request, "mem");
    const int64_t per_core =
        MAX(request_size(request, "pmem"),
            request_size(request, "mppmem") / MAX(request_count(request, "mppdepth"), 1));
    bool stated = false;

    for (int32_t i = 0; i < shape->chunk_count; i++)
        stated = stated || shape->chunks[i].memory > 0;
    if (total && stated)
        request_ignore(request, total, "mem=%s ignored: the parts name their own memory",
                       total->value);
    else if (total)
        shape_spread_memory(shape, request_size(request, "mem"));
    for (int32_t i = 0; i < shape->chunk_count; i++) {
        struct chunk *chunk = &shape->chunks[i];
        const int64_t least = MIN(scale_down(per_core, chunk->cores, 1), BYTES_MAX);

        chunk->memory = MAX(chunk->memory, least);
    }
}

static void add_requirement(struct request *request, const char *resource)
{
    const struct attribute *given = request_resource(request, resource);
    struct shape *shape = &request->submission->shape;

    for (int32_t i = 0; given && i < shape->chunk_count; i++)
        request_prefer(request, given, &shape->chunks[i], given->value);
}

/* Torque's neednodes is a node request, of which only the properties mean something for a queue. */
static int add_queue_property(struct request *request)
{
    const char *needed = request->context->queue_property;
    g_auto(GStrv) names = g_strsplit(needed ? needed : "", ":", -1);
    struct shape *shape = &request->submission->shape;

    for (char **name = names; *name; name++) {
        if (topology_any_node_has(request->context->topology, *name)) {
            shape_require(shape, *name);
        } else if (!strchr(*name, '=') && (*name)[strspn(*name, G_CSET_DIGITS)] &&
                   request_lacks(request, NULL, "queue's property", *name) < 0) {
            return -1;
        }
    }
    return 0;
}

static void add_exclusion(struct request *request)
{
    const char *flag = attributes_value(request->attributes, "node_exclusive", NULL);

    if ((flag && value_is_true(flag)) ||
        g_strcmp0(request_setting(request, "job_exclusive_on_use"), "True") == 0)
        request->submission->shape.exclusive = true;
}

static int32_t site_named(const struct topology *topology, const char *name)
{
    const int32_t node = topology_find_node(topology, name);

    return node == NONE ? topology_find_site(topology, name) : topology->nodes[node].site;
}

static int32_t own_site(const struct topology *topology, const struct chunk *chunk)
{
    g_autofree char *names = g_strdup(chunk->properties);
    char *rest = names;
    int32_t site = NONE;

    while (rest && site == NONE)
        site = topology_find_site(topology, strsep(&rest, ":"));
    return site;
}

/* Chunks that name a site go there, and all others to one site: the first that is named. */
static int check_sites(const struct topology *topology, const struct shape *shape,
                       struct error *err)
{
    int32_t common = NONE;

    for (int32_t i = 0; i < shape->chunk_count && common == NONE; i++)
        common = own_site(topology, &shape->chunks[i]);
    for (int32_t i = 0; i < shape->chunk_count; i++) {
        const struct chunk *chunk = &shape->chunks[i];
        int32_t own = own_site(topology, chunk);
        int32_t *pinned = own == NONE ? &common : &own;
        g_autofree char *names =
            g_strconcat(chunk->host ? chunk->host : "", ":", chunk->properties, NULL);
        char *rest = names;

        for (const char *name; (name = strsep(&rest, ":"));) {
            const int32_t site = *name ? site_named(topology, name) : NONE;

            if (site != NONE && *pinned != NONE && site != *pinned)
                return error_set(
                    err, ERR_LIMIT,
                    "it is pinned to both %s and %s; to span sites, give each part one site's name",
                    topology->sites[*pinned].name, topology->sites[site].name);
            if (site != NONE)
                *pinned = site;
        }
    }
    return 0;
}

/* Whether it only lacks more nodes like those that are there, and so many are expected. */
static bool awaits_nodes(const struct request *request)
{
    const struct shape *shape = &request->submission->shape;
    int64_t pieces = 0;

    for (int32_t i = 0; i < shape->chunk_count; i++) {
        struct chunk one = shape->chunks[i];

        pieces += one.count;
        one.count = 1;
        if (pieces > request->context->expected_nodes ||
            (request->context->topology->node_count > 0 &&
             grid_check_shape(request->context->grid,
                              &(struct shape){ .chunks = &one, .chunk_count = 1 }, NULL) < 0))
            return false;
    }
    return true;
}

static bool is_feasible(struct request *request)
{
    const struct shape *shape = &request->submission->shape;

    if (request->context->skip_fit_check)
        return true;
    return check_sites(request->context->topology, shape, request->err) == 0 &&
           (grid_check_shape(request->context->grid, shape, request->err) == 0 ||
            awaits_nodes(request));
}

static int refuse(struct request *request, const struct attribute *about)
{
    error_prefix(request->err, "cannot locate feasible nodes: ");
    return request_blame(request, about, PBSE_EXCQRESC);
}

static const struct attribute *first_given(const struct request *request, const char *resources)
{
    for (size_t i = 0; i < request->attributes->count; i++) {
        const struct attribute *item = &request->attributes->items[i];

        if (item->resource && word_listed(resources, item->resource))
            return item;
    }
    return NULL;
}

static int read_size(struct request *request, const struct attribute *size)
{
    int (*const read_pieces)(struct request *, const struct attribute *) =
        is_resource(size, "nodes")    ? request_read_nodes
        : is_resource(size, "select") ? request_read_select
        : is_resource(size, NULL)     ? request_read_tasks
                                      : NULL;

    if (request_read_gpu_mode(request) < 0)
        return -1;
    if (!read_pieces)
        return read_core_count(request, size);
    if (read_pieces(request, size) < 0)
        return -1;
    request_add_gpus(request);
    return is_resource(size, "nodes") ? add_procs(request) : 0;
}

/* A job that fits nowhere else keeps them, and is told when it is put off there. */
static void avoid_closed_nodes(const struct request *request)
{
    const char *const *closed = request->context->closed_nodes;
    struct shape *shape = &request->submission->shape;
    struct shape rest;

    if (!closed || !*closed)
        return;
    shape_copy(&rest, shape);
    for (; *closed; closed++) {
        g_autofree char *property = g_strconcat(TOPOLOGY_OTHER_THAN, *closed, NULL);

        shape_require(&rest, property);
    }
    if (grid_check_shape(request->context->grid, &rest, NULL) == 0) {
        shape_clear(shape);
        *shape = rest;
    } else {
        shape_clear(&rest);
    }
}

int request_read_shape(struct request *request)
{
    static const char *const requirements[] = { "host", "feature", "arch", "opsys", "mpplabels" };
    const struct attribute usual = { .name = RESOURCE_LIST,
                                     .resource = "nodes",
                                     .value = (char *)request_setting(request, "default_node") };
    const struct attribute *given = choose_size(request);
    const struct attribute *size = given || !usual.value ? given : &usual;
    const struct attribute *memory = first_given(request, "mem pmem mppmem");

    if (read_size(request, size) < 0 || request_read_place(request) < 0 ||
        request_read_moab(request) < 0 || add_queue_property(request) < 0 ||
        request_read_custom(request) < 0)
        return -1;
    for (size_t i = 0; i < G_N_ELEMENTS(requirements); i++)
        add_requirement(request, requirements[i]);
    add_exclusion(request);
    if (is_resource(size, "select") && request_seat_parts(request, size) < 0)
        return -1;
    /* Before memory and after it, so that a refusal points at the right line. */
    if (!is_feasible(request))
        return refuse(
            request,
            size ? size : first_given(request, "gpus ngpus host feature arch opsys hostlist gres"));
    if (memory) {
        add_memory(request);
        if (!is_feasible(request))
            return refuse(request, memory);
    }
    request_add_virtual_memory(request);
    avoid_closed_nodes(request);
    return 0;
}
