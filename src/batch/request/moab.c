/* What a Torque job asks of Maui or Moab, as -l NAME=VALUE or as -W x=NAME:VALUE;NAME:VALUE. */
#include "batch/request/request.h"

#include "engine/inquiry.h"
#include "lib/base/pbs_error.h"
#include "lib/script/job_values.h"
#include "text/host_list.h"

#include <string.h>

#define LISTED_HOSTS_MAX 20000

struct extension {
    struct request *request;
    const struct attribute *about;
    const char *name, *value;
};

static int ignore(const struct extension *asked, const char *why)
{
    request_ignore(asked->request, asked->about, "%s=%s ignored: %s", asked->name, asked->value,
                   why);
    return 0;
}

static int refuse(const struct extension *asked)
{
    error_prefix(asked->request->err, "%s: ", asked->name);
    return request_blame(asked->request, asked->about, PBSE_BADATVAL);
}

/* ---- Hosts ---- */

/* A log does not show which hosts the job might have had. As a property, the request is met by
 * those on which such a job ran. */
static int keep_as_property(const struct extension *asked)
{
    g_autofree char *property = g_strconcat(asked->name, "=", asked->value, NULL);

    shape_require(&asked->request->submission->shape, g_strdelimit(property, ":,", '+'));
    return 0;
}

/* NULL for a malformed list. */
static GPtrArray *expand_hosts(const struct extension *asked)
{
    g_autofree char *text = g_strdelimit(g_strdup(asked->value), "+:^*", ' ');
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);

    if (host_list_expand(text, names, LISTED_HOSTS_MAX, asked->request->err) < 0)
        g_clear_pointer(&names, g_ptr_array_unref);
    return names;
}

/* among is TOPOLOGY_AMONG and the nodes' names, each after a space. */
static int keep_among(const struct extension *asked, const GString *among)
{
    if (strcmp(among->str, TOPOLOGY_AMONG) == 0)
        return ignore(asked, "this grid has none of those nodes");
    shape_require(&asked->request->submission->shape, among->str);
    return 0;
}

/* With * the job may take other hosts besides, which it needs only if those are too few. */
static bool may_need_others(const struct extension *asked, const GString *among)
{
    struct shape within;

    if (!strchr(asked->value, '*'))
        return false;
    shape_copy(&within, &asked->request->submission->shape);
    shape_require(&within, among->str);

    const bool fits = asked->request->context->grid &&
                      grid_check_shape(asked->request->context->grid, &within, NULL) == 0;

    shape_clear(&within);
    return !fits;
}

static int read_host_list(const struct extension *asked)
{
    if (asked->request->context->any_name)
        return strchr(asked->value, '*') ? 0 : keep_as_property(asked);

    g_autoptr(GPtrArray) names = expand_hosts(asked);
    g_autoptr(GString) among = g_string_new(TOPOLOGY_AMONG);

    if (!names)
        return refuse(asked);
    for (guint i = 0; i < names->len; i++)
        if (topology_find_node(asked->request->context->topology, names->pdata[i]) != NONE)
            g_string_append_printf(among, " %s", (char *)names->pdata[i]);
    return may_need_others(asked, among) ? ignore(asked, "those hosts alone cannot hold the job")
                                         : keep_among(asked, among);
}

static int read_excluded(const struct extension *asked)
{
    g_autoptr(GPtrArray) names = expand_hosts(asked);

    if (!names)
        return refuse(asked);
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *property = g_strconcat(TOPOLOGY_OTHER_THAN, names->pdata[i], NULL);

        if (topology_find_node(asked->request->context->topology, names->pdata[i]) != NONE)
            shape_require(&asked->request->submission->shape, property);
    }
    return 0;
}

/* A Cray's node 7 is named 7 or nid00007. */
static int read_cray_nodes(const struct extension *asked)
{
    const struct topology *topology = asked->request->context->topology;
    g_autofree char *list = g_strdup_printf("nid[%s]", asked->value);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) among = g_string_new(TOPOLOGY_AMONG);

    if (host_list_expand(list, names, LISTED_HOSTS_MAX, asked->request->err) < 0)
        return refuse(asked);
    for (guint i = 0; i < names->len; i++) {
        const char *number = (char *)names->pdata[i] + strlen("nid");
        g_autofree char *padded =
            g_strdup_printf("nid%05" G_GUINT64_FORMAT, g_ascii_strtoull(number, NULL, 10));

        if (topology_find_node(topology, padded) != NONE)
            g_string_append_printf(among, " %s", padded);
        else if (topology_find_node(topology, number) != NONE)
            g_string_append_printf(among, " %s", number);
    }
    return keep_among(asked, among);
}

