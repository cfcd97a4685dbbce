/* objects.c - the status of queues, the server and nodes. */
#include "batch/jobs/reservation_status.h"
#include "engine/inquiry.h"
#include "lib/base/pbs_error.h"
#include "lib/wire/node_status.h"
#include "lib/wire/qsub_settings.h"
#include "server/requests/assigned.h"
#include "server/requests/exchange.h"

#include <inttypes.h>
#include <string.h>

struct report {
    const struct attribute_def *table;
    const struct attribute_list *wanted;
    enum batch_object_type type;
    struct batch_status_writer writer;
};

static int report_start(struct report *report, const struct exchange *exchange, struct error *err)
{
    report->wanted = &exchange->request->wanted;
    if (report->wanted->count > WANTED_MAX)
        return error_set_pbs(err, PBSE_BADATLST, "at most %d attributes may be asked for",
                             WANTED_MAX);
    for (size_t i = 0; i < report->wanted->count; i++)
        if (!attribute_find(report->table, report->wanted->items[i].name))
            return error_set_pbs(err,
                                 report->type == BATCH_OBJECT_NODE ? PBSE_UNKNODEATR : PBSE_NOATTR,
                                 "%s", report->wanted->items[i].name);
    report->writer = batch_status_begin(exchange->out, exchange->request->version);
    return 0;
}

/* Adds the attributes that are wanted, or else all in the table's order. */
static void report_add(struct report *report, const char *name, const struct attribute_list *all)
{
    g_auto(attribute_list_t) chosen = { 0 };

    for (size_t i = 0; i < report->wanted->count; i++) {
        const struct attribute *asked = &report->wanted->items[i];

        list_copy(&chosen, all, attribute_find(report->table, asked->name)->name, asked->resource);
    }
    for (const struct attribute_def *def = report->table; !report->wanted->count && def->name;
         def++)
        list_copy(&chosen, all, def->name, NULL);
    batch_status_add(&report->writer, report->type, name, &chosen);
}

static void report_queue(struct report *report, const struct batch *batch,
                         const struct queue *queue)
{
    g_auto(attribute_list_t) all = { 0 };

    if (queue->closed)
        return;
    queue_describe(batch, queue, &all);
    census_describe(&queue->census, &all);
    assigned_in_queue(batch, queue, &all);
    report_add(report, queue->name, &all);
}

int answer_status_queue(struct exchange *exchange, struct error *err)
{
    const struct config *config = exchange->system->batch->config;
    const char *id = exchange->request->id;
    g_autofree char *name = g_strndup(id, strcspn(id, "@"));
    const struct queue *named = config_find_queue(config, name);
    struct report report = { .table = queue_attributes, .type = BATCH_OBJECT_QUEUE };

    if (*name && !named)
        return error_set_pbs(err, PBSE_UNKQUE, "cannot locate queue %s", name);
    if (report_start(&report, exchange, err) < 0)
        return -1;
    if (named)
        report_queue(&report, exchange->system->batch, named);
    for (guint i = 0; !named && i < config->queues->len; i++)
        report_queue(&report, exchange->system->batch, config->queues->pdata[i]);
    return batch_status_end(&report.writer, err);
}

int answer_status_server(struct exchange *exchange, struct error *err)
{
    const struct system *system = exchange->system;
    struct report report = { .table = server_attributes, .type = BATCH_OBJECT_SERVER };
    g_auto(attribute_list_t) all = { 0 };

    if (report_start(&report, exchange, err) < 0)
        return -1;
    if (extension_value(exchange, QSUB_SETTINGS)) {
        add_qsub_settings(&all);
        batch_status_add(&report.writer, report.type, system->setup.name, &all);
        return batch_status_end(&report.writer, err);
    }
    list_copy(&all, &system->batch->config->server, NULL, NULL);
    list_add(&all, "server_state", NULL, list_flag(&all, "scheduling") ? "Active" : "Idle");
    census_describe(&system->batch->jobs->census, &all);
    assigned_in_queue(system->batch, NULL, &all);
    list_add(&all, "pbs_version", NULL, TORQUE_VERSION);
    if (system->batch->next_number > 0)
        list_add_number(&all, "next_job_number", NULL, system->batch->next_number);
    report_add(&report, system->setup.name, &all);
    return batch_status_end(&report.writer, err);
}

