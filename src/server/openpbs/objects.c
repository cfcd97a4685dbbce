#include "server/openpbs/objects.h"

#include "batch/attributes/custom_resources.h"
#include "batch/attributes/select_text.h"
#include "batch/jobs/reservation_status.h"
#include "lib/base/pbs_error.h"
#include "lib/script/job_values.h"
#include "lib/wire/node_status.h"
#include "server/openpbs/jobs.h"
#include "server/openpbs/node_use.h"

#include <inttypes.h>
#include <string.h>

#define ASSIGNED "resources_assigned"
#define AVAILABLE "resources_available"

/* Each ends with those of ours that have a meaning in this dialect too. */
static const char *const names[] = {
    [BATCH_OBJECT_SERVER] =
        "server_state server_host scheduling max_running max_queued max_queued_res max_run "
        "max_run_res max_run_soft max_run_res_soft max_user_run max_group_run total_jobs "
        "state_count acl_host_enable acl_hosts acl_host_moms_enable acl_resv_host_enable "
        "acl_resv_hosts acl_resv_group_enable acl_resv_groups acl_user_enable acl_users "
        "acl_resv_user_enable acl_resv_users acl_roots managers operators default_queue log_events "
        "mailer mail_from query_other_jobs resources_available resources_default default_chunk "
        "resources_max resources_assigned scheduler_iteration comment node_pack flatuid "
        "resv_enable "
        "node_fail_requeue max_array_size resend_term_delay node_group_enable node_group_key "
        "default_qdel_arguments default_qsub_arguments rpp_retry rpp_highwater pbs_license_info "
        "pbs_license_min pbs_license_max pbs_license_linger_time license_count pbs_version "
        "job_sort_formula eligible_time_enable reserve_retry_time job_history_enable "
        "job_history_duration max_concurrent_provision backfill_depth "
        "clear_topjob_estimates_enable "
        "job_requeue_timeout python_restart_max_hooks python_restart_max_objects "
        "python_restart_min_interval queued_jobs_threshold power_provisioning rpp_max_pkt_check "
        "max_job_sequence_id next_job_number scheduler_port sendmail_path " RESOURCE_TYPE
        " " RESOURCE_FLAG,
    [BATCH_OBJECT_QUEUE] =
        "queue_type Priority max_queuable total_jobs state_count max_running max_queued "
        "max_queued_res acl_host_enable acl_hosts acl_user_enable acl_users from_route_only "
        "resources_max resources_min resources_default max_array_size comment acl_group_enable "
        "acl_groups checkpoint_min default_chunk resources_available resources_assigned kill_delay "
        "max_user_run max_group_run max_run max_run_res max_run_soft max_run_res_soft hasnodes "
        "max_user_res max_group_res max_user_run_soft max_group_run_soft max_user_res_soft "
        "max_group_res_soft node_group_key backfill_depth route_destinations alt_router "
        "route_held_jobs route_waiting_jobs route_retry_time route_lifetime enabled started "
        "queued_jobs_threshold queued_jobs_threshold_res partition reservation",
    [BATCH_OBJECT_NODE] =
        "Mom Port ntype state pcpus Priority jobs resv resources_available resources_assigned "
        "queue "
        "comment resv_enable sharing license last_state_change_time last_used_time joined site",
};

const char *openpbs_attribute_names(enum batch_object_type type)
{
    return names[type];
}

int openpbs_check_names(enum batch_object_type type, const struct attribute_list *changes,
                        struct error *err)
{
    g_autofree char *known = g_ascii_strdown(names[type], -1);

    for (size_t i = 0; i < changes->count; i++) {
        g_autofree char *name = g_ascii_strdown(changes->items[i].name, -1);

        if (!word_listed(known, name))
            return error_set_pbs(err, type == BATCH_OBJECT_NODE ? PBSE_UNKNODEATR : PBSE_NOATTR,
                                 "%s", changes->items[i].name);
    }
    return 0;
}

