#include "batch/rules/administer.h"

#include "batch/attributes/custom_resources.h"
#include "batch/queues/grid_queues.h"
#include "batch/rules/admission.h"
#include "batch/rules/routing.h"
#include "lib/base/pbs_error.h"
#include "lib/script/job_values.h"

#include <inttypes.h>
#include <string.h>

#define DEFAULT_MAX_RUNNING 64
#define ALIAS_MAX 64

static void set_rules(struct batch *batch, int64_t scripts)
{
    g_autoptr(GArray) limits = config_run_limits(batch->config);
    const struct attribute_list *server = &batch->config->server;
    const bool packs = list_flag(server, "node_pack");
    const struct run_rules rules = { .limits = (const struct run_limit *)limits->data,
                                     .limit_count = (int32_t)limits->len,
                                     .scripts = scripts,
                                     .joined_nodes = engine_rules(batch->engine)->joined_nodes,
                                     .replace_queues = true,
                                     .pack_nodes = packs,
                                     .spread_nodes =
                                         !packs && attributes_find(server, "node_pack", NULL),
                                     .waits_for_nodes = batch->terms.grid_may_grow };

    engine_set_rules(batch->engine, &rules);
    routing_start_over(batch);
}

static int enforce(struct batch *batch)
{
    set_rules(batch, engine_rules(batch->engine)->scripts);
    return 0;
}

static bool sets_limited_resource(const struct attribute_list *changes)
{
    for (const struct attribute *item = changes->items; item < changes->items + changes->count;
         item++)
        if (item->resource && word_listed("max_run_res resources_available", item->name) &&
            word_listed(LIMITED_RESOURCES, item->resource))
            return true;
    return false;
}

static char *uses_of(struct batch *batch, const struct live_job *job, bool *known)
{
    g_auto(attribute_list_t) attributes = { 0 };
    struct error err;

    packed_to_list(job->attributes, &attributes);

    const struct applicant applicant = applicant_of(job, &attributes, 1);
    g_autoptr(admission_t) admission =
        admission_in_place(batch, &applicant, job->queue, false, &err);

    *known = admission != NULL;
    return admission ? g_strdup(admission->submission.shape.uses) : NULL;
}

/* The engine hears of a job's LIMITED_RESOURCES only where they are limited, so a new limit has to
 * tell it of the jobs that are there. */
static int enforce_edit(struct batch *batch, const struct attribute_edit *edit)
{
    GHashTableIter iter;
    void *value;

    if (!sets_limited_resource(edit->changes))
        return enforce(batch);
    g_hash_table_iter_init(&iter, batch->jobs->by_id);
    while (g_hash_table_iter_next(&iter, NULL, &value)) {
        const struct live_job *job = value;
        bool known = false;
        g_autofree char *uses = job->state <= JOB_RUNNING ? uses_of(batch, job, &known) : NULL;

        if (known)
            engine_set_uses(batch->engine, live_job_id(job), uses);
    }
    return enforce(batch);
}

void administer_set_max_running(struct batch *batch, int64_t scripts)
{
    set_rules(batch, scripts);
}

/* Fills an empty list with from, as the edit would leave it. server may be that list. */
static int edit_copy(struct attribute_list *list, const struct attribute_list *from,
                     const struct attribute_edit *edit, const struct attribute_list *server,
                     struct error *err)
{
    g_autoptr(GArray) limits = g_array_new(false, false, sizeof(struct run_limit));

    list_copy(list, from, NULL, NULL);
    if (attributes_edit(list, edit, err) < 0)
        return -1;
    for (const struct attribute *item = list->items; item < list->items + list->count; item++)
        if (word_listed(
                "resources_available resources_default resources_max resources_min default_chunk",
                item->name) &&
            custom_check_value(server, item->resource, item->value, err) < 0)
            return -1;
    return queue_run_limits(NULL, list, server, limits, err);
}

int administer_try_server(const struct batch *batch, const struct attribute_edit *edit,
                          struct attribute_list *result, struct error *err)
{
    return edit_copy(result, &batch->config->server, edit, result, err) < 0
               ? -1
               : custom_check_declarations(result, err);
}

int administer_edit_server(struct batch *batch, const struct attribute_edit *edit,
                           struct error *err)
{
    g_auto(attribute_list_t) list = { 0 };

    if (administer_try_server(batch, edit, &list, err) < 0)
        return -1;
    if (list_number(&list, "scheduler_port", 0) > UINT16_MAX)
        return error_set_pbs(err, PBSE_BADATVAL, "scheduler_port: a port is at most 65535");

