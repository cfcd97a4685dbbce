#include "server/state/transfer_log.h"

#include "server/store/rows.h"

#include <string.h>

/* Users see these names, and the store keeps them. */
static const char *const kinds[] = {
    [TRANSFER_STAGE_IN] = "stagein",
    [TRANSFER_STAGE_OUT] = "stageout",
    [TRANSFER_REPLICA] = "replica",
    [TRANSFER_READ] = "read",
    NULL,
};

const char *transfer_kind_name(enum transfer_kind kind)
{
    return kinds[kind];
}

struct logged_transfer logged_transfer_of(const struct stretch_record *stretch, const char *job,
                                          const struct topology *topology)
{
    GStrv route = g_new0(char *, (gsize)stretch->route_length + 1);

    for (int32_t i = 0; i < stretch->route_length; i++)
        route[i] = g_strdup(topology->vertices[stretch->route[i]].name);
    return (struct logged_transfer){ .id = stretch->transfer,
                                     .kind = stretch->kind,
                                     .job = g_strdup(job),
                                     .file = g_strdup(stretch->file),
                                     .route = route,
                                     .bytes = stretch->bytes,
                                     .start = stretch->start,
                                     .end = stretch->end };
}

void logged_transfer_clear(struct logged_transfer *transfer)
{
    g_free(transfer->job);
    g_free(transfer->file);
    g_strfreev(transfer->route);
}

void transfer_log_add(struct transfer_log *log, const struct stretch_record *stretch,
                      const char *job, const struct topology *topology)
{
    if (stretch->route_length < 2)
        return;

    struct logged_transfer entry = logged_transfer_of(stretch, job, topology);
    struct logged_transfer *last = log->count ? &log->recent[log->count - 1] : NULL;

    log->unsaved = true;
    if (last && last->id == entry.id &&
        g_strv_equal((const char *const *)last->route, (const char *const *)entry.route)) {
        last->bytes += entry.bytes;
        last->end = entry.end;
        logged_transfer_clear(&entry);
        return;
    }
    if (log->count == TRANSFER_LOG_LENGTH) {
        logged_transfer_clear(log->recent);
        memmove(log->recent, log->recent + 1, (size_t)--log->count * sizeof entry);
    }
    log->recent[log->count++] = entry;
}

static void archive_route(struct archive item, GStrv *route)
{
    if (!item.loading) {
        for (char **name = *route; name && *name; name++)
            archive_own_text(archive_append(item, "route"), "name", name);
        return;
    }

    const int32_t length = archive_list(item, "route", 0);

    *route = g_new0(char *, (gsize)length + 1);
    for (int32_t i = 0; i < length && !*item.fault; i++) {
        archive_own_text(archive_item(item, "route", i), "name", &(*route)[i]);
        if (!(*route)[i])
            archive_fail(item, "route");
    }
}

static void archive_transfer(struct archive item, struct logged_transfer *transfer)
{
    archive_route(item, &transfer->route);
    archive_number(item, "id", &transfer->id, NONE);
    transfer->kind = (enum transfer_kind)archive_word(item, "kind", (int32_t)transfer->kind, kinds);
    archive_own_text(item, "job", &transfer->job);
    archive_own_text(item, "file", &transfer->file);
    archive_number(item, "bytes", &transfer->bytes, 0);
    archive_number(item, "start", &transfer->start, NEVER);
    archive_number(item, "end", &transfer->end, NEVER);
}

static void archive_log(struct archive archive, struct transfer_log *log)
{
    const int32_t count = archive_list(archive, "recent", log->count);

    if (count > TRANSFER_LOG_LENGTH)
        archive_fail(archive, "recent");
    else
        log->count = count;
    for (int32_t i = 0; i < log->count; i++)
        archive_transfer(archive_item(archive, "recent", i), &log->recent[i]);
}

void transfer_log_save(struct transfer_log *log, struct store *store)
{
    if (!log->unsaved)
        return;

    g_auto(archive_t) archive = archive_create();

    archive_log(archive, log);
    row_put(store, "transfers", 0, archive);
    log->unsaved = false;
}

static int load_row(const struct store_row *row, void *log, struct error *err)
{
    g_auto(archive_t) archive = archive_parse(row->value, row->length);

    transfer_log_clear(log);
    archive_log(archive, log);
    return *archive.fault ? row_damaged(row, err) : 0;
}

int transfer_log_load(struct transfer_log *log, struct store *store, struct error *err)
{
    return store_each(store, STORE_SERVER, "transfers", load_row, log, err);
}

void transfer_log_clear(struct transfer_log *log)
{
    for (int32_t i = 0; i < log->count; i++)
        logged_transfer_clear(&log->recent[i]);
    *log = (struct transfer_log){ 0 };
}