/* ---- Nodes ---- */

/* Maui, which a scheduler_port suggests, counts a node's slots only if each has its entry. */
static bool lists_jobs_in_ranges(const struct system *system)
{
    const struct attribute_list *server = &system->batch->config->server;

    return attributes_find(server, "node_jobs_ranges", NULL)
               ? list_flag(server, "node_jobs_ranges")
               : list_number(server, "scheduler_port", 0) == 0;
}

/* Adds "0-1,4/ID", or "0/ID,1/ID,4/ID". */
static void list_job_slots(GString *text, const struct live_job *job, const char *host,
                           const char *id, bool in_ranges)
{
    for (int32_t i = 0; i < job->slot_count; i++) {
        const struct host_slots *slots = &job->slots[i];

        if (slots->host != host)
            continue;
        for (int32_t j = 0; j < slots->count && !in_ranges; j++)
            g_string_append_printf(text, "%s%" PRId32 "/%s", text->len ? "," : "", slots->first + j,
                                   id);
        if (in_ranges)
            g_string_append_printf(text, "%s%" PRId32, text->len ? "," : "", slots->first);
        if (in_ranges && slots->count > 1)
            g_string_append_printf(text, "-%" PRId32, slots->first + slots->count - 1);
    }
    if (in_ranges)
        g_string_append_printf(text, "/%s", id);
}

static void list_jobs(const struct system *system, const struct node *node, GString *ranges,
                      GString *ids)
{
    const char *host = g_intern_string(node->name);

    for (const GList *link = jobs_on_host(system->batch->jobs, host); link; link = link->next) {
        const struct job_name name = batch_job_name(system->batch, link->data);

        list_job_slots(ranges, link->data, host, name.text, lists_jobs_in_ranges(system));
        g_string_append_printf(ids, "%s%s", ids->len ? " " : "", name.text);
    }
}

/* An outside scheduler knows only the properties that a node lists. */
static void add_site_property(struct attribute_list *list, const char *site)
{
    const char *others = attributes_value(list, "properties", NULL);
    g_autofree char *all = g_strconcat(others ? others : "", others ? "," : "", site, NULL);

    if (!list_has_item(list, "properties", site))
        list_set(list, "properties", NULL, all);
}

static void add_gpus_in_use(struct attribute_list *list, const struct system *system,
                            const struct node *node)
{
    const char *host = g_intern_string(node->name);
    int64_t gpus = 0;

    for (const GList *link = jobs_on_host(system->batch->jobs, host); link; link = link->next) {
        const struct live_job *job = link->data;

        for (int32_t i = 0; i < job->slot_count; i++)
            gpus += job->slots[i].host == host ? job->slots[i].gpus : 0;
    }
    if (gpus > 0)
        list_add_number(list, "resources_assigned", "ngpus", gpus);
}

static int64_t memory_held(const struct system *system, const struct node *node)
{
    const struct grid *grid = engine_grid(system->batch->engine);
    const int32_t index = (int32_t)(node - system->nodes->topology->nodes);
    int64_t held = 0;

    for (const GList *link = jobs_on_host(system->batch->jobs, g_intern_string(node->name));
         link && node->memory != UNLIMITED; link = link->next)
        held += grid_memory_held(grid, live_job_id(link->data), index);
    return held;
}

/* What a mom would report, if each job kept its cores busy and used the memory that it asked for.
 */