/* ---- Queues and the server ---- */

#define STATES "TQHWREBF"

struct tally {
    const struct batch *batch;
    int64_t states[sizeof STATES - 1];
    struct attribute_list assigned;
};

static void count_state(struct tally *tally, char state)
{
    tally->states[strcspn(STATES, state == 'S'   ? "R"
                                  : state == 'X' ? "F"
                                                 : (char[]){ state, 0 })]++;
}

/* What any job has had stays in the list, as nothing. */
static void count_resources(struct tally *tally, const struct live_job *job)
{
    static const char *const usual[][3] = { { "ncpus", "", "0" },
                                            { "nodect", "", "0" },
                                            { "mem", ":mem=", "0kb" },
                                            { "mpiprocs", "mpiprocs=", "0" } };
    const char *select = select_of(job->attributes);
    g_auto(attribute_list_t) resources = { 0 };

    for (size_t i = 0; select && i < G_N_ELEMENTS(usual); i++)
        if (strstr(select, usual[i][1]) &&
            !attributes_find(&tally->assigned, ASSIGNED, usual[i][0]))
            list_add(&tally->assigned, ASSIGNED, usual[i][0], usual[i][2]);
    if (job->state != JOB_RUNNING)
        return;
    openpbs_list_resources(tally->batch, job->attributes, &resources);
    for (size_t i = 0; i < resources.count; i++) {
        const struct attribute *item = &resources.items[i];

        if (word_listed("ncpus ngpus nodect mem vmem mpiprocs", item->resource) ||
            custom_resource_find(&tally->batch->config->server, item->resource).server_counted)
            list_add_amount(&tally->assigned, ASSIGNED, item->resource, item->value, 1);
    }
}

/* An array counts as one job, and each member as one more once it has started. */
static void count_family(struct tally *tally, const struct family *family,
                         const struct queue *queue)
{
    if (family_is_array(family) && (!queue || family_queue(family) == queue)) {
        const struct array_summary array = array_summarise(family);

        count_state(tally, openpbs_array_state(&array));
    }
    for (const struct live_job *job = family->members; job < family->members + family->size;
         job++) {
        if (queue && job->queue != queue)
            continue;
        if (job->index < 0 || live_job_has_run(job))
            count_state(tally, openpbs_state(job));
        if (live_job_has_run(job))
            count_resources(tally, job);
    }
}

void openpbs_count_jobs(const struct system *system, const struct queue *queue,
                        struct attribute_list *out)
{
    static const char *const words[] = { "Transit", "Queued",  "Held", "Waiting",
                                         "Running", "Exiting", "Begun" };
    struct tally tally = { .batch = system->batch };
    g_autoptr(GString) text = g_string_new(NULL);

    for (GTreeNode *node = g_tree_node_first(system->batch->jobs->families); node;
         node = g_tree_node_next(node))
        count_family(&tally, g_tree_node_value(node), queue);

    /* Only the server's total has the finished jobs. */
    int64_t total = queue ? 0 : tally.states[G_N_ELEMENTS(words)];

    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        g_string_append_printf(text, "%s:%" PRId64 " ", words[i], tally.states[i]);
        total += tally.states[i];
    }
    list_add_number(out, "total_jobs", NULL, total);
    list_add(out, "state_count", NULL, text->str);
    openpbs_sort_resources(&tally.assigned);
    for (size_t i = 0; i < tally.assigned.count; i++) {
        const struct attribute *item = &tally.assigned.items[i];
        const int64_t amount = list_amount(&tally.assigned, ASSIGNED, item->resource);

        list_add(out, ASSIGNED, item->resource,
                 amount > 0 && g_str_has_suffix(item->value, "kb") ? format_size(amount).text
                                                                   : item->value);
    }
    attributes_clear(&tally.assigned);
}

