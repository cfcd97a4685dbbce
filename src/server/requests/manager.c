/* manager.c - what qmgr, pbsnodes, qenable and their like change. */
#include "batch/rules/administer.h"
#include "lib/base/pbs_error.h"
#include "server/requests/exchange.h"
#include "server/state/logs.h"

#include <inttypes.h>
#include <string.h>

static struct attribute_edit edit_of(const struct exchange *exchange,
                                     const struct attribute_def *table)
{
    const struct system *system = exchange->system;

    return (struct attribute_edit){ .table = table,
                                    .changes = &exchange->request->attributes,
                                    .unset = exchange->request->command == BATCH_UNSET,
                                    .rank = exchange->caller.rank,
                                    .strict = system->setup.lenient
                                                  ? NULL
                                                  : &system->batch->config->server };
}

static int manage_server(struct exchange *exchange, struct error *err)
{
    const struct attribute_edit edit = edit_of(exchange, server_attributes);

    if (exchange->request->command < BATCH_SET)
        return error_set_pbs(err, PBSE_IVALREQ, "a server cannot be created or deleted");
    return administer_edit_server(exchange->system->batch, &edit, err);
}

static int manage_queue(struct exchange *exchange, struct error *err)
{
    const struct batch_request *request = exchange->request;
    const struct attribute_edit edit = edit_of(exchange, queue_attributes);
    struct batch *batch = exchange->system->batch;

    if (request->command == BATCH_CREATE)
        return administer_create_queue(batch, request->id, &edit, err);
    if (request->command == BATCH_DELETE)
        return administer_delete_queue(batch, request->id, err);
    return administer_edit_queues(batch, request->id, &edit, err);
}

static int manage_node(struct exchange *exchange, struct error *err)
{
    struct system *system = exchange->system;
    const struct attribute_edit edit = edit_of(exchange, node_attributes);
    const struct node_change change = { system->store, system->batch->engine, exchange->request->id,
                                        &edit };

    if (exchange->request->command == BATCH_CREATE)
        return nodes_create(system->nodes, &change, err);
    if (exchange->request->command == BATCH_DELETE)
        return nodes_delete(system->nodes, &change, err);
    return nodes_edit(system->nodes, &change, err);
}

static void log_change(struct exchange *exchange, const char *kind)
{
    static const char *const verbs[] = { "created", "deleted",
                                         "attributes set:", "attributes unset:" };
    const struct batch_request *request = exchange->request;
    g_autoptr(GString) text = g_string_new(verbs[request->command]);

    for (size_t i = 0; i < request->attributes.count; i++) {
        const struct attribute *item = &request->attributes.items[i];
        const bool adds = item->op == BATCH_OP_INCR || item->op == BATCH_OP_INCR_OLD;

        g_string_append_printf(text, " %s%s%s", item->name, item->resource ? "." : "",
                               item->resource ? item->resource : "");
        if (request->command != BATCH_UNSET)
            g_string_append_printf(text, " %s%s= %.1000s", adds ? "+" : "",
                                   item->op == BATCH_OP_DECR ? "-" : "", item->value);
    }
    log_event(exchange->system, LOG_ADMIN, kind, *request->id ? request->id : "PBS_Server",
              "%s at request of %s", text->str, exchange->caller.address);
}

int answer_manager(struct exchange *exchange, struct error *err)
{
    static const struct {
        request_handler *manage;
        const char *kind;
    } objects[] = {
        [BATCH_OBJECT_SERVER] = { manage_server, "Svr" },
        [BATCH_OBJECT_QUEUE] = { manage_queue, "Que" },
        [BATCH_OBJECT_NODE] = { manage_node, "node" },
    };
    const struct batch_request *request = exchange->request;
    const uint32_t type = request->object_type;
    const bool edits = request->command >= BATCH_SET;

    if (request->command > BATCH_UNSET || type >= G_N_ELEMENTS(objects) || !objects[type].manage)
        return error_set_pbs(err, PBSE_IVALREQ, "there is no such command or kind of object");
    if (caller_require(&exchange->caller, edits ? RANK_OPERATOR : RANK_MANAGER,
                       edits ? "error in permissions (PERM_OPorMGR)"
                             : "error in permissions (PERM_MANAGER)",
                       err) < 0 ||
        objects[type].manage(exchange, err) < 0)
        return -1;
    log_change(exchange, objects[type].kind);
    batch_settle(exchange->system->batch);
    return 0;
}
