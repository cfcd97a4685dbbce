#include "server/store/job_rows.h"

#include "batch/attributes/packed.h"
#include "lib/script/array_range.h"
#include "server/store/route_rows.h"
#include "server/store/rows.h"

static const char *const states[] = {
    [JOB_HELD] = "held",       [JOB_STAGING_IN] = "staging-in",
    [JOB_QUEUED] = "queued",   [JOB_BOOKED] = "booked",
    [JOB_RUNNING] = "running", [JOB_STAGING_OUT] = "staging-out",
    [JOB_DONE] = "done",       NULL,
};

static const char *const outcomes[] = {
    [OUTCOME_NONE] = "none",       [OUTCOME_SUCCEEDED] = "succeeded",
    [OUTCOME_FAILED] = "failed",   [OUTCOME_KILLED] = "killed",
    [OUTCOME_DELETED] = "deleted", [OUTCOME_REJECTED] = "rejected",
    [OUTCOME_ABORTED] = "aborted", NULL,
};

static const struct row_field family_fields[] = {
    ROW_FIELD(family, uid),
    ROW_FIELD(family, submit),
    ROW_FIELD(family, first_id),
    ROW_FIELD(family, size),
    ROW_FIELD(family, slot_limit),
    ROW_FIELD(family, awaited),
    { 0 },
};

static const struct row_field job_fields[] = {
    ROW_FIELD(live_job, index),        ROW_FIELD(live_job, holds),
    ROW_WORD(live_job, state, states), ROW_WORD(live_job, outcome, outcomes),
    ROW_FIELD(live_job, site),         ROW_FIELD(live_job, exit_status),
    ROW_FIELD(live_job, run_count),    ROW_FIELD(live_job, rank),
    ROW_FIELD(live_job, not_before),   ROW_FIELD(live_job, queued),
    ROW_FIELD(live_job, eligible),     ROW_FIELD(live_job, paused),
    ROW_FIELD(live_job, paused_since), ROW_FIELD(live_job, stopped),
    ROW_FIELD(live_job, exclusive),    ROW_FIELD(live_job, stage_in_start),
    ROW_FIELD(live_job, stage_in_end), ROW_FIELD(live_job, start),
    ROW_FIELD(live_job, limit),        ROW_FIELD(live_job, end),
    ROW_FIELD(live_job, done),         ROW_FIELD(live_job, modified),
    ROW_FIELD(live_job, really_done),  { 0 },
};

static void archive_family(struct archive archive, struct family *family)
{
    row_archive_fields(archive, family_fields, family);
    archive_departure(archive, family);
}

void job_rows_save_family(struct store *store, const struct family *family)
{
    g_auto(archive_t) archive = archive_create();

    archive_family(archive, (struct family *)family);
    row_put(store, "family", family->number, archive);
    row_put_bytes(store, "attributes", family->number, family->attributes);
}

void job_rows_add(struct store *store, const struct family *family, const GString *script)
{
    job_rows_save_family(store, family);
    store_put(store, STORE_SERVER,
              &(struct store_row){ "script", family->number, script->str, script->len });
}

void job_rows_remove(struct store *store, const struct family *family)
{
    store_delete(store, STORE_SERVER, "family", family->number);
    store_delete(store, STORE_SERVER, "attributes", family->number);
    store_delete(store, STORE_SERVER, "script", family->number);
    for (int64_t i = 0; i < family->size; i++) {
        store_delete(store, STORE_SERVER, "job", family->first_id + i);
        if (family->members[i].attributes != family->attributes)
            store_delete(store, STORE_SERVER, "own attributes", family->first_id + i);
    }
}

static void archive_real_run(struct archive archive, struct real_run *run)
{
    archive_number(archive, "session", &run->use.session, 0);
    archive_number(archive, "walltime", &run->use.walltime, 0);
    archive_number(archive, "cput", &run->use.cput, 0);
    archive_number(archive, "mem", &run->use.mem, 0);
    archive_number(archive, "vmem", &run->use.vmem, 0);
    archive_flag(archive, "lacked_input", &run->lacked_input);
    archive_flag(archive, "lost_output", &run->lost_output);
    archive_flag(archive, "has_output", &run->has_output);
    archive_own_text(archive, "trouble", &run->trouble);
    archive_own_text(archive, "undelivered", &run->undelivered);
}

static void archive_slots(struct archive archive, struct host_slots *range, GStringChunk *strings)
{
    archive_text(archive, "host", &range->host, strings);
    archive_int32(archive, "first", &range->first, 0);
    archive_int32(archive, "count", &range->count, 1);
    archive_int32(archive, "gpus", &range->gpus, 0);
    if (!range->host)
        archive_fail(archive, "host");
    else if (archive.loading)
        range->host = g_intern_string(range->host);
}

static void archive_ranges(struct archive archive, const char *name, struct host_slots **ranges,
                           int32_t *count, GStringChunk *strings)
{
    *count = archive_list(archive, name, *count);
    if (archive.loading)
        *ranges = g_new(struct host_slots, (gsize)*count);
    for (int32_t i = 0; i < *count; i++)
        archive_slots(archive_item(archive, name, i), &(*ranges)[i], strings);
}

