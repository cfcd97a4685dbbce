#include "batch/rules/reservations.h"

#include "batch/jobs/reservation_status.h"
#include "batch/request/reservation_terms.h"
#include "lib/base/pbs_error.h"
#include "lib/script/job_values.h"
#include "lib/wire/reservation_request.h"

#include <inttypes.h>
#include <string.h>

/* ---- The accounting log's records ---- */

static void account(const struct batch *batch, char type, const char *id,
                    const struct attribute_list *fields)
{
    batch_notify(batch, (struct notice){ NOTICE_RESERVATION, .reservation = { type, id, fields } });
}

static void account_request(const struct batch *batch, char type, const char *id, const char *by)
{
    g_auto(attribute_list_t) fields = { 0 };

    list_add(&fields, "requestor", NULL, by);
    account(batch, type, id, &fields);
}

/* pairs has a key and an attribute's name in turn, and ends with NULL. */
static void add_fields(struct attribute_list *fields, const struct attribute_list *from,
                       const char *const *pairs)
{
    for (; *pairs; pairs += 2)
        if (attributes_find(from, pairs[1], NULL))
            list_add(fields, pairs[0], NULL, attributes_value(from, pairs[1], NULL));
}

static void account_asked(const struct batch *batch, const char *id, const struct caller *caller,
                          const struct attribute_list *given)
{
    g_auto(attribute_list_t) fields = { 0 };

    list_add(&fields, "requestor", NULL, caller->address);
    add_fields(&fields, given,
               (const char *[]){ "Interactive", RESV_WAIT, "recurrence_rrule", RESV_RULE,
                                 "timezone", RESV_ZONE, NULL });
    account(batch, 'U', id, &fields);
}

static void account_confirmed(const struct batch *batch, const struct queue *queue)
{
    g_autofree char *scheduler = g_strconcat("Scheduler@", batch->terms.name, NULL);
    g_auto(attribute_list_t) shown = { 0 };
    g_auto(attribute_list_t) fields = { 0 };

    reservation_describe(batch, queue, &shown);
    list_add(&fields, "requestor", NULL, scheduler);
    add_fields(&fields, &shown,
               (const char *[]){ "start", RESV_START, "end", RESV_END, "nodes", "resv_nodes",
                                 attributes_find(&shown, RESV_RULE, NULL) ? "count" : NULL,
                                 RESV_COUNT, NULL });
    account(batch, 'Y', reservation_id(queue), &fields);
}

static void account_begun(const struct batch *batch, const struct queue *queue)
{
    g_auto(attribute_list_t) shown = { 0 };
    g_auto(attribute_list_t) fields = { 0 };

    reservation_describe(batch, queue, &shown);
    add_fields(&fields, &shown,
               (const char *[]){ "owner", RESV_OWNER, "name", RESV_NAME, "queue", "queue", "ctime",
                                 "ctime", "start", RESV_START, "end", RESV_END, "duration",
                                 RESV_DURATION, "nodes", "resv_nodes", RESV_USERS, RESV_USERS,
                                 NULL });
    list_copy(&fields, &shown, RESOURCE_LIST, NULL);
    account(batch, 'B', reservation_id(queue), &fields);
}

/* ---- Its queue ---- */

/* As in PBS, the owner may use it whoever else may. */
static void admit_owner(struct queue *queue)
{
    const char *owner = attributes_value(&queue->reservation, RESV_OWNER, NULL);
    const char *others = attributes_value(&queue->reservation, RESV_USERS, NULL);

    if (!list_has_item(&queue->reservation, RESV_USERS, owner)) {
        g_autofree char *all = g_strjoin(",", owner, others, NULL);

        list_set(&queue->reservation, RESV_USERS, NULL, all);
    }
}

/* A group's members need not be named. */
static void take_lists(struct queue *queue, const struct attribute_list *given)
{
    static const char *const lists[][3] = {
        { RESV_USERS, "acl_users", "acl_user_enable" },
        { RESV_GROUPS, "acl_groups", "acl_group_enable" },
        { RESV_HOSTS, "acl_hosts", "acl_host_enable" },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        if (attributes_find(given, lists[i][0], NULL))
            list_set(&queue->reservation, lists[i][0], NULL,
                     attributes_value(given, lists[i][0], NULL));
    admit_owner(queue);
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        const char *entries = attributes_value(&queue->reservation, lists[i][0], NULL);

        if (!entries)
            continue;
        list_set(&queue->attributes, lists[i][1], NULL, entries);
        list_set(&queue->attributes, lists[i][2], NULL, "True");
    }
    list_set(&queue->attributes, "acl_logic_or", NULL, "True");
}