static int read_reservation(const struct extension *asked)
{
    const struct submission_context *context = asked->request->context;
    struct job_spec *spec = &asked->request->submission->spec;
    g_autoptr(GString) among = g_string_new(TOPOLOGY_AMONG);
    struct index_list nodes = { 0 };
    int32_t number = 0;

    if (context->any_name)
        return keep_as_property(asked);

    const int64_t start =
        context->grid ? grid_reservation_start(context->grid, asked->value,
                                               MAX(context->now, spec->not_before), &nodes, &number)
                      : NEVER;

    for (int32_t i = 0; i < nodes.count; i++)
        g_string_append_printf(among, " %s", context->topology->nodes[nodes.items[i]].name);
    index_list_clear(&nodes);
    if (start == NEVER)
        return ignore(asked, "the site's policy has no such reservation, now or to come");
    if (start > context->now)
        spec->not_before = MAX(spec->not_before, start);

    g_autofree char *during = g_strdup_printf(TOPOLOGY_DURING "%d", number);
    shape_require(&asked->request->submission->shape, during);
    return keep_among(asked, among);
}

static int read_partition(const struct extension *asked)
{
    const struct topology *topology = asked->request->context->topology;
    g_autofree char *property = g_strconcat("partition=", asked->value, NULL);
    const char *name = topology_any_node_has(topology, property) ? property : asked->value;

    /* A log's reader has its own rule. */
    if (asked->request->context->any_name || g_ascii_strcasecmp(asked->value, "all") == 0)
        return 0;
    if (!topology_any_node_has(topology, name))
        return ignore(asked, "this grid has no such partition");
    shape_require(&asked->request->submission->shape, name);
    return 0;
}

/* ---- Layout ---- */

/* tpn=4 puts four of the job's cores on each node, and tpn=4+ at least so many. */
static int read_tasks_per_node(const struct extension *asked)
{
    struct shape *shape = &asked->request->submission->shape;
    struct chunk *chunk = shape->chunks;
    const bool at_least = g_str_has_suffix(asked->value, "+");
    g_autofree char *number = g_strndup(asked->value, strlen(asked->value) - at_least);
    const int64_t cores = shape_cores(shape);
    int64_t each;

    if (parse_integer(number, 0, SHAPE_MAX_CORES, &each, asked->request->err) < 0)
        return refuse(asked);
    if (each == 0 || (at_least && each <= chunk->cores))
        return 0;
    if (shape->chunk_count > 1 || each % chunk->cores != 0 || chunk->host ||
        (each > chunk->cores && (chunk->gpus || chunk->memory)))
        return ignore(asked, "the job's parts have a layout of their own");
    each = CLAMP(cores, 1, each);
    shape->arrangement = at_least ? ARRANGE_FREE : ARRANGE_SCATTER;
    chunk->count = (int32_t)(cores / each);
    chunk->cores = (int32_t)each;
    if (cores % each)
        shape_add(shape, &(struct chunk){ .count = 1,
                                          .cores = (int32_t)(cores % each),
                                          .properties = chunk->properties });
    return 0;
}

static int read_access(const struct extension *asked)
{
    if (g_ascii_strcasecmp(asked->value, "singlejob") == 0)
        asked->request->submission->shape.exclusive = true;
    else if (g_ascii_strcasecmp(asked->value, "shared") != 0)
        return ignore(asked, "only singlejob and shared are known");
    return 0;
}

/* ---- Generic resources ---- */

/* NAME, or NAME and a count with +, : or @ between them. */
static int read_generic_resource(const struct extension *asked, const char *item,
                                 struct chunk *chunks, int32_t count)
{
    struct request *request = asked->request;
    g_autofree char *name = g_strndup(item, strcspn(item, "+:@"));
    const char *number = item[strlen(name)] ? item + strlen(name) + 1 : "1";
    const struct custom_resource resource = request_custom(request, name);
    const bool gpus = !resource.node_counted && word_listed(GENERIC_GPUS, name);
    int64_t amount;

