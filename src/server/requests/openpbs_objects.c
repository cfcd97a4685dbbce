/* openpbs_objects.c - the status of queues, the server and nodes, for a client that asks for
 * OPENPBS_VIEW. */
#include "batch/attributes/custom_resources.h"
#include "batch/jobs/reservation_status.h"
#include "lib/base/openpbs.h"
#include "lib/base/pbs_error.h"
#include "lib/script/job_values.h"
#include "server/openpbs/objects.h"
#include "server/requests/exchange.h"

#include <string.h>

struct report {
    const struct attribute_list *wanted;
    enum batch_object_type type;
    struct batch_status_writer writer;
};

static int report_start(struct report *report, const struct exchange *exchange,
                        enum batch_object_type type, struct error *err)
{
    *report = (struct report){ .wanted = &exchange->request->wanted, .type = type };
    if (report->wanted->count > WANTED_MAX)
        return error_set_pbs(err, PBSE_BADATLST, "at most %d attributes may be asked for",
                             WANTED_MAX);
    if (openpbs_check_names(type, report->wanted, err) < 0)
        return -1;
    report->writer = batch_status_begin(exchange->out, exchange->request->version);
    return 0;
}

static bool is_wanted(const struct report *report, const char *name, const char *resource)
{
    for (size_t i = 0; i < report->wanted->count; i++) {
        const struct attribute *asked = &report->wanted->items[i];

        if (g_ascii_strcasecmp(asked->name, name) == 0 &&
            (!resource || !asked->resource || strcmp(asked->resource, resource) == 0))
            return true;
    }
    return report->wanted->count == 0;
}

static void report_add(const char *name, const struct attribute_list *all, void *context)
{
    struct report *report = context;
    g_auto(GStrv) order = g_strsplit(openpbs_attribute_names(report->type), " ", -1);
    g_auto(attribute_list_t) chosen = { 0 };

    for (char **next = order; *next; next++) {
        for (size_t i = 0; i < all->count; i++) {
            const struct attribute *item = &all->items[i];

            if (strcmp(item->name, *next) == 0 && is_wanted(report, item->name, item->resource))
                list_add(&chosen, item->name, item->resource, item->value);
        }
    }
    batch_status_add(&report->writer, report->type, name, &chosen);
}

static void add_counts(const struct report *report, const struct system *system,
                       const struct queue *queue, struct attribute_list *all)
{
    if (is_wanted(report, "total_jobs", NULL) || is_wanted(report, "state_count", NULL) ||
        is_wanted(report, "resources_assigned", NULL))
        openpbs_count_jobs(system, queue, all);
}

int answer_openpbs_queue(struct exchange *exchange, struct error *err)
{
    const struct config *config = exchange->system->batch->config;
    const char *id = exchange->request->id;
    g_autofree char *name = g_strndup(id, strcspn(id, "@"));
    const struct queue *named = config_find_queue(config, name);
    struct report report;

    if (*name && !named)
        return error_set_pbs(err, PBSE_UNKQUE, "cannot locate queue %s", name);
    if (report_start(&report, exchange, BATCH_OBJECT_QUEUE, err) < 0)
        return -1;
    for (guint i = 0; i < config->queues->len; i++) {
        const struct queue *queue = config->queues->pdata[i];
        g_auto(attribute_list_t) all = { 0 };

        if (queue->closed || (named && queue != named))
            continue;
        queue_describe(exchange->system->batch, queue, &all);
        add_counts(&report, exchange->system, queue, &all);
        report_add(queue->name, &all, &report);
    }
    return batch_status_end(&report.writer, err);
}

int answer_openpbs_server(struct exchange *exchange, struct error *err)
{
    g_auto(attribute_list_t) all = { 0 };
    struct report report;

    if (report_start(&report, exchange, BATCH_OBJECT_SERVER, err) < 0)
        return -1;
    openpbs_describe_server(exchange->system, &all);
    if (strstr(exchange_openpbs_view(exchange), OPENPBS_RESOURCES)) {
        list_copy(&all, &exchange->system->batch->config->server, RESOURCE_TYPE, NULL);
        list_copy(&all, &exchange->system->batch->config->server, RESOURCE_FLAG, NULL);
    }
    add_counts(&report, exchange->system, NULL, &all);
    report_add(exchange->system->setup.name, &all, &report);
    return batch_status_end(&report.writer, err);
}

int answer_openpbs_node(struct exchange *exchange, struct error *err)
{
    g_autoptr(GArray) chosen = nodes_select(exchange->system->nodes, exchange->request->id, err);
    struct report report;

    if (!chosen || report_start(&report, exchange, BATCH_OBJECT_NODE, err) < 0)
        return -1;
    openpbs_describe_nodes(exchange->system, chosen, report_add, &report);
    return batch_status_end(&report.writer, err);
}
