#include "batch/queues/config.h"

#include "batch/request/submission.h"
#include "engine/run_rules.h"

#define KEEP_COMPLETED 300

static void destroy_queue(void *data)
{
    struct queue *queue = data;

    attributes_clear(&queue->attributes);
    attributes_clear(&queue->reservation);
    census_clear(&queue->census);
    g_free(queue->name);
    g_free(queue);
}

struct config *config_create(void)
{
    struct config *config = g_new0(struct config, 1);

    config->queues = g_ptr_array_new_with_free_func(destroy_queue);
    config->by_name = g_hash_table_new(g_str_hash, g_str_equal);
    config->partners = g_ptr_array_new_with_free_func(partner_destroy);
    return config;
}

void config_destroy(struct config *config)
{
    if (!config)
        return;
    attributes_clear(&config->server);
    g_hash_table_destroy(config->by_name);
    g_ptr_array_unref(config->queues);
    g_ptr_array_unref(config->partners);
    g_free(config);
}

struct queue *config_find_queue(const struct config *config, const char *name)
{
    return g_hash_table_lookup(config->by_name, name);
}

struct queue *config_queue_by_key(const struct config *config, int64_t key)
{
    for (guint i = 0; i < config->queues->len; i++)
        if (((struct queue *)config->queues->pdata[i])->key == key)
            return config->queues->pdata[i];
    return NULL;
}

struct queue *config_add_queue(struct config *config, const char *name)
{
    const guint count = config->queues->len;
    struct queue *queue = g_new0(struct queue, 1);

    queue->key = count ? ((struct queue *)config->queues->pdata[count - 1])->key + 1 : 0;
    queue->name = g_strdup(name);
    g_ptr_array_add(config->queues, queue);
    g_hash_table_insert(config->by_name, queue->name, queue);
    return queue;
}

void config_close_queue(struct config *config, struct queue *queue)
{
    if (config_find_queue(config, queue->name) == queue)
        g_hash_table_remove(config->by_name, queue->name);
    queue->closed = true;
}

void config_remove_queue(struct config *config, struct queue *queue)
{
    config_close_queue(config, queue);
    g_ptr_array_remove(config->queues, queue);
}

void queue_set_mtime(struct queue *queue, int64_t now)
{
    attributes_remove(&queue->attributes, "mtime", NULL);
    list_add_number(&queue->attributes, "mtime", NULL, now / SECOND);
}

const char *queue_property(const struct queue *queue)
{
    return attributes_value(&queue->attributes, "resources_default", "neednodes");
}

struct queue *config_add_stock_queue(struct config *config, const char *name)
{
    struct queue *queue = config_add_queue(config, name);

    list_add(&queue->attributes, "queue_type", NULL, "Execution");
    list_add(&queue->attributes, "resources_default", "walltime",
             format_clock(DEFAULT_WALLTIME).text);
    list_add(&queue->attributes, "enabled", NULL, "True");
    list_add(&queue->attributes, "started", NULL, "True");
    queue->stock = queue->assumes_walltime = true;
    return queue;
}

static void add_first_queue(struct config *config, int64_t now)
{
    queue_set_mtime(config_add_stock_queue(config, FIRST_QUEUE), now);
    list_add(&config->server, "scheduling", NULL, "True");
    list_add(&config->server, "default_queue", NULL, FIRST_QUEUE);
    list_add(&config->server, "query_other_jobs", NULL, "True");
}

void config_fill(struct config *config, const char *server, bool empty, int64_t now)
{
    static const char *const defaults[][2] = {
        { "log_events", "2047" },
        { "mail_from", "adm" },
        { "node_check_rate", "150" },
        { "tcp_timeout", "300" },
        { "job_stat_rate", "300" },
        { "poll_jobs", "True" },
        { "down_on_error", "True" },
        { "mom_job_sync", "True" },
        { "keep_completed", G_STRINGIFY(KEEP_COMPLETED) },
        { "moab_array_compatible", "True" },
        { "nppcu", "1" },
        { "timeout_for_job_delete", "120" },
        { "timeout_for_job_requeue", "120" },
        { "note_append_on_error", "True" },
    };

    list_add(&config->server, "acl_hosts", NULL, server);
    for (size_t i = 0; i < G_N_ELEMENTS(defaults); i++)
        list_add(&config->server, defaults[i][0], NULL, defaults[i][1]);
    if (!empty)
        add_first_queue(config, now);
}

struct queue_view config_view(const struct config *config, const struct queue *queue, int64_t uid)
{
    return (struct queue_view){ .name = queue->name,
                                .attributes = &queue->attributes,
                                .server = &config->server,
                                .jobs = census_unfinished(&queue->census) -
                                        census_in_state(&queue->census, 'T'),
                                .own_jobs = census_unfinished_of(&queue->census, uid) };
}

int64_t config_keep_completed(const struct config *config, const struct queue *queue)
{
    /* As in Torque, a job that ends in a routing queue is gone at once. But one that has left
     * for another server ends there too, and that server's refusal comes after qsub has gone. */
    const int64_t servers = queue_routes(&queue->attributes) && config->partners->len == 0
                                ? 0
                                : list_number(&config->server, "keep_completed", KEEP_COMPLETED);

    return list_number(&queue->attributes, "keep_completed", servers) * SECOND;
}

/* The attributes were checked when they were set. */
GArray *config_run_limits(const struct config *config)
{
    GArray *limits = g_array_new(false, false, sizeof(struct run_limit));

    queue_run_limits(NULL, &config->server, &config->server, limits, NULL);
    for (guint i = 0; i < config->queues->len; i++) {
        const struct queue *queue = config->queues->pdata[i];

        if (!queue_routes(&queue->attributes))
            queue_run_limits(queue->name, &queue->attributes, &config->server, limits, NULL);
    }
    return limits;
}
