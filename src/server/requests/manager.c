/* manager.c - what qmgr, pbsnodes, qenable and their like change. */
#include "batch/attributes/custom_resources.h"
#include "batch/lifecycle/lifecycle.h"
#include "batch/queues/queue_rules.h"
#include "batch/rules/administer.h"
#include "batch/rules/privilege.h"
#include "lib/base/pbs_error.h"
#include "lib/script/directives.h"
#include "lib/script/job_values.h"
#include "live/folder.h"
#include "server/openpbs/jobs.h"
#include "server/openpbs/objects.h"
#include "server/requests/exchange.h"
#include "server/state/logs.h"

#include <inttypes.h>
#include <string.h>

#define NOTES_LENGTH 2000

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

/* A faulty value would refuse every job, so it is refused itself. */
static int announce_defaults(const struct attribute_list *changes, struct error *err)
{
    for (size_t i = 0; i < changes->count; i++) {
        if (g_ascii_strcasecmp(changes->items[i].name, "default_qsub_arguments") != 0)
            continue;

        g_autofree char *directive = g_strconcat("#PBS ", changes->items[i].value, "\n", NULL);
        struct job_request request = { 0 };
        const int result = directives_read(&request, directive, err);

        job_request_clear(&request);
        if (result < 0) {
            err->pbs_code = PBSE_BADATVAL;
            return error_prefix(err, "default_qsub_arguments: ");
        }
        if (folder_mark_defaults(".", err) < 0)
            return -1;
    }
    return 0;
}

/* What a node's resources_available mean follows from the declarations. */
static int redeclare_on_nodes(struct system *system, const struct attribute_edit *edit,
                              struct error *err)
{
    g_auto(attribute_list_t) server = { 0 };
    const struct attribute_edit nothing = { node_attributes, &(struct attribute_list){ 0 },
                                            .rank = RANK_MANAGER };
    const struct node_change change = { system->store, system->batch->engine, "", &nothing,
                                        &server };
    bool declares = false;

    for (size_t i = 0; i < edit->changes->count; i++) {
        const struct attribute_def *def = attribute_find(edit->table, edit->changes->items[i].name);

        declares |= def && word_listed(RESOURCE_TYPE " " RESOURCE_FLAG, def->name);
    }
    if (!declares || system->nodes->topology->node_count == 0)
        return 0;
    if (administer_try_server(system->batch, edit, &server, err) < 0)
        return -1;
    return nodes_edit(system->nodes, &change, err);
}

static int manage_server(struct exchange *exchange, struct error *err)
{
    const struct attribute_edit edit = edit_of(exchange, server_attributes);

    if (exchange->request->command < BATCH_SET)
        return error_set_pbs(err, PBSE_IVALREQ, "a server cannot be created or deleted");
    if (announce_defaults(edit.changes, err) < 0 ||
        redeclare_on_nodes(exchange->system, &edit, err) < 0)
        return -1;
    return administer_edit_server(exchange->system->batch, &edit, err);
}

/* Weeks of history must not keep a queue from being deleted. queue may be NULL. */
static void forget_history_of(struct batch *batch, struct queue *queue)
{
    while (queue && census_unfinished(&queue->census) == 0 && queue->retired.head)
        batch_forget(batch, queue->retired.head->data);
}

static int manage_queue(struct exchange *exchange, struct error *err)
{
    const struct batch_request *request = exchange->request;
    const struct attribute_edit edit = edit_of(exchange, queue_attributes);
    struct batch *batch = exchange->system->batch;

    if (request->command == BATCH_CREATE)
        return administer_create_queue(batch, request->id, &edit, err);
    if (request->command == BATCH_DELETE && system_is_openpbs(exchange->system))
        forget_history_of(batch, config_find_queue(batch->config, request->id));
    if (request->command == BATCH_DELETE)
        return administer_delete_queue(batch, request->id, err);
    return administer_edit_queues(batch, request->id, &edit, err);
}

static bool changes_state(const struct attribute *item, const char *word, bool adds)
{
    return strcmp(item->name, "state") == 0 && strcmp(item->value, word) == 0 &&
           (adds ? item->op == BATCH_OP_INCR || item->op == BATCH_OP_INCR_OLD
                 : item->op == BATCH_OP_DECR);
}

/* pbsnodes -r clears offline and sets down, until the node's mom next reports. Ours has no need to,
 * so the node never is down. */