static void add_status(struct attribute_list *list, const struct system *system,
                       const struct node *node, int64_t taken, const char *ids)
{
    const int64_t kb = (node->memory == UNLIMITED ? STATUS_UNLIMITED_MEMORY : node->memory) >> 10;
    const char *real = g_hash_table_lookup(system->loads, g_intern_string(node->name));
    g_autoptr(GString) text = g_string_new(NULL);

    g_string_printf(text, "opsys=%s", node->os ? node->os : "linux");
    if (node->arch)
        g_string_append_printf(text, ",arch=%s", node->arch);
    if (real)
        g_string_append_printf(text, ",%s", real);
    else
        g_string_append_printf(text,
                               ",totmem=%" PRId64 "kb,availmem=%" PRId64 "kb,physmem=%" PRId64
                               "kb,ncpus=%" PRId32 ",loadave=%" PRId64 ".00",
                               kb, MAX(kb - (memory_held(system, node) >> 10), 0), kb, node->cores,
                               taken);
    g_string_append_printf(text, ",state=free,rectime=%" PRId64 ",jobs=%s",
                           engine_now(system->batch->engine) / SECOND, ids);
    list_add(list, "status", NULL, text->str);
}

/* It comes on top of the state that a manager has set, which it must not replace. */
static void add_reach(struct attribute_list *list, enum reach reach)
{
    const char *set = attributes_value(list, "state", NULL);
    const char *word = reach == REACH_LOST ? "down" : "state-unknown";
    g_autofree char *state = g_strconcat(word, set ? "," : NULL, set, NULL);

    if (!list_has_item(list, "state", "down"))
        list_set(list, "state", NULL, state);
}

static void report_node(struct report *report, const struct system *system, int32_t index)
{
    static const char *const defaults[][2] = {
        { "power_state", "Running" },
        { "ntype", "cluster" },
        { "mom_service_port", "15002" },
        { "mom_manager_port", "15003" },
    };
    const struct node *node = &system->nodes->topology->nodes[index];
    g_autoptr(GString) ranges = g_string_new(NULL);
    g_autoptr(GString) ids = g_string_new(NULL);
    const int64_t taken = assigned_slots(system->batch, node);
    const enum reach reach = nodes_reach(system->nodes, node->name);
    g_auto(attribute_list_t) all = { 0 };

    list_jobs(system, node, ranges, ids);
    nodes_describe(system->nodes, system->batch->engine, index, &all);
    if (system->nodes->topology->site_count > 1)
        add_site_property(&all, system->nodes->topology->sites[node->site].name);
    if (reach == REACH_SILENT || reach == REACH_LOST)
        add_reach(&all, reach);
    else if (!list_has_item(&all, "state", "down"))
        add_status(&all, system, node, taken, ids->str);

    const char *set = attributes_value(&all, "state", NULL);
    g_autofree char *state =
        taken < node->cores ? g_strdup(set ? set : "free")
                            : g_strconcat(set ? set : "", set ? "," : "", "job-exclusive", NULL);
    list_set(&all, "state", NULL, state);
    if (ranges->len > 0)
        list_add(&all, "jobs", NULL, ranges->str);
    reservations_of_node(system->batch, index, &all);
    if (node->gpus > 0)
        add_gpus_in_use(&all, system, node);
    assigned_on_node(system->batch, index, &all);
    for (size_t i = 0; i < G_N_ELEMENTS(defaults); i++)
        if (!attributes_find(&all, defaults[i][0], NULL))
            list_add(&all, defaults[i][0], NULL, defaults[i][1]);
    report_add(report, node->name, &all);
}

int answer_status_node(struct exchange *exchange, struct error *err)
{
    g_autoptr(GArray) chosen = nodes_select(exchange->system->nodes, exchange->request->id, err);
    struct report report = { .table = node_attributes, .type = BATCH_OBJECT_NODE };

    if (!chosen || report_start(&report, exchange, err) < 0)
        return -1;
    for (guint i = 0; i < chosen->len; i++)
        report_node(&report, exchange->system, g_array_index(chosen, int32_t, i));
    return batch_status_end(&report.writer, err);
}