void openpbs_describe_server(const struct system *system, struct attribute_list *out)
{
    const struct attribute_list *own = &system->batch->config->server;

    for (const struct attribute *item = own->items; item < own->items + own->count; item++)
        if (!word_listed(RESOURCE_TYPE " " RESOURCE_FLAG, item->name))
            list_add(out, item->name, item->resource, item->value);
    list_add(out, "server_state", NULL, list_flag(out, "scheduling") ? "Active" : "Idle");
    list_add(out, "server_host", NULL, system->setup.name);
    list_set(out, "license_count", NULL,
             "Avail_Global:1000000 Avail_Local:1000000 Used:0 High_Use:0");
    list_add(out, "pbs_version", NULL, OPENPBS_VERSION);
}

/* ---- Nodes ---- */

/* By a host's interned name, the job that came to it or left it last, and the one that left last.
 */
struct latest {
    GHashTable *changed, *left;
};

static int64_t time_of_change(const struct live_job *job)
{
    return job->state == JOB_RUNNING ? job->start : job->end;
}

static void keep_later(GHashTable *table, const char *host, const struct live_job *job)
{
    const struct live_job *known = g_hash_table_lookup(table, host);

    if (!known || time_of_change(known) < time_of_change(job))
        g_hash_table_insert(table, (void *)host, (void *)job);
}

static gboolean find_latest(G_GNUC_UNUSED gpointer number, gpointer value, gpointer context)
{
    const struct family *family = value;
    const struct latest *latest = context;

    for (const struct live_job *job = family->members; job < family->members + family->size;
         job++) {
        for (int32_t i = 0; live_job_has_run(job) && i < job->slot_count; i++) {
            keep_later(latest->changed, job->slots[i].host, job);
            if (job->state != JOB_RUNNING)
                keep_later(latest->left, job->slots[i].host, job);
        }
    }
    return FALSE;
}

static void set_default(struct attribute_list *list, const char *name, const char *resource,
                        const char *value)
{
    if (!attributes_find(list, name, resource))
        list_add(list, name, resource, value);
}

/* A property NAME=VALUE is a resource, and so is a bare one, which is true. */
static void add_available(struct attribute_list *out, const struct attribute_list *own,
                          const struct node *node)
{
    g_auto(GStrv) properties = list_items(own, "properties");
    g_auto(attribute_list_t) list = { 0 };

    list_copy(&list, own, AVAILABLE, NULL);
    set_default(&list, AVAILABLE, "arch", node->arch ? node->arch : "linux");
    set_default(&list, AVAILABLE, "host", node->name);
    set_default(&list, AVAILABLE, "vnode", node->name);
    set_default(
        &list, AVAILABLE, "mem",
        format_size(node->memory == UNLIMITED ? STATUS_UNLIMITED_MEMORY : node->memory).text);
    list_add_number(&list, AVAILABLE, "ncpus", node->cores);
    if (node->gpus > 0)
        list_add_number(&list, AVAILABLE, "ngpus", node->gpus);
    for (char **property = properties; *property; property++) {
        char *value = *property;
        const char *name = strsep(&value, "=");

        set_default(&list, AVAILABLE, name, value ? value : "True");
    }
    openpbs_sort_resources(&list);
    list_copy(out, &list, NULL, NULL);
}

/* After what is available. */
static void add_assigned(struct attribute_list *out, const struct node_use *use,
                         const struct attribute_list *server)
{
    static const char *const always[][2] = {
        { "accelerator_memory", "0kb" }, { "hbmem", "0kb" }, { "mem", "0kb" },
        { "naccelerators", "0" },        { "ncpus", "0" },   { "vmem", "0kb" },
    };
    g_auto(attribute_list_t) list = { 0 };

    list_copy(&list, &use->assigned, NULL, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(always); i++)
        set_default(&list, ASSIGNED, always[i][0], always[i][1]);
    for (const struct attribute *item = out->items; item < out->items + out->count; item++) {
        if (strcmp(item->name, AVAILABLE) != 0)
            continue;

        const struct custom_resource custom = custom_resource_find(server, item->resource);
        if (custom.node_counted || strcmp(item->resource, "ngpus") == 0)
            set_default(&list, ASSIGNED, item->resource, custom.type == CUSTOM_SIZE ? "0kb" : "0");
    }
    openpbs_sort_resources(&list);
    list_copy(out, &list, NULL, NULL);
}

