/* manager.c - what qmgr, pbsnodes, qenable and their like change. */
#include "engine/run_rules.h"
#include "lib/base/pbs_error.h"
#include "server/logs.h"
#include "server/requests/requests.h"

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
                                    .strict =
                                        system->setup.lenient ? NULL : &system->config->server };
}

/* Fills an empty list with from, as the request would leave it. */
static int edit_copy(struct attribute_list *list, const struct attribute_list *from,
                     const struct attribute_edit *edit, struct error *err)
{
    g_autoptr(GArray) limits = g_array_new(false, false, sizeof(struct run_limit));

    list_copy(list, from, NULL, NULL);
    if (attributes_edit(list, edit, err) < 0)
        return -1;
    return queue_run_limits(NULL, list, limits, err);
}

static int manage_server(struct exchange *exchange, struct error *err)
{
    struct system *system = exchange->system;
    const struct attribute_edit edit = edit_of(exchange, server_attributes);
    g_auto(attribute_list_t) list = { 0 };

    if (exchange->request->command < BATCH_SET)
        return error_set_pbs(err, PBSE_IVALREQ, "a server cannot be created or deleted");
    if (edit_copy(&list, &system->config->server, &edit, err) < 0)
        return -1;

    const int64_t number = list_number(&list, "next_job_number", system->next_number);
    if (number < system->next_number)
        return error_set_pbs(err, PBSE_BADATVAL,
                             "next_job_number: the numbers below %" PRId64 " have been used",
                             system->next_number);
    system->next_number = number;
    attributes_remove(&list, "next_job_number", NULL);
    list_replace(&system->config->server, &list);
    config_save_server(system->config, system->store);
    return 0;
}

/* ---- Queues ---- */

static int revise_queue(struct attribute_list *list, const struct exchange *exchange,
                        const struct queue *queue, struct error *err)
{
    const struct attribute_edit edit = edit_of(exchange, queue_attributes);
    const struct attribute_list none = { 0 };

    if (edit_copy(list, queue ? &queue->attributes : &none, &edit, err) < 0 ||
        queue_check_attributes(list, err) < 0)
        return -1;
    if (queue && census_unfinished(&queue->census) > 0 &&
        queue_routes(list) != queue_routes(&queue->attributes))
        return error_set_pbs(err, PBSE_QUEBUSY, "a queue with jobs keeps its type");
    return 0;
}

static void store_queue(struct system *system, struct queue *queue, struct attribute_list *list)
{
    list_replace(&queue->attributes, list);
    queue->stock = false;
    config_save_queue(system->store, queue, engine_now(system->engine));
}

/* Most sites' scripts create a queue called batch, so the one that we supply gives way. */
static int create_queue(struct exchange *exchange, struct error *err)
{
    struct config *config = exchange->system->config;
    const char *name = exchange->request->id;
    struct queue *queue = config_find_queue(config, name);
    g_auto(attribute_list_t) list = { 0 };

    if (queue && (!queue->stock || queue->census.total > 0))
        return error_set_pbs(err, PBSE_QUEEXIST, "%s", "");
    if (queue_check_name(name, err) < 0 || revise_queue(&list, exchange, NULL, err) < 0)
        return -1;
    store_queue(exchange->system, queue ? queue : config_add_queue(config, name), &list);
    return 0;
}

static int edit_queues(struct exchange *exchange, struct queue *const *queues, guint count,
                       struct error *err)
{
    g_autoptr(GArray) lists = g_array_new(false, true, sizeof(struct attribute_list));

    g_array_set_clear_func(lists, (GDestroyNotify)attributes_clear);
    g_array_set_size(lists, count);
    for (guint i = 0; i < count; i++)
        if (revise_queue(&g_array_index(lists, struct attribute_list, i), exchange, queues[i],
                         err) < 0)
            return -1;
    for (guint i = 0; i < count; i++)
        store_queue(exchange->system, queues[i], &g_array_index(lists, struct attribute_list, i));
    return 0;
}

static int manage_queue(struct exchange *exchange, struct error *err)
{
    const struct batch_request *request = exchange->request;
    struct config *config = exchange->system->config;
    struct queue *queue = config_find_queue(config, request->id);

    if (request->command == BATCH_CREATE)
        return create_queue(exchange, err);
    if (request->command != BATCH_DELETE && strcspn(request->id, "@") == 0)
        return edit_queues(exchange, (struct queue **)config->queues->pdata, config->queues->len,
                           err);
    if (!queue)
        return error_set_pbs(err, PBSE_UNKQUE, "%s", "");
    if (request->command != BATCH_DELETE)
        return edit_queues(exchange, &queue, 1, err);
    if (queue->census.total > 0)
        return error_set_pbs(err, PBSE_QUEBUSY, "%s", "");
    config_remove_queue(config, exchange->system->store, queue);
    return 0;
}

/* ---- All ---- */

static int manage_node(struct exchange *exchange, struct error *err)
{
    struct system *system = exchange->system;
    const struct attribute_edit edit = edit_of(exchange, node_attributes);
    const struct node_change change = { system->store, system->engine, exchange->request->id,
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
    if (type != BATCH_OBJECT_NODE)
        system_reconfigure(exchange->system);
    system_settle(exchange->system);
    return 0;
}
