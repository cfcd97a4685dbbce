#include "server/store/batch_rows.h"

#include "batch/rules/prerequisites.h"
#include "server/store/job_rows.h"
#include "server/store/route_rows.h"
#include "server/store/rows.h"

#include <string.h>

static const struct row_field counter_fields[] = {
    ROW_FIELD(batch, next_number),
    ROW_FIELD(batch, next_id),
    ROW_FIELD(batch, next_prerequisite),
    { 0 },
};

static int load_counters(const struct store_row *row, void *batch, struct error *err)
{
    return row_read_fields(row, counter_fields, batch, err);
}

/* ---- The server and its queues ---- */

/* A queue's row starts with its name, marked if it is stock, and may have the other two. */
#define QUEUE_HEAD "queue"
#define QUEUE_ASSUMES_WALLTIME "(assumes walltime)"
#define QUEUE_CLOSED "(closed)"

static void save_queue(struct store *store, const struct queue *queue)
{
    g_auto(attribute_list_t) row = { 0 };

    list_add(&row, QUEUE_HEAD, queue->stock ? "stock" : NULL, queue->name);
    list_copy(&row, &queue->attributes, NULL, NULL);
    if (queue->assumes_walltime)
        list_add(&row, QUEUE_ASSUMES_WALLTIME, NULL, "");
    if (queue->closed)
        list_add(&row, QUEUE_CLOSED, NULL, "");
    row_put_list(store, "queue", queue->key, &row);
    if (queue->reservation.count > 0)
        row_put_list(store, "reservation", queue->key, &queue->reservation);
}

static int load_reservation(const struct store_row *row, void *config, struct error *err)
{
    struct queue *queue = config_queue_by_key(config, row->key);

    return queue ? row_read_list(row, &queue->reservation, err) : row_damaged(row, err);
}

static int load_queue(const struct store_row *row, void *config, struct error *err)
{
    g_auto(attribute_list_t) list = { 0 };

    if (row_read_list(row, &list, err) < 0 || list.count == 0 ||
        strcmp(list.items[0].name, QUEUE_HEAD) != 0)
        return row_damaged(row, err);

    struct queue *queue = config_add_queue(config, list.items[0].value);
    queue->key = row->key;
    queue->stock = list.items[0].resource != NULL;
    for (size_t i = 1; i < list.count; i++) {
        const struct attribute *item = &list.items[i];

        if (strcmp(item->name, QUEUE_ASSUMES_WALLTIME) == 0)
            queue->assumes_walltime = true;
        else if (strcmp(item->name, QUEUE_CLOSED) == 0)
            config_close_queue(config, queue);
        else if (attribute_find(queue_attributes, item->name))
            list_add(&queue->attributes, item->name, item->resource, item->value);
        else
            return row_damaged(row, err);
    }
    return 0;
}

static int load_server(const struct store_row *row, void *config, struct error *err)
{
    return row_read_list(row, &((struct config *)config)->server, err);
}

/* ---- Dependencies ---- */

/* child is its family's number. */
static void archive_prerequisite(struct archive archive, struct prerequisite *item, int64_t *child)
{
    static const char *const kinds[] = { [DEPEND_STARTED] = "started",
                                         [DEPEND_OK] = "ok",
                                         [DEPEND_NOT_OK] = "not-ok",
                                         [DEPEND_ANY] = "ended",
                                         NULL };
    static const char *const verdicts[] = {
        [VERDICT_OPEN] = "open", [VERDICT_MET] = "met", [VERDICT_BROKEN] = "broken", NULL
    };
    struct dependency *dependency = &item->dependency;
    int32_t array = item->array;
    int32_t until = dependency->until;

    archive_number(archive, "child", child, NONE);
    archive_number(archive, "parent", &item->parent, NONE);
    archive_number(archive, "index", &item->index, JOB_ID_NO_INDEX);
    dependency->kind =
        (enum depend_kind)archive_word(archive, "event", (int32_t)dependency->kind, kinds);
    dependency->verdict = (enum depend_verdict)archive_word(archive, "verdict",
                                                            (int32_t)dependency->verdict, verdicts);
    archive_int32(archive, "count", &dependency->needed, 0);
    archive_int32(archive, "array", &array, 0);
    archive_int32(archive, "until", &until, 0);
    item->array = array;
    dependency->until = until;
}

static void save_prerequisite(struct store *store, struct prerequisite item)
{
    g_auto(archive_t) archive = archive_create();

    archive_prerequisite(archive, &item, &item.child->number);
    row_put(store, "prerequisite", item.key, archive);
}

