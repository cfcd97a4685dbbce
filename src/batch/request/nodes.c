/* Torque's -l nodes=. */
#include "batch/request/request.h"

#include "lib/base/pbs_error.h"
#include "lib/script/job_values.h"

#include <string.h>

static int read_property(struct request *request, const struct attribute *nodes,
                         struct chunk *chunk, const char *property)
{
    g_autofree char *name = g_strndup(property, strcspn(property, "="));
    int64_t cores;

    if (request_custom(request, name).on_hosts)
        return request_ask_custom(request, nodes, chunk, name,
                                  strchr(property, '=') ? strchr(property, '=') + 1 : "True");
    if (!request->context->any_name && request_pin(request, chunk, property))
        return 0;
    if (chunk->gpus && is_gpu_word(property))
        return request_read_gpu_words(request, nodes, property);
    if (strcmp(property, "mics=0") == 0)
        return 0;
    /* PBS Pro allows these two here, and tools send them to either system. */
    if (request->context->lenient && g_str_has_prefix(property, "mem="))
        return parse_size(property + strlen("mem="), &chunk->memory, request->err);
    if (request->context->lenient && chunk->cores == 1 && g_str_has_prefix(property, "ncpus=") &&
        parse_integer(property + strlen("ncpus="), 1, INT16_MAX, &cores, NULL) == 0) {
        chunk->cores = (int32_t)cores;
        return 0;
    }
    return request_pin(request, chunk, property)
               ? 0
               : request_lacks(request, nodes, "property", property);
}

/* Keeps of the chunk's host and properties those that the grid has. */
static int resolve_names(struct request *request, const struct attribute *nodes,
                         struct chunk *chunk)
{
    g_autofree char *host = g_steal_pointer(&chunk->host);
    g_autofree char *properties = g_steal_pointer(&chunk->properties);
    char *rest = properties;

    if (host && !request_pin(request, chunk, host) &&
        request_lacks(request, nodes, "host", host) < 0)
        return -1;
    for (const char *property; (property = strsep(&rest, ":"));)
        if (read_property(request, nodes, chunk, property) < 0)
            return -1;
    return 0;
}

static bool names_distinct_hosts(const struct topology *topology, const struct shape *shape)
{
    g_autoptr(GHashTable) hosts = g_hash_table_new(g_str_hash, g_str_equal);

    for (int32_t i = 0; i < shape->chunk_count; i++) {
        char *host = shape->chunks[i].host;

        if (!host || topology_find_site(topology, host) != NONE || !g_hash_table_add(hosts, host))
            return false;
    }
    return shape->chunk_count > 1;
}

int request_read_nodes(struct request *request, const struct attribute *nodes)
{
    struct shape *shape = &request->submission->shape;
    g_autofree char *text = g_strdup(nodes->value);
    const bool exclusive = g_str_has_suffix(text, "#excl");

    if (exclusive || g_str_has_suffix(text, "#shared"))
        *strrchr(text, '#') = '\0';
    if (shape_parse_nodes(shape, text, request->err) < 0)
        return request_blame(request, nodes, PBSE_INVALID_SYNTAX);
    shape->exclusive = exclusive;
    /* Another cluster's hosts are still so many separate machines. */
    if (names_distinct_hosts(request->context->topology, shape))
        shape->arrangement = ARRANGE_SCATTER;
    for (int32_t i = 0; i < shape->chunk_count; i++)
        if (resolve_names(request, nodes, &shape->chunks[i]) < 0)
            return -1;
    return 0;
}