static void set_number(struct attribute_list *list, const char *name, const char *resource,
                       int64_t value)
{
    attributes_remove(list, name, resource);
    list_add_number(list, name, resource, value);
}

/* Where jobs get a default walltime, it is the whole of an occurrence. */
static void revise(struct batch *batch, struct queue *queue, const struct attribute_list *given)
{
    const char *name = attributes_value(given, RESV_NAME, NULL);
    struct reservation_status status;

    reservation_status(batch, queue, &status);

    const int64_t seconds = status.span.end / SECOND - status.span.start / SECOND;
    const struct unit_text duration = format_clock(seconds * SECOND);

    if (name)
        list_set(&queue->reservation, RESV_NAME, NULL, name);
    take_lists(queue, given);
    list_set(&queue->attributes, "resources_max", "walltime", duration.text);
    if (queue->assumes_walltime)
        list_set(&queue->attributes, "resources_default", "walltime", duration.text);
    set_number(&queue->reservation, "mtime", NULL, batch_now(batch) / SECOND);
    queue_set_mtime(queue, batch_now(batch));
    batch->reservation_due = 0;
    batch_notify(batch, (struct notice){ NOTICE_QUEUE_CHANGED, .queue = queue });
}

static void limit_to_shape(struct queue *queue, const struct shape *shape)
{
    attributes_remove(&queue->attributes, "resources_max", "ncpus");
    if (!shape->exclusive)
        list_add_number(&queue->attributes, "resources_max", "ncpus", shape_cores(shape));
    set_number(&queue->attributes, "resources_max", "ngpus", shape_use(shape, "ngpus"));
}

/* ---- Requests ---- */

static int check_room(const struct batch *batch, const char *queue, struct error *err)
{
    int32_t count = 0;

    for (guint i = 0; i < batch->config->queues->len; i++) {
        const struct queue *other = batch->config->queues->pdata[i];

        count += other->reservation.count > 0 && !other->closed;
    }
    if (count >= RESERVATIONS_MAX)
        return error_set_pbs(err, PBSE_MAXQUED, "a system has at most %d reservations",
                             RESERVATIONS_MAX);
    return config_find_queue(batch->config, queue) ? error_set_pbs(err, PBSE_QUEEXIST, "%s", queue)
                                                   : 0;
}

static int check_texts(const struct attribute_list *given, struct error *err)
{
    for (size_t i = 0; i < given->count; i++)
        for (const char *at = given->items[i].value; *at; at++)
            if (g_ascii_iscntrl(*at))
                return error_set_pbs(err, PBSE_BADATVAL, "%s", given->items[i].name);
    return 0;
}

typedef struct order {
    struct submission submission;
    span_list spans;
    struct attribute_list resources;
} order_t;