/* An entry for each core. */
static void add_jobs(struct attribute_list *out, const struct batch *batch, const char *host)
{
    g_autoptr(GString) text = g_string_new(NULL);

    for (const GList *link = jobs_on_host(batch->jobs, host); link; link = link->next) {
        const struct live_job *job = link->data;
        const struct job_name id = batch_job_name(batch, job);

        for (int32_t i = 0; i < job->slot_count; i++)
            for (int32_t j = 0; job->slots[i].host == host && j < job->slots[i].count; j++)
                g_string_append_printf(text, "%s%s/%" PRId32, text->len ? ", " : "", id.text,
                                       job->slots[i].first + j);
    }
    if (text->len > 0)
        list_add(out, "jobs", NULL, text->str);
}

static void add_state(struct attribute_list *out, const struct node_use *use,
                      const struct node *node)
{
    const char *marked = attributes_value(out, "state", NULL);
    const bool full = list_amount(&use->assigned, ASSIGNED, "ncpus") >= node->cores;
    const char *busy = use->exclusive ? "job-exclusive" : full ? "job-busy" : NULL;
    g_autofree char *state = marked ? g_strjoin(",", marked, busy, NULL) : g_strdup(busy);

    list_set(out, "state", NULL, state ? state : "free");
}

static void describe_node(const struct system *system, int32_t index, const struct node_use *use,
                          const struct latest *latest, struct attribute_list *out)
{
    const struct node *node = &system->nodes->topology->nodes[index];
    const char *host = g_intern_string(node->name);
    const struct live_job *changed = g_hash_table_lookup(latest->changed, host);
    const struct live_job *left = g_hash_table_lookup(latest->left, host);
    g_auto(attribute_list_t) own = { 0 };

    nodes_describe(system->nodes, system->batch->engine, index, &own);
    for (size_t i = 0; i < own.count; i++)
        if (!own.items[i].resource)
            list_add(out, own.items[i].name, NULL, own.items[i].value);
    set_default(out, "Mom", NULL, host);
    reservations_of_node(system->batch, index, out);
    set_default(out, "resv_enable", NULL, "True");
    set_default(out, "sharing", NULL, "default_shared");
    list_set(out, "ntype", NULL, "PBS");
    list_add(out, "license", NULL, "l");
    list_add_number(out, "pcpus", NULL, node->cores);
    add_state(out, use, node);
    add_jobs(out, system->batch, host);
    add_available(out, &own, node);
    add_assigned(out, use, &system->batch->config->server);
    list_add_number(out, "last_state_change_time", NULL,
                    (changed ? time_of_change(changed) : system->opened) / SECOND);
    if (left)
        list_add_number(out, "last_used_time", NULL, left->end / SECOND);
}

void openpbs_describe_nodes(const struct system *system, const GArray *chosen, node_visitor *visit,
                            void *context)
{
    g_autoptr(GArray) uses = node_use_survey(system);
    g_autoptr(GHashTable) changed = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) left = g_hash_table_new(NULL, NULL);
    struct latest latest = { changed, left };

    g_tree_foreach(system->batch->jobs->families, find_latest, &latest);
    for (guint i = 0; i < chosen->len; i++) {
        const int32_t index = g_array_index(chosen, int32_t, i);
        g_auto(attribute_list_t) attributes = { 0 };

        describe_node(system, index, &g_array_index(uses, struct node_use, index), &latest,
                      &attributes);
        visit(system->nodes->topology->nodes[index].name, &attributes, context);
    }
}