    if (!gpus && !resource.node_counted && !resource.server_counted) {
        for (int32_t i = 0; i < count; i++)
            if (request->context->any_name || !request_pin(request, &chunks[i], name))
                request_ignore(request, asked->about,
                               "gres %s ignored: this grid has no such resource", name);
        return 0;
    }
    if (parse_integer(number, 0, INT32_MAX, &amount, request->err) < 0)
        return refuse(asked);
    if (!gpus && !resource.node_counted) {
        request_use(request, name, amount);
        return 0;
    }
    for (int32_t i = 0; i < count; i++) {
        if (gpus)
            chunks[i].gpus = MAX(chunks[i].gpus, (int32_t)amount);
        else if (request_ask_custom(request, asked->about, &chunks[i], name, number) < 0)
            return -1;
    }
    return 0;
}

static int read_generic_list(const struct extension *asked, struct chunk *chunks, int32_t count)
{
    g_auto(GStrv) items = g_strsplit_set(asked->value, "%,", -1);

    for (char **item = items; *item; item++)
        if (**item && read_generic_resource(asked, *item, chunks, count) < 0)
            return -1;
    return 0;
}

static int read_generic(const struct extension *asked)
{
    struct shape *shape = &asked->request->submission->shape;

    return read_generic_list(asked, shape->chunks, shape->chunk_count);
}

int request_read_gres(struct request *request, const struct attribute *about, struct chunk *chunk,
                      const char *list)
{
    g_autofree char *counted = g_strdelimit(g_strdup(list), "=", '+');

    return read_generic_list(&(struct extension){ request, about, "gres", counted }, chunk, 1);
}

/* ---- Both spellings ---- */

/* The layout comes first, and then what its pieces need. A host list must know all of that. */
static const struct {
    const char *name;
    int (*read)(const struct extension *asked);
} readers[] = {
    { "tpn", read_tasks_per_node },  { "naccesspolicy", read_access },
    { "gres", read_generic },        { "partition", read_partition },
    { "advres", read_reservation },  { "excludenodes", read_excluded },
    { "mppnodes", read_cray_nodes }, { "hostlist", read_host_list },
};

bool resource_is_moabs(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(readers); i++)
        if (g_ascii_strcasecmp(readers[i].name, name) == 0)
            return true;
    return false;
}

/* Maui spells one of them FLAGS:ADVRES:NAME. */
char *extension_split(char **clause)
{
    if (g_ascii_strncasecmp(*clause, "flags:advres:", strlen("flags:advres:")) == 0)
        *clause += strlen("flags:");

    char *value = *clause + strcspn(*clause, ":=");

    if (*value)
        *value++ = '\0';
    return value;
}

int request_read_moab(struct request *request)
{
    const struct attribute *x = attributes_find(request->attributes, "x", NULL);
    g_auto(GStrv) clauses = g_strsplit(x ? x->value : "", ";", -1);
    struct extension found[G_N_ELEMENTS(readers)] = { 0 };

    for (char **clause = clauses; *clause; clause++) {
        g_autofree char *whole = g_strdup(*clause);
        char *name = *clause;
        const char *value = extension_split(&name);

        for (size_t i = 0; i < G_N_ELEMENTS(readers) && *value; i++)
            if (g_ascii_strcasecmp(readers[i].name, name) == 0)
                found[i] = (struct extension){ request, x, readers[i].name, value };
        if (*name && (!*value || !resource_is_moabs(name)))
            request_ignore(request, x, "x=%s ignored: it is for another scheduler", whole);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(readers); i++) {
        const struct attribute *given = request_resource(request, readers[i].name);

        /* A site may have declared a resource of that name for itself. */
        if (given && request_custom(request, readers[i].name).type == CUSTOM_UNDECLARED)
            found[i] = (struct extension){ request, given, readers[i].name, given->value };
        if (found[i].value && readers[i].read(&found[i]) < 0)
            return -1;
    }
    return 0;
}
