/* Which of a job's resources decides its shape, and what the others add to it. */
#include "batch/request/request.h"

#include "engine/inquiry.h"
#include "lib/base/pbs_error.h"
#include "lib/script/job_values.h"

#include <string.h>

/* The first that a job gives decides. */
static const char *const size_resources[] = { "nodes", "select", "procs", "ncpus", "mppwidth" };

static const struct attribute *choose_size(struct request *request)
{
    const struct attribute *chosen = NULL;

    for (size_t i = 0; i < G_N_ELEMENTS(size_resources); i++) {
        const struct attribute *given = request_resource(request, size_resources[i]);

        if (given && chosen)
            request_ignore(request, given, "%s=%s ignored: %s=%s decides the cores",
                           given->resource, given->value, chosen->resource, chosen->value);
        else if (given)
            chosen = given;
    }
    return chosen;
}

static int32_t widest_node(const struct topology *topology)
{
    int32_t cores = 0;

    for (int32_t i = 0; i < topology->node_count; i++)
        cores = MAX(cores, topology->nodes[i].cores);
    return cores;
}

static int32_t gpus_in_all(const struct request *request)
{
    return request_count(request, request_resource(request, "ngpus") ? "ngpus" : "gpus");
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
        cores > widest_node(request->context->topology)) {
        request_assume(request, size, "ncpus=%d is spread over several nodes: none has so many",
                       cores);
        one_node = false;
    }
    if (one_node)
        shape_add(shape,
                  &(struct chunk){ .count = 1, .cores = cores, .gpus = gpus_in_all(request) });
    else
        spread_cores(shape, cores, gpus_in_all(request));
    return 0;
}

/* Beside nodes or select, Torque's gpus is for each piece, and PBS Pro's ngpus for the job. */
static void add_gpus(struct request *request)
{
    struct shape *shape = &request->submission->shape;
    const struct attribute *total = request_resource(request, "ngpus");
    const struct attribute *given = total ? total : request_resource(request, "gpus");
    int64_t pieces = 0;

    if (!given)
        return;
    for (int32_t i = 0; i < shape->chunk_count; i++) {
        pieces += shape->chunks[i].count;
        if (shape->chunks[i].gpus) {
            request_ignore(request, given, "%s=%s ignored: the parts name their own GPUs",
                           given->resource, given->value);
            return;
        }
    }
    for (int32_t i = 0; i < shape->chunk_count; i++)
        shape->chunks[i].gpus = (int32_t)scale_up(gpus_in_all(request), 1, total ? pieces : 1);
}

static void add_memory(struct request *request)
{
    struct shape *shape = &request->submission->shape;
    const struct attribute *total = request_resource(request, "mem");
    const int64_t per_core = request_size(request, "pmem");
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

/* Torque only stores these, so even a strict system just notes a name that the grid lacks. */
static void add_requirement(struct request *request, const char *resource)
{
    const struct attribute *given = request_resource(request, resource);
    struct shape *shape = &request->submission->shape;

    if (!given)
        return;

    g_auto(GStrv) names = g_strsplit_set(given->value, ":&,", -1);

    for (char **name = names; *name; name++) {
        bool known = true;

        for (int32_t i = 0; known && i < shape->chunk_count; i++)
            known = request_pin(request, &shape->chunks[i], *name);
        if (!known)
            request_ignore(request, given, "%s %s ignored: this grid has none of that name",
                           resource, *name);
    }
}

/* Torque's neednodes is a node request, of which only the properties mean something for a queue. */
static int add_queue_property(struct request *request)
{
    const char *needed = request->context->queue_property;
    g_auto(GStrv) names = g_strsplit(needed ? needed : "", ":", -1);
    struct shape *shape = &request->submission->shape;

    for (char **name = names; *name; name++) {
        if (topology_any_node_has(request->context->topology, *name)) {
            for (int32_t i = 0; i < shape->chunk_count; i++)
                chunk_require(&shape->chunks[i], *name);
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
    const struct attribute *policy = request_resource(request, "naccesspolicy");
    const struct attribute *extension = attributes_find(request->attributes, "x", NULL);
    bool *exclusive = &request->submission->shape.exclusive;

    if (flag && value_is_true(flag))
        *exclusive = true;
    if (policy && g_ascii_strcasecmp(policy->value, "singlejob") == 0)
        *exclusive = true;
    else if (policy)
        request_ignore(request, policy, "naccesspolicy=%s ignored: only singlejob is known",
                       policy->value);
    if (extension && g_ascii_strcasecmp(extension->value, "naccesspolicy:singlejob") == 0)
        *exclusive = true;
    else if (extension)
        request_ignore(request, extension, "x=%s ignored: it is for another scheduler",
                       extension->value);
}

static int32_t site_named(const struct topology *topology, const char *name)
{
    const int32_t node = topology_find_node(topology, name);

    return node == NONE ? topology_find_site(topology, name) : topology->nodes[node].site;
}

static int32_t own_site(const struct topology *topology, const struct chunk *chunk)
{
    g_auto(GStrv) names = g_strsplit(chunk->properties ? chunk->properties : "", ":", -1);
    int32_t site = NONE;

    for (char **name = names; *name && site == NONE; name++)
        site = topology_find_site(topology, *name);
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
            const int32_t site = site_named(topology, name);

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

static bool is_feasible(struct request *request)
{
    const struct shape *shape = &request->submission->shape;

    if (request->context->patient)
        return true;
    return check_sites(request->context->topology, shape, request->err) == 0 &&
           grid_check_shape(request->context->grid, shape, request->err) == 0;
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
    if (!size || !word_listed("nodes select", size->resource))
        return read_core_count(request, size);
    if ((*size->resource == 'n' ? request_read_nodes : request_read_select)(request, size) < 0)
        return -1;
    add_gpus(request);
    return 0;
}

int request_read_shape(struct request *request)
{
    static const char *const requirements[] = { "host", "feature", "arch", "opsys" };
    const struct attribute *size = choose_size(request);
    const struct attribute *memory = first_given(request, "mem pmem");

    if (read_size(request, size) < 0 || request_read_place(request) < 0 ||
        add_queue_property(request) < 0)
        return -1;
    for (size_t i = 0; i < G_N_ELEMENTS(requirements); i++)
        add_requirement(request, requirements[i]);
    add_exclusion(request);
    if (size && strcmp(size->resource, "select") == 0 && request_seat_parts(request, size) < 0)
        return -1;
    /* Before memory and after it, so that a refusal points at the right line. */
    if (!is_feasible(request))
        return refuse(request,
                      size ? size : first_given(request, "gpus ngpus host feature arch opsys"));
    if (!memory)
        return 0;
    add_memory(request);
    return is_feasible(request) ? 0 : refuse(request, memory);
}
