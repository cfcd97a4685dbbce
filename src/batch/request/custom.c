/* A site's own resources: what they ask of nodes, and what they use up. */
#include "batch/request/request.h"

#include "batch/attributes/attribute_table.h"
#include "batch/attributes/custom_resources.h"
#include "batch/attributes/select_text.h"
#include "lib/base/pbs_error.h"
#include "lib/script/job_values.h"
#include "resource/amounts.h"

#include <inttypes.h>
#include <string.h>

static bool is_limited(const struct site_rules *rules, const char *name)
{
    for (int32_t i = 0; i < rules->limit_count; i++)
        if (g_strcmp0(rules->limits[i].limit.resource, name) == 0)
            return true;
    return false;
}

struct custom_resource request_custom(const struct request *request, const char *name)
{
    const struct submission_context *context = request->context;
    const struct topology *grid = context->described ? context->described : context->topology;

    if (word_listed(BUILT_IN_RESOURCES, name))
        return (struct custom_resource){ 0 };
    if (context->server)
        return custom_resource_find(context->server, name);
    if (topology_find_consumable(grid, name) != NONE)
        return (struct custom_resource){ CUSTOM_SIZE, true, true, true };
    return is_limited(&grid->rules, name)
               ? (struct custom_resource){ CUSTOM_SIZE, .server_counted = true }
               : (struct custom_resource){ 0 };
}

static int read_amount(struct request *request, const struct attribute *about, const char *name,
                       const char *value, int64_t *amount)
{
    const struct custom_resource resource = request_custom(request, name);

    *amount = 0;
    if ((resource.type != CUSTOM_BOOLEAN && !custom_is_number(resource)) ||
        custom_amount(resource, value, amount))
        return 0;
    error_set(request->err, ERR_INVALID, "%s=%.200s: it is not %s", name, value,
              resource.type == CUSTOM_BOOLEAN ? "True or False" : "an amount of that resource");
    return request_blame(request, about, PBSE_BADATVAL);
}

/* What a node must have, in the terms of topology_node_has; NULL for nothing. */
static char *demand_for(struct custom_resource resource, const char *name, const char *value,
                        int64_t amount)
{
    if (resource.type == CUSTOM_BOOLEAN)
        return g_strconcat(amount ? "" : "!", name, amount ? "=True" : NULL, NULL);
    if (!custom_is_number(resource))
        return g_strconcat(name, "=", value, NULL);
    return amount ? g_strdup_printf("%s%s=%" PRId64, name, resource.node_counted ? "" : ">", amount)
                  : NULL;
}

int request_ask_custom(struct request *request, const struct attribute *about, struct chunk *chunk,
                       const char *name, const char *value)
{
    const struct custom_resource resource = request_custom(request, name);
    int64_t amount;

    if (!resource.on_hosts) {
        error_set(request->err, ERR_INVALID, "%s is for a whole job, not a chunk: write -l %s=%s",
                  name, name, value);
        return request_blame(request, about, PBSE_BADATVAL);
    }
    if (read_amount(request, about, name, value, &amount) < 0)
        return -1;

    g_autofree char *demand = demand_for(resource, name, value, amount);
    if (demand)
        chunk_require(chunk, demand);
    return 0;
}

/* One that is not declared selects nodes by a property: NAME=VALUE, NAME if true, or VALUE. Torque
 * stores any select, so even a strict system only notes one that matches nothing. */
int request_ask_of_chunk(struct request *request, const struct attribute *about,
                         struct chunk *chunk, const char *name, const char *value)
{
    g_autofree char *pair = value ? g_strconcat(name, "=", value, NULL) : g_strdup(name);

    if (request_custom(request, name).type != CUSTOM_UNDECLARED)
        return request_ask_custom(request, about, chunk, name, value ? value : "True");
    if (!request_pin(request, chunk, pair) &&
        !(value && request_pin(request, chunk, value_is_true(value) ? name : value)))
        request_ignore(request, about, "%s ignored: no node has such a property", pair);
    return 0;
}

/* ---- default_chunk ---- */

/* The queue's come first. The entries are borrowed. */
static GPtrArray *chunk_defaults(const struct request *request)
{
    const struct attribute_list *const sources[] = { request->context->queue,
                                                     request->context->server };
    GPtrArray *defaults = g_ptr_array_new();

    for (size_t source = 0; source < G_N_ELEMENTS(sources); source++) {
        for (size_t i = 0; sources[source] && i < sources[source]->count; i++) {
            struct attribute *item = &sources[source]->items[i];

            if (item->resource && strcmp(item->name, "default_chunk") == 0 &&
                (source == 0 || !sources[0] ||
                 !attributes_find(sources[0], item->name, item->resource)))
                g_ptr_array_add(defaults, item);
        }
    }
    return defaults;
}

static bool chunk_states(const char *text, const char *name)
{
    g_autofree char *fields = g_strdelimit(g_strconcat(":", text, NULL), "+", ':');
    g_autofree char *field = g_strconcat(":", name, "=", NULL);

    return strstr(fields, field) != NULL;
}