/* queue is its key, and strings is for loading. */
static void archive_job(struct archive archive, struct live_job *job, int64_t *queue,
                        GStringChunk *strings)
{
    row_archive_fields(archive, job_fields, job);
    archive_number(archive, "queue", queue, NONE);
    archive_own_text(archive, "reason", &job->reason);
    archive_away(archive, job);
    archive_own_text(archive, "exec_host", &job->remarks.exec_host);
    archive_own_text(archive, "comment", &job->remarks.comment);
    archive_own_text(archive, "deleted_by", &job->remarks.deleted_by);
    archive_ranges(archive, "slots", &job->slots, &job->slot_count, strings);
    archive_ranges(archive, "gpus", &job->gpus, &job->gpu_range_count, strings);
    archive_ranges(archive, "pieces", &job->pieces, &job->piece_count, strings);
    if (archive_list(archive, "real", job->real != NULL) == 0)
        return;
    if (archive.loading)
        job->real = g_new0(struct real_run, 1);
    archive_real_run(archive_item(archive, "real", 0), job->real);
}

static void save_job(struct store *store, struct live_job *job)
{
    int64_t queue = job->queue->key;
    g_auto(archive_t) archive = archive_create();

    archive_job(archive, job, &queue, NULL);
    row_put(store, "job", live_job_id(job), archive);
}

void job_rows_save(struct store *store, struct jobs *jobs)
{
    for (guint i = 0; i < jobs->unsaved->len; i++) {
        struct live_job *job = jobs->unsaved->pdata[i];

        save_job(store, job);
        if (job->attributes_unsaved && job->attributes != job->family->attributes)
            row_put_bytes(store, "own attributes", live_job_id(job), job->attributes);
        else if (job->attributes_unsaved)
            store_delete(store, STORE_SERVER, "own attributes", live_job_id(job));
        job->unsaved = job->attributes_unsaved = false;
    }
    g_ptr_array_set_size(jobs->unsaved, 0);
}

struct loader {
    struct jobs *jobs;
    const struct config *config;
    const struct topology *topology;
    GStringChunk *strings;
    int families_described;
};

static int load_family(const struct store_row *row, void *context, struct error *err)
{
    const struct loader *loader = context;
    struct family head = { .number = row->key };
    g_auto(archive_t) archive = archive_parse(row->value, row->length);

    archive_family(archive, &head);
    if (!*archive.fault && head.size >= 1 && head.size <= ARRAY_MAX_MEMBERS) {
        jobs_add(loader->jobs, &head);
        return 0;
    }
    g_free(head.partner);
    g_free(head.token);
    return row_damaged(row, err);
}

static int load_attributes(const struct store_row *row, void *context, struct error *err)
{
    struct loader *loader = context;
    struct family *family = g_tree_lookup(loader->jobs->families, &row->key);

    if (family)
        family->attributes = packed_from_bytes(row->value, row->length);
    loader->families_described++;
    return family && family->attributes ? 0 : row_damaged(row, err);
}

static int load_own_attributes(const struct store_row *row, void *context, struct error *err)
{
    struct live_job *job = jobs_by_id(((const struct loader *)context)->jobs, row->key);

    if (job)
        job->attributes = packed_from_bytes(row->value, row->length);
    return job && job->attributes ? 0 : row_damaged(row, err);
}

static int load_job(const struct store_row *row, void *context, struct error *err)
{
    const struct loader *loader = context;
    struct live_job *job = jobs_by_id(loader->jobs, row->key);
    int64_t queue = NONE;
    g_auto(archive_t) archive = archive_parse(row->value, row->length);

    if (!job)
        return row_damaged(row, err);
    archive_job(archive, job, &queue, loader->strings);
    if (*archive.fault || job->site < NONE || job->site >= loader->topology->site_count ||
        !job->family->attributes)
        return row_damaged(row, err);
    job->queue = config_queue_by_key(loader->config, queue);
    if (!job->queue)
        return row_damaged(row, err);
    if (!job->attributes)
        live_job_set_attributes(job, job->family->attributes);
    job->unsaved = true; /* keeps it off the list of those to write */
    jobs_changed(loader->jobs, job);
    job->unsaved = false;
    return 0;
}

static int compare_endings(const void *a, const void *b, void *unused)
{
    const int64_t first = ((const struct family *)a)->modified;
    const int64_t second = ((const struct family *)b)->modified;

    (void)unused;
    return (first > second) - (first < second);
}

static int load_all(struct store *store, struct loader *loader, struct error *err)
{
    struct jobs *jobs = loader->jobs;

    if (store_each(store, STORE_SERVER, "family", load_family, loader, err) < 0 ||
        store_each(store, STORE_SERVER, "attributes", load_attributes, loader, err) < 0 ||
        store_each(store, STORE_SERVER, "own attributes", load_own_attributes, loader, err) < 0 ||
        store_each(store, STORE_SERVER, "job", load_job, loader, err) < 0)
        return -1;
    if (loader->families_described != g_tree_nnodes(jobs->families) ||
        jobs->census.total != g_hash_table_size(jobs->by_id))
        return error_set(err, ERR_STATE, "the store is damaged: part of a job is missing");
    for (guint i = 0; i < loader->config->queues->len; i++)
        g_queue_sort(&((struct queue *)loader->config->queues->pdata[i])->retired, compare_endings,
                     NULL);
    g_queue_clear(&jobs->to_release);
    jobs->room_made = false;
    return 0;
}

int job_rows_load(struct store *store, struct jobs *jobs, const struct config *config,
                  const struct topology *topology, struct error *err)
{
    g_autoptr(GStringChunk) strings = g_string_chunk_new(1 << 12);
    struct loader loader = {
        .jobs = jobs, .config = config, .topology = topology, .strings = strings
    };

    return load_all(store, &loader, err);
}
