/* resource_query.c - tells an outside scheduler how many nodes are free, as pbs_rescquery asks. */
#include "lib/base/pbs_error.h"
#include "server/requests/assigned.h"
#include "server/requests/exchange.h"

#include <string.h>

enum amount { AVAILABLE, ALLOCATED, RESERVED, DOWN, AMOUNT_COUNT };

static bool suits(const struct topology *topology, int32_t node, const struct chunk *chunk)
{
    g_autofree char *text = g_strdup(chunk->properties);
    char *rest = text;

    for (const char *property; (property = strsep(&rest, ":"));)
        if (!topology_node_has(topology, node, property))
            return false;
    return topology->nodes[node].cores >= chunk->cores &&
           topology->nodes[node].gpus >= chunk->gpus &&
           (!chunk->host || topology_node_has(topology, node, chunk->host));
}

/* Counts the nodes that suit the chunk, and books in taken the slots of the first that are free. */
static void count_nodes(const struct system *system, const struct chunk *chunk, int64_t *taken,
                        uint32_t amounts[AMOUNT_COUNT])
{
    const struct topology *topology = system->nodes->topology;
    int32_t wanted = chunk->count;

    for (int32_t i = 0; i < topology->node_count; i++) {
        if (!suits(topology, i, chunk))
            continue;
        if (engine_node_condition(system->batch->engine, i) != CONDITION_UP) {
            amounts[DOWN]++;
        } else if (taken[i] + chunk->cores > topology->nodes[i].cores) {
            amounts[ALLOCATED]++;
        } else if (wanted > 0) {
            wanted--;
            taken[i] += chunk->cores;
            amounts[AVAILABLE]++;
        }
    }
}

/* "nodes" counts them all. For "nodes=SPEC", available is what it asks for if that is free now,
 * and otherwise 0. */
static int query(const struct system *system, const char *text, uint32_t amounts[AMOUNT_COUNT],
                 struct error *err)
{
    const struct topology *topology = system->nodes->topology;
    g_autofree int64_t *taken = g_new0(int64_t, (gsize)topology->node_count + 1);
    struct shape shape = { 0 };

    for (int32_t i = 0; i < topology->node_count; i++)
        taken[i] = assigned_slots(system->batch, &topology->nodes[i]);
    if (strcmp(text, "nodes") == 0 || strcmp(text, "nodes=") == 0) {
        count_nodes(system, &(struct chunk){ .count = INT32_MAX, .cores = 1 }, taken, amounts);
        return 0;
    }
    if (!g_str_has_prefix(text, "nodes="))
        return error_set_pbs(err, PBSE_UNKRESC, "%s", text);
    if (shape_parse_nodes(&shape, text + strlen("nodes="), err) < 0)
        return -1;
    for (int32_t i = 0; i < shape.chunk_count; i++)
        count_nodes(system, &shape.chunks[i], taken, amounts);
    if (amounts[AVAILABLE] < shape_pieces(&shape))
        amounts[AVAILABLE] = 0;
    shape_clear(&shape);
    return 0;
}

int answer_resources(struct exchange *exchange, struct error *err)
{
    const struct batch_strings *asked = &exchange->request->resources;
    uint32_t all[AMOUNT_COUNT * WANTED_MAX];
    const struct batch_reply reply = { .version = exchange->request->version,
                                       .choice = BATCH_REPLY_RESOURCES,
                                       .amounts = { .items = all,
                                                    .count = AMOUNT_COUNT * asked->count } };

    if (asked->count > WANTED_MAX)
        return error_set_pbs(err, PBSE_BADATLST, "at most %d resources may be asked for",
                             WANTED_MAX);
    for (size_t i = 0; i < asked->count; i++) {
        uint32_t amounts[AMOUNT_COUNT] = { 0 };

        if (query(exchange->system, asked->items[i], amounts, err) < 0)
            return -1;
        for (size_t kind = 0; kind < AMOUNT_COUNT; kind++)
            all[kind * asked->count + i] = amounts[kind];
    }
    return batch_reply_encode(exchange->out, &reply, err);
}