static void order_clear(struct order *order)
{
    submission_clear(&order->submission);
    attributes_clear(&order->resources);
    LIST_FREE(order->spans);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(order_t, order_clear)

static int read_size(struct batch *batch, const struct attribute_list *given, struct order *order,
                     struct error *err)
{
    const struct submission_context context = { .topology = batch_topology(batch),
                                                .grid = engine_grid(batch->engine),
                                                .now = batch_now(batch),
                                                .skip_fit_check = true,
                                                .server = &batch->config->server };

    return reservation_read_resources(given, &context, &order->submission, &order->resources, err);
}

static void open_queue(struct batch *batch, const struct caller *caller,
                       const struct reservation_spec *spec, const struct attribute_list *kept,
                       const struct attribute_list *given)
{
    struct queue *queue = config_add_queue(batch->config, spec->queue);
    struct attribute_list *list = &queue->reservation;
    const char *more = attributes_value(given, "Variable_List", NULL);
    g_autofree char *variables =
        g_strconcat("PBS_O_LOGNAME=", caller->name, ",PBS_O_HOST=", batch->terms.name,
                    more ? "," : NULL, more, NULL);

    list_copy(list, kept, NULL, NULL);
    list_add_number(list, RESV_NUMBER, NULL, spec->id);
    list_add_number(list, RESV_UID, NULL, caller->uid);
    list_add(list, RESV_NAME, NULL, "NULL");
    list_add(list, RESV_OWNER, NULL, caller->address);
    list_add_number(list, "ctime", NULL, batch_now(batch) / SECOND);
    list_add_number(list, RESV_COUNT, NULL, spec->span_count);
    list_add(list, "Variable_List", NULL, variables);
    list_copy(list, given, RESV_RULE, NULL);
    list_add(&queue->attributes, "queue_type", NULL, "Execution");
    list_add(&queue->attributes, "enabled", NULL, "True");
    list_add(&queue->attributes, "started", NULL, "True");
    queue->assumes_walltime = batch->terms.dialect == DIALECT_TORQUE;
    limit_to_shape(queue, spec->shape);
    revise(batch, queue, given);
    account_confirmed(batch, queue);
}

static int place_order(struct batch *batch, const struct caller *caller,
                       const struct attribute_list *given, struct order *order, struct job_name *id,
                       struct error *err)
{
    const int64_t number = batch_take_number(batch);
    g_autofree char *queue =
        g_strdup_printf("%c%" PRId64, attributes_find(given, RESV_RULE, NULL) ? 'S' : 'R', number);
    g_autofree char *server = g_strconcat("Server@", batch->terms.name, NULL);
    const struct reservation_spec spec = { number,
                                           queue,
                                           caller->name,
                                           caller->group,
                                           &order->submission.shape,
                                           order->spans.items,
                                           order->spans.count };

    if (check_room(batch, queue, err) < 0)
        return -1;
    g_snprintf(id->text, sizeof id->text, "%s.%s", queue, batch->terms.name);
    account_asked(batch, id->text, caller, given);
    if (!engine_reserve(batch->engine, &spec)) {
        account_request(batch, 'K', id->text, server);
        return 0;
    }
    list_add(&order->resources, RESV_ID, NULL, id->text);
    open_queue(batch, caller, &spec, &order->resources, given);
    return 1;
}

int reservation_submit(struct batch *batch, const struct caller *caller,
                       const struct attribute_list *given, struct job_name *id, struct error *err)
{
    const char *enabled = attributes_value(&batch->config->server, "resv_enable", NULL);
    g_auto(order_t) order = { 0 };

    if (enabled && !list_flag(&batch->config->server, "resv_enable"))
        return error_set_pbs(err, PBSE_PERM, "the server's resv_enable is off");
    if (check_texts(given, err) < 0 ||
        reservation_read_spans(given, batch_now(batch), &order.spans, err) < 0 ||
        read_size(batch, given, &order, err) < 0)
        return -1;
    return place_order(batch, caller, given, &order, id, err);
}

static bool is_owner(const struct caller *caller, const struct queue *queue)
{
    return list_number(&queue->reservation, RESV_UID, NONE) == caller->uid;
}

static int require_owner(const struct caller *caller, const struct queue *queue, struct error *err)
{
    return is_owner(caller, queue) ? 0 : caller_require(caller, RANK_OPERATOR, "", err);
}

/* A new select keeps the place, and a new place the select. */
static int read_new_size(struct batch *batch, const struct queue *queue,
                         const struct attribute_list *given, struct order *order, struct error *err)
{
    g_auto(attribute_list_t) asked = { 0 };
    bool sized = false;

    list_copy(&asked, given, RESOURCE_LIST, NULL);
    for (size_t i = 0; i < asked.count; i++)
        sized |= asked.items[i].resource && word_listed(SIZE_RESOURCES, asked.items[i].resource);
    if (!sized)
        list_copy(&asked, &queue->reservation, RESOURCE_LIST, "select");
    if (!sized && !attributes_find(&asked, RESOURCE_LIST, "select"))
        return error_set_pbs(err, PBSE_BADATVAL, "give the reservation's whole size");
    if (attributes_find(&asked, RESOURCE_LIST, "select") &&
        !attributes_find(&asked, RESOURCE_LIST, "place"))
        list_copy(&asked, &queue->reservation, RESOURCE_LIST, "place");
    return read_size(batch, &asked, order, err);
}

static void take_size(struct queue *queue, const struct order *order)
{
    g_auto(attribute_list_t) old = { 0 };

    list_copy(&old, &queue->reservation, RESOURCE_LIST, NULL);
    for (size_t i = 0; i < old.count; i++)
        attributes_remove(&queue->reservation, RESOURCE_LIST, old.items[i].resource);
    list_copy(&queue->reservation, &order->resources, NULL, NULL);
    limit_to_shape(queue, &order->submission.shape);
}

static bool names_size(const struct attribute_list *given)
{
    for (size_t i = 0; i < given->count; i++)
        if (strcmp(given->items[i].name, RESOURCE_LIST) == 0 &&
            g_strcmp0(given->items[i].resource, "walltime") != 0)
            return true;
    return false;
}

int reservation_alter(struct batch *batch, const struct caller *caller, struct queue *queue,
                      const struct attribute_list *given, struct error *err)
{
    const bool timed = attributes_find(given, RESV_START, NULL) ||
                       attributes_find(given, RESV_END, NULL) ||
                       attributes_find(given, RESV_DURATION, NULL) ||
                       attributes_find(given, RESOURCE_LIST, "walltime");
    const bool sized = names_size(given);
    const int64_t number = list_number(&queue->reservation, RESV_NUMBER, NONE);
    g_auto(order_t) order = { 0 };
    struct reservation_status status;

    reservation_status(batch, queue, &status);
    if (require_owner(caller, queue, err) < 0 || check_texts(given, err) < 0 ||
        (timed &&
         reservation_read_change(given, batch_now(batch), status.begun, &status.span, err) < 0) ||
        (sized && read_new_size(batch, queue, given, &order, err) < 0))
        return -1;
    if (sized ? !engine_resize_reservation(batch->engine, number, &order.submission.shape,
                                           status.span)
              : timed && !engine_move_reservation(batch->engine, number, status.span))
        return 0;
    if (sized)
        take_size(queue, &order);
    revise(batch, queue, given);
    if (timed || sized)
        account_confirmed(batch, queue);
    return 1;
}

/* ---- Its end ---- */

struct closing {
    struct batch *batch;
    const struct queue *queue;
    const char *by, *reason;
};

static gboolean delete_members(G_GNUC_UNUSED gpointer number, gpointer value, gpointer context)
{
    const struct closing *closing = context;
    const struct family *family = value;

    for (struct live_job *job = family->members; job < family->members + family->size; job++) {
        if (job->queue != closing->queue || job->state > JOB_RUNNING || job->away)
            continue;
        batch_notify(closing->batch, (struct notice){ NOTICE_DELETED, job, .by = closing->by });
        engine_delete(closing->batch->engine, live_job_id(job), NULL);
        if (job->state == JOB_DONE && !job->reason)
            job->reason = g_strdup(closing->reason);
    }
    return FALSE;
}

/* The queue lasts, unseen, for as long as its jobs are remembered. */
static void close_queue(struct batch *batch, struct queue *queue, const char *by,
                        const char *reason)
{
    if (census_unfinished(&queue->census) > 0)
        g_tree_foreach(batch->jobs->families, delete_members,
                       &(struct closing){ batch, queue, by, reason });
    config_close_queue(batch->config, queue);
    batch_notify(batch, (struct notice){ NOTICE_QUEUE_CHANGED, .queue = queue });
}

int reservation_delete(struct batch *batch, const struct caller *caller, struct queue *queue,
                       struct error *err)
{
    if (require_owner(caller, queue, err) < 0)
        return -1;
    account_request(batch, is_owner(caller, queue) ? 'k' : 'K', reservation_id(queue),
                    caller->address);
    close_queue(batch, queue, caller->address, "its reservation was deleted");
    engine_cancel_reservation(batch->engine, list_number(&queue->reservation, RESV_NUMBER, NONE));
    return 0;
}

static bool follow(struct batch *batch, struct queue *queue)
{
    struct reservation_status status;

    if (!reservation_status(batch, queue, &status)) {
        g_autofree char *server = g_strconcat("Server@", batch->terms.name, NULL);

        account(batch, 'F', reservation_id(queue), &(struct attribute_list){ 0 });
        close_queue(batch, queue, server, "its reservation ended before it could start");
        return true;
    }
    batch->reservation_due =
        MIN(batch->reservation_due, status.begun ? status.span.end : status.span.start);
    if (!status.begun || list_number(&queue->reservation, RESV_ANNOUNCED, 0) == status.left)
        return false;
    set_number(&queue->reservation, RESV_ANNOUNCED, NULL, status.left);
    batch_notify(batch, (struct notice){ NOTICE_QUEUE_CHANGED, .queue = queue });
    account_begun(batch, queue);
    return true;
}

bool reservations_follow(struct batch *batch)
{
    const GPtrArray *queues = batch->config->queues;
    bool any = false;

    if (batch->reservation_due > batch_now(batch))
        return false;
    batch->reservation_due = NEVER;
    for (guint i = 0; i < queues->len; i++) {
        struct queue *queue = queues->pdata[i];

        if (queue->reservation.count > 0 && !queue->closed)
            any |= follow(batch, queue);
    }
    return any;
}