static int load_prerequisite(const struct store_row *row, void *context, struct error *err)
{
    const struct jobs *jobs = context;
    g_auto(archive_t) archive = archive_parse(row->value, row->length);
    struct prerequisite item = { .key = row->key };
    int64_t child = NONE;

    archive_prerequisite(archive, &item, &child);
    item.child = g_tree_lookup(jobs->families, &child);
    if (*archive.fault || !item.child || !prerequisite_restore(jobs, &item))
        return row_damaged(row, err);
    return 0;
}

/* ---- Forgotten jobs ---- */

static void archive_history(struct archive archive, GArray *entries)
{
    const int32_t count = archive_list(archive, "jobs", (int32_t)entries->len);

    for (int32_t i = 0; i < count; i++) {
        const struct archive item = archive_item(archive, "jobs", i);

        if (archive.loading)
            g_array_append_vals(entries, &(struct history_entry){ 0 }, 1);

        struct history_entry *entry = &g_array_index(entries, struct history_entry, i);
        archive_number(item, "number", &entry->number, 0);
        archive_number(item, "index", &entry->index, JOB_ID_NO_INDEX);
        archive_number(item, "count", &entry->count, 1);
        archive_flag(item, "started", &entry->ending.started);
        archive_flag(item, "succeeded", &entry->ending.succeeded);
        archive_int32(item, "exit_status", &entry->ending.exit_status, 0);
        archive_own_text(item, "failure", (char **)&entry->ending.failure);
    }
}

static void save_history(struct store *store, struct history *history, int64_t block)
{
    g_auto(archive_t) archive = archive_create();

    archive_history(archive, history_block(history, block));
    row_put(store, "history", block, archive);
}

static int load_history(const struct store_row *row, void *history, struct error *err)
{
    g_auto(archive_t) archive = archive_parse(row->value, row->length);

    archive_history(archive, history_block(history, row->key));
    return *archive.fault ? row_damaged(row, err) : 0;
}

/* ---- All ---- */

void batch_rows_take_notice(struct store *store, struct batch *batch, const struct notice *notice)
{
    route_rows_take_notice(store, batch, notice);
    switch (notice->kind) {
    case NOTICE_NUMBER_TAKEN:
        row_put_fields(store, "counters", 0, counter_fields, batch);
        break;
    case NOTICE_SERVER_CHANGED:
        row_put_list(store, "server", 0, &batch->config->server);
        break;
    case NOTICE_QUEUE_CHANGED:
        save_queue(store, notice->queue);
        break;
    case NOTICE_QUEUE_REMOVED:
        store_delete(store, STORE_SERVER, "queue", notice->queue->key);
        store_delete(store, STORE_SERVER, "reservation", notice->queue->key);
        break;
    case NOTICE_FAMILY_ADDED:
        job_rows_add(store, notice->family, notice->script);
        break;
    case NOTICE_FAMILY_CHANGED:
        job_rows_save_family(store, notice->family);
        break;
    case NOTICE_FAMILY_FORGOTTEN:
        job_rows_save(store, batch->jobs);
        job_rows_remove(store, notice->family);
        save_history(store, batch->history, notice->family->number / HISTORY_BLOCK);
        break;
    case NOTICE_PREREQUISITE_CHANGED:
        save_prerequisite(store, *notice->prerequisite);
        break;
    case NOTICE_PREREQUISITE_DROPPED:
        store_delete(store, STORE_SERVER, "prerequisite", notice->prerequisite->key);
        break;
    default:
        break;
    }
}

void batch_rows_save(struct store *store, struct batch *batch)
{
    job_rows_save(store, batch->jobs);
    row_put_fields(store, "counters", 0, counter_fields, batch);
}

int batch_rows_load(struct store *store, struct batch *batch, const struct topology *topology,
                    struct error *err)
{
    if (store_each(store, STORE_SERVER, "counters", load_counters, batch, err) < 0 ||
        store_each(store, STORE_SERVER, "server", load_server, batch->config, err) < 0 ||
        store_each(store, STORE_SERVER, "queue", load_queue, batch->config, err) < 0 ||
        store_each(store, STORE_SERVER, "reservation", load_reservation, batch->config, err) < 0 ||
        store_each(store, STORE_SERVER, "history", load_history, batch->history, err) < 0 ||
        job_rows_load(store, batch->jobs, batch->config, topology, err) < 0 ||
        route_rows_load(store, batch, err) < 0)
        return -1;
    return store_each(store, STORE_SERVER, "prerequisite", load_prerequisite, batch->jobs, err);
}