    const char *alias = attributes_value(&list, "job_suffix_alias", NULL);
    if (alias && attributes_find(edit->changes, "job_suffix_alias", NULL) &&
        (strlen(alias) > ALIAS_MAX ||
         alias[strspn(alias, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_.")]))
        return error_set_pbs(err, PBSE_BADATVAL, "job_suffix_alias: write it as a host's name");

    const char *history = attributes_value(edit->changes, "job_history_duration", NULL);
    if (history && *history && parse_time(history, &(int64_t){ 0 }, NULL) < 0)
        return error_set_pbs(err, PBSE_BADATVAL, "job_history_duration");

    const int64_t number = list_number(&list, "next_job_number", batch->next_number);
    if (number < batch->next_number)
        return error_set_pbs(err, PBSE_BADATVAL,
                             "next_job_number: the numbers below %" PRId64 " have been used",
                             batch->next_number);
    batch->next_number = number;
    attributes_remove(&list, "next_job_number", NULL);
    list_replace(&batch->config->server, &list);
    batch_notify(batch, (struct notice){ .kind = NOTICE_SERVER_CHANGED });
    return enforce_edit(batch, edit);
}

/* ---- Queues ---- */

static int revise_queue(const struct batch *batch, struct attribute_list *list,
                        const struct queue *queue, const struct attribute_edit *edit,
                        struct error *err)
{
    const struct attribute_list none = { 0 };

    if (edit_copy(list, queue ? &queue->attributes : &none, edit, &batch->config->server, err) <
            0 ||
        queue_check_attributes(list, err) < 0)
        return -1;
    if (queue && census_unfinished(&queue->census) > 0 &&
        queue_routes(list) != queue_routes(&queue->attributes))
        return error_set_pbs(err, PBSE_QUEBUSY, "a queue with jobs keeps its type");
    return 0;
}

static void queue_changed(struct batch *batch, struct queue *queue)
{
    queue_set_mtime(queue, batch_now(batch));
    batch_notify(batch, (struct notice){ NOTICE_QUEUE_CHANGED, .queue = queue });
}

static void replace_attributes(struct batch *batch, struct queue *queue,
                               struct attribute_list *list, const struct attribute_edit *edit)
{
    list_replace(&queue->attributes, list);
    queue->stock = false;
    if (attributes_find(edit->changes, "resources_default", "walltime"))
        queue->assumes_walltime = false;
    queue_changed(batch, queue);
}

/* Most sites' scripts create a queue called batch, so one that we supply gives way. What the grid
 * says of it stays. */
int administer_create_queue(struct batch *batch, const char *name,
                            const struct attribute_edit *edit, struct error *err)
{
    struct queue *queue = config_find_queue(batch->config, name);
    g_auto(attribute_list_t) list = { 0 };

    if (queue && (!queue->stock || queue->census.total > 0))
        return error_set_pbs(err, PBSE_QUEEXIST, "%s", "");
    if (queue_check_name(name, err) < 0 || revise_queue(batch, &list, NULL, edit, err) < 0)
        return -1;
    if (queue && !queue_routes(&list))
        grid_queue_attributes(&batch_topology(batch)->rules, name, &list);
    if (!queue)
        queue = config_add_queue(batch->config, name);
    queue->assumes_walltime = false;
    replace_attributes(batch, queue, &list, edit);
    return enforce(batch);
}

int administer_edit_queues(struct batch *batch, const char *name, const struct attribute_edit *edit,
                           struct error *err)
{
    const bool all = strcspn(name, "@") == 0;
    struct queue *named = config_find_queue(batch->config, name);
    struct queue *const *queues = all ? (struct queue **)batch->config->queues->pdata : &named;
    const guint count = all ? batch->config->queues->len : 1;
    g_autoptr(GArray) lists = g_array_new(false, true, sizeof(struct attribute_list));

    if (!all && !named)
        return error_set_pbs(err, PBSE_UNKQUE, "%s", "");
    g_array_set_clear_func(lists, (GDestroyNotify)attributes_clear);
    g_array_set_size(lists, count);
    for (guint i = 0; i < count; i++)
        if (revise_queue(batch, &g_array_index(lists, struct attribute_list, i), queues[i], edit,
                         err) < 0)
            return -1;
    for (guint i = 0; i < count; i++)
        replace_attributes(batch, queues[i], &g_array_index(lists, struct attribute_list, i), edit);
    return enforce_edit(batch, edit);
}

int administer_delete_queue(struct batch *batch, const char *name, struct error *err)
{
    struct queue *queue = config_find_queue(batch->config, name);

    if (!queue)
        return error_set_pbs(err, PBSE_UNKQUE, "%s", "");
    if (queue->reservation.count > 0)
        return error_set_pbs(err, PBSE_QUEBUSY, "it is a reservation, which pbs_rdel deletes");
    if (queue->census.total > 0)
        return error_set_pbs(err, PBSE_QUEBUSY, "%s", "");
    batch_notify(batch, (struct notice){ NOTICE_QUEUE_REMOVED, .queue = queue });
    config_remove_queue(batch->config, queue);
    return enforce(batch);
}

void administer_adopt_grid(struct batch *batch)
{
    const struct site_rules *rules = &batch_topology(batch)->rules;
    g_autoptr(GPtrArray) names = grid_queue_names(rules);

    for (guint i = 0; i < names->len; i++) {
        struct queue *queue = config_find_queue(batch->config, names->pdata[i]);

        if (!queue)
            queue = config_add_stock_queue(batch->config, names->pdata[i]);
        if (!queue_routes(&queue->attributes))
            grid_queue_attributes(rules, queue->name, &queue->attributes);
        queue_changed(batch, queue);
    }
    grid_queue_attributes(rules, NULL, &batch->config->server);
    grid_declare_resources(batch_topology(batch), &batch->config->server);
    batch_notify(batch, (struct notice){ .kind = NOTICE_SERVER_CHANGED });
    set_rules(batch, batch->terms.execute ? DEFAULT_MAX_RUNNING : 0);
}