static void revise_node_changes(struct attribute_list *changes, const struct exchange *exchange)
{
    const struct attribute_list *given = &exchange->request->attributes;
    const int64_t slots = list_number(&exchange->system->batch->config->server, "np_default", 0);

    if (exchange->request->command == BATCH_CREATE && slots > 0)
        list_add_number(changes, "np", NULL, slots);
    for (size_t i = 0; i < given->count; i++) {
        const struct attribute *item = &given->items[i];

        if (i > 0 && changes_state(item - 1, "offline", false) && changes_state(item, "down", true))
            continue;
        list_add(changes, item->name, item->resource, item->value);
        changes->items[changes->count - 1].op = item->op;
    }
}

static int manage_node(struct exchange *exchange, struct error *err)
{
    struct system *system = exchange->system;
    struct attribute_edit edit = edit_of(exchange, node_attributes);
    g_auto(attribute_list_t) changes = { 0 };
    const struct node_change change = { system->store, system->batch->engine, exchange->request->id,
                                        &edit, &system->batch->config->server };

    revise_node_changes(&changes, exchange);
    edit.changes = &changes;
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

static bool resource_has_effect(const struct attribute_list *server,
                                const struct attribute_def *def, const struct attribute *item)
{
    if (def != attribute_find(node_attributes, def->name))
        return queue_counts(server, def->name, item->resource) ||
               (*def->name == 'r' && strcmp(item->resource, "nodect") == 0);
    if (word_listed(BUILT_IN_RESOURCES, item->resource))
        return word_listed("ncpus ngpus mem", item->resource);
    /* A number that is not declared is neither compared nor counted. */
    return !g_ascii_isdigit(*item->value) || attributes_find(server, RESOURCE_TYPE, item->resource);
}

/* NULL if the change has an effect, or asks for none. */
static const char *why_idle(const struct attribute_list *server, const struct attribute_def *def,
                            const struct attribute *item)
{
    g_autofree char *value = attribute_normalise(def, item->resource, item->value, NULL);

    if (!value || !*value || item->op == BATCH_OP_UNSET || item->op == BATCH_OP_DECR)
        return NULL;
    if (word_listed("resources_available max_run_res", def->name))
        return resource_has_effect(server, def, item) ? NULL : ONLY_KEPT;
    return def->inert_because && !word_listed(def->idle_values, value) ? def->inert_because : NULL;
}

/* The log gets all that has no effect. The reply is still a success, and its text is for
 * Torque's qmgr. */
static int tell_idle(struct exchange *exchange, const struct attribute_def *table, const char *kind,
                     struct error *err)
{
    const struct batch_request *request = exchange->request;
    const bool openpbs = system_is_openpbs(exchange->system);
    g_autoptr(GString) lines = g_string_new(NULL);

    for (size_t i = 0; i < request->attributes.count; i++) {
        const struct attribute *item = &request->attributes.items[i];
        const struct attribute_def *def = attribute_find(table, item->name);
        const char *why =
            def ? why_idle(&exchange->system->batch->config->server, def, item) : NULL;

        if (!why ||
            (openpbs && word_listed("comment job_history_enable job_history_duration", def->name)))
            continue;

        g_autofree char *line =
            g_strdup_printf("%s%s%.100s has no effect: %s", def->name, item->resource ? "." : "",
                            item->resource ? item->resource : "", why);

        log_event(exchange->system, LOG_ADMIN, kind, *request->id ? request->id : "PBS_Server",
                  "%s", line);
        if (!def->quiet && !openpbs && lines->len < NOTES_LENGTH)
            g_string_append_printf(lines, "%s%s", lines->len ? "; " : "", line);
    }

    const struct batch_reply reply = { .version = request->version,
                                       .choice = BATCH_REPLY_TEXT,
                                       .text = lines->str };

    return lines->len ? batch_reply_encode(exchange->out, &reply, err) : 0;
}

static bool is_strict_openpbs(const struct system *system)
{
    return system_is_openpbs(system) && !system->setup.lenient;
}

int answer_manager(struct exchange *exchange, struct error *err)
{
    static const struct {
        request_handler *manage;
        const char *kind;
        const struct attribute_def *table;
    } objects[] = {
        [BATCH_OBJECT_SERVER] = { manage_server, "Svr", server_attributes },
        [BATCH_OBJECT_QUEUE] = { manage_queue, "Que", queue_attributes },
        [BATCH_OBJECT_NODE] = { manage_node, "node", node_attributes },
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
        (is_strict_openpbs(exchange->system) &&
         openpbs_check_names(type, &request->attributes, err) < 0) ||
        privilege_to_set(exchange->system->batch, &exchange->caller, &request->attributes, err) <
            0 ||
        objects[type].manage(exchange, err) < 0)
        return -1;
    log_change(exchange, objects[type].kind);
    batch_settle(exchange->system->batch);
    if (request->command == BATCH_DELETE || request->command == BATCH_UNSET)
        return 0;
    return tell_idle(exchange, objects[type].table, objects[type].kind, err);
}