char *request_complete_select(const struct request *request, const char *select)
{
    g_autoptr(GPtrArray) defaults = chunk_defaults(request);
    g_auto(GStrv) chunks = g_strsplit(select, "+", -1);
    GString *full = g_string_new(NULL);

    for (char **chunk = chunks; *chunk; chunk++) {
        g_string_append_printf(full, "%s%s", chunk == chunks ? "" : "+", *chunk);
        for (guint i = 0; i < defaults->len; i++) {
            const struct attribute *item = defaults->pdata[i];

            /* A total that the job gives itself is not to be pushed aside by a default. */
            if (!chunk_states(*chunk, item->resource) &&
                (strcmp(item->resource, "ncpus") == 0 ||
                 !request_resource(request, item->resource)))
                g_string_append_printf(full, ":%s=%s", item->resource, item->value);
        }
    }
    return g_string_free(full, false);
}

static int add_chunk_defaults(struct request *request)
{
    g_autoptr(GPtrArray) defaults = chunk_defaults(request);
    struct shape *shape = &request->submission->shape;

    for (guint i = 0; i < defaults->len; i++) {
        const struct attribute *item = defaults->pdata[i];

        if (word_listed(BUILT_IN_RESOURCES, item->resource) ||
            request_resource(request, item->resource))
            continue;
        for (int32_t j = 0; j < shape->chunk_count; j++)
            if (request_ask_of_chunk(request, item, &shape->chunks[j], item->resource,
                                     item->value) < 0)
                return -1;
    }
    return 0;
}

/* ---- For the whole job ---- */

/* An amount is divided among the pieces, as PBS Pro does when it makes a select for a job. */
static int ask_of_all(struct request *request, const struct attribute *item,
                      struct custom_resource resource, int64_t amount)
{
    struct shape *shape = &request->submission->shape;
    const char *select = request->submission->select;
    const int64_t pieces = shape_pieces(shape);

    if (select && chunk_states(select, item->resource)) {
        request_ignore(request, item, "%s=%s ignored: the chunks name their own", item->resource,
                       item->value);
        return 0;
    }

    g_autofree char *demand = demand_for(resource, item->resource, item->value,
                                         scale_up(amount, 1, resource.node_counted ? pieces : 1));
    if (demand)
        shape_require(shape, demand);
    return 0;
}

/* PBS Pro's node attribute "queue" binds both the node and the queue. */
static void keep_to_queue(struct request *request)
{
    const struct topology *topology = request->context->topology;
    struct shape *shape = &request->submission->shape;
    g_autofree char *own = g_strconcat("queue=", request->context->queue_name, NULL);

    if (!topology->has_queue_nodes || !request->context->queue_name)
        return;
    shape_require(shape, topology_any_node_has(topology, own) ? own : "!queue");
}

void request_use(struct request *request, const char *resource, int64_t amount)
{
    g_autofree char *before = request->submission->shape.uses;
    GString *uses = g_string_new(before);

    amounts_append(uses, resource, amount);
    request->submission->shape.uses = g_string_free(uses, FALSE);
}

static bool limits_use(const struct attribute_list *owner, const char *resource)
{
    return owner && (attributes_find(owner, "max_run_res", resource) ||
                     attributes_find(owner, "resources_available", resource));
}

/* The sum over a select's chunks, or else what the whole job asks for. */
static int64_t total_of(const struct request *request, const char *resource)
{
    const struct shape *shape = &request->submission->shape;
    const char *select = request->submission->select;
    const struct attribute *given = request_resource(request, resource);
    g_auto(GStrv) texts = g_strsplit(select ? select : "", "+", -1);
    int64_t total = 0;

    for (int32_t i = 0; i < shape->chunk_count && texts[i]; i++)
        total += MIN(scale_down(amounts_of(texts[i], resource), shape->chunks[i].count, 1),
                     BYTES_MAX - total);
    if (total == 0 && given)
        resource_amount(resource, given->value, &total);
    return total;
}

/* Only where they are limited, or jobs that differ in nothing else would not share a shape. */
static void use_limited(struct request *request)
{
    g_auto(GStrv) resources = g_strsplit(LIMITED_RESOURCES, " ", -1);

    for (size_t i = 0; resources[i]; i++)
        if ((limits_use(request->context->queue, resources[i]) ||
             limits_use(request->context->server, resources[i])) &&
            total_of(request, resources[i]) > 0)
            request_use(request, resources[i], total_of(request, resources[i]));
}

int request_read_custom(struct request *request)
{
    for (size_t i = 0; i < request->attributes->count; i++) {
        const struct attribute *item = &request->attributes->items[i];
        const struct custom_resource resource = item->resource
                                                    ? request_custom(request, item->resource)
                                                    : (struct custom_resource){ 0 };
        int64_t amount;

        if (resource.type == CUSTOM_UNDECLARED)
            continue;
        if (read_amount(request, item, item->resource, item->value, &amount) < 0 ||
            (resource.on_hosts && ask_of_all(request, item, resource, amount) < 0))
            return -1;
        if (resource.server_counted && !resource.node_counted && amount > 0)
            request_use(request, item->resource, amount);
    }
    use_limited(request);
    keep_to_queue(request);
    return request->submission->select ? 0 : add_chunk_defaults(request);
}
