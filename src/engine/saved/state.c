/* Export and restore. Booking tables, queues, pins and timers are not saved: they are rebuilt from
 * the jobs and transfers that own them. */
#include "engine/engine.h"

#include "engine/saved/rows.h"
#include "grid/booking/catalogue.h"
#include "grid/booking/nodes.h"
#include "grid/data/input_bookings.h"
#include "grid/data/outputs.h"
#include "grid/data/replication.h"
#include "grid/policy/ruled_pass.h"
#include "grid/run/invoker.h"
#include "grid/state/sites.h"
#include "grid/state/wait_lists.h"
#include "grid/wiring.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define HEADER_KIND "engine"

static const char *const kind_names[ROW_KINDS] = {
    [ROW_RULES] = "rules",         [ROW_CONDITIONS] = "conditions", [ROW_SITE] = "site",
    [ROW_FILE] = "file",           [ROW_TRANSFER] = "transfer",     [ROW_JOB] = "job",
    [ROW_ADVANCE] = "reservation",
};

static char *save_header(struct engine *engine)
{
    g_auto(archive_t) archive = archive_create();

    row_header(archive, engine->grid);
    return archive_format(archive);
}

/* NULL for a row that is gone. */
static char *save_row(struct engine *engine, enum row_kind kind, int64_t key)
{
    struct grid *grid = engine->grid;
    struct job *job = kind == ROW_JOB ? job_find(grid, key) : NULL;
    struct transfer *transfer = kind == ROW_TRANSFER ? transfer_find(grid, key) : NULL;
    struct advance *advance = kind == ROW_ADVANCE ? advance_find(grid, key) : NULL;

    if ((kind == ROW_JOB && !job) || (kind == ROW_TRANSFER && !transfer) ||
        (kind == ROW_ADVANCE && !advance))
        return NULL;

    g_auto(archive_t) archive = archive_create();

    if (job)
        row_job(archive, grid, job);
    else if (transfer)
        row_transfer(archive, grid, transfer);
    else if (advance)
        row_advance(archive, grid, advance);
    else if (kind == ROW_FILE)
        row_file(archive, grid, grid->catalogue->files.items[key]);
    else if (kind == ROW_SITE)
        row_site(archive, grid, (int32_t)key);
    else if (kind == ROW_RULES)
        row_rules(archive, engine);
    else
        row_conditions(archive, grid);
    g_assert(!*archive.fault);
    return archive_format(archive);
}

static GList *all_keys(struct engine *engine, enum row_kind kind)
{
    const struct grid *grid = engine->grid;
    GList *keys = NULL;

    if (kind == ROW_RULES || kind == ROW_CONDITIONS)
        return g_list_prepend(NULL, ID_KEY(0));
    if (kind == ROW_JOB) {
        for (const struct job *job = NULL; (job = job_table_next(&grid->jobs, job));)
            keys = g_list_prepend(keys, ID_KEY(job->id));
        return keys;
    }
    if (kind == ROW_ADVANCE) {
        for (guint i = 0; grid->advances && i < grid->advances->len; i++)
            keys = g_list_prepend(keys,
                                  ID_KEY(((const struct advance *)grid->advances->pdata[i])->id));
        return keys;
    }
    if (kind == ROW_TRANSFER) {
        keys = transfers_in_order(grid);
        for (GList *link = keys; link; link = link->next)
            link->data = ID_KEY(((const struct transfer *)link->data)->id);
        return keys;
    }
    for (int32_t i = kind == ROW_FILE ? grid->catalogue->files.count : grid->topology->site_count;
         i-- > 0;)
        keys = g_list_prepend(keys, ID_KEY(i));
    return keys;
}

/* Frees keys. */
static void write_rows(struct engine *engine, enum row_kind kind, GList *keys, state_writer *write,
                       void *context)
{
    for (const GList *link = keys; link; link = link->next) {
        const int64_t key = (int64_t)GPOINTER_TO_SIZE(link->data);
        char *text = save_row(engine, kind, key);

        write(&(struct state_row){ kind_names[kind], key, text }, context);
        g_free(text);
    }
    g_list_free(keys);
}

void engine_export_all(struct engine *engine, state_writer *write, void *context)
{
    char *header = save_header(engine);

    write(&(struct state_row){ HEADER_KIND, 0, header }, context);
    g_free(header);
    for (enum row_kind kind = 0; kind < ROW_KINDS; kind++)
        write_rows(engine, kind, all_keys(engine, kind), write, context);
}

static void forget_changes(struct engine *engine, enum row_kind kind)
{
    GHashTable **changed = &engine->grid->changed[kind];

    if (*changed)
        g_hash_table_remove_all(*changed);
    else
        *changed = g_hash_table_new(NULL, NULL);
}

void engine_export(struct engine *engine, state_writer *write, void *context)
{
    engine_run_until(engine, engine_now(engine));

    char *header = save_header(engine);

    if (g_strcmp0(header, engine->saved_header) != 0) {
        write(&(struct state_row){ HEADER_KIND, 0, header }, context);
        g_free(engine->saved_header);
        engine->saved_header = g_strdup(header);
    }
    g_free(header);
    for (enum row_kind kind = 0; kind < ROW_KINDS; kind++) {
        GHashTable *changed = engine->grid->changed[kind];

        write_rows(engine, kind, changed ? g_hash_table_get_keys(changed) : all_keys(engine, kind),
                   write, context);
        forget_changes(engine, kind);
    }
}

static void load_site(struct archive archive, struct grid *grid, int32_t site)
{
    row_site(archive, grid, site);
    if (grid->queues[site].timer < grid->now)
        archive_fail(archive, "timer");
    else if (grid->queues[site].timer != NEVER)
        grid_post(grid, EVENT_PASS, grid->queues[site].timer, site);
}

static void load_file(struct archive archive, struct grid *grid, int64_t key)
{
    struct file *file = row_file(archive, grid, NULL);

    if (!file || file->id != key)
        archive_fail(archive, "key");
    else
        replication_resume(grid, file);
}

static bool has_its_sources(const struct transfer *transfer)
{
    for (int32_t i = 0; i < transfer->movement.flow_count; i++) {
        const int64_t id = transfer->movement.flows[i].replica;

        if ((id != NONE || transfer->kind != TRANSFER_STAGE_OUT) &&
            !file_replica(transfer->file, id))
            return false;
    }
    return transfer->movement.flow_count > 0;
}

static void load_transfer(struct archive archive, struct grid *grid, int64_t key)
{
    struct transfer *transfer = g_new0(struct transfer, 1);

    transfer->id = key;
    row_transfer(archive, grid, transfer);
    if (*archive.fault || !has_its_sources(transfer)) {
        archive_fail(archive, "flows");
        transfer_free(transfer);
        return;
    }
    transfer_resume(grid, transfer);
}

static void load_advance(struct archive archive, struct grid *grid, int64_t key)
{
    struct advance *advance = g_new0(struct advance, 1);

    advance->id = key;
    row_advance(archive, grid, advance);
    if (*archive.fault) {
        advance_free(advance);
        return;
    }
    for (int32_t i = 0; i < advance->occurrences.count; i++)
        nodes_reserve(grid, &advance->occurrences.items[i]);
    advance_add(grid, advance);
}

static void resume_job(struct engine *engine, struct job *job)
{
    struct grid *grid = engine->grid;
    struct advance *advance = advance_of(grid, job);

    if (advance && job->state == JOB_RUNNING)
        LIST_APPEND(advance->runs, job->id);
    segments_enter(engine->segments, job);
    inputs_resume(grid, job);
    outputs_resume(job);
    if (job->booking != NODES_NONE)
        nodes_take(grid, job, job->booking);
    invoker_resume(grid, job);
    if (job->state == JOB_STAGING_IN || job->waits_in == WAIT_RUN)
        site_count_queued(grid, job);
    if (job->waits_in != WAIT_NONE)
        wait_list_join(grid, job, job->waits_in, job->wait_index,
                       job->waits_in == WAIT_RUN ? wait_list_rank(grid, job) : job->rank);
    if (job->state == JOB_HELD && job->announced && job->existing_inputs < job->input_count)
        LIST_APPEND(job->inputs[job->existing_inputs].file->waiting_jobs, job->id);
    job_set_timer(grid, job, job->timer_kind, job->timer);
}

static void load_job(struct archive archive, struct engine *engine, int64_t key)
{
    struct job *job = job_new(key);

    row_job(archive, engine->grid, job);
    if (job->timer < engine->grid->now)
        archive_fail(archive, "timer");
    if (*archive.fault) {
        job_free(job);
        return;
    }
    job_table_add(&engine->grid->jobs, job);
    resume_job(engine, job);
}

/* ROW_KINDS for a name that is unknown. The header goes before all. */
static int32_t kind_of(const struct state_row *row)
{
    int32_t kind = 0;

    while (kind < ROW_KINDS && strcmp(row->kind, kind_names[kind]) != 0)
        kind++;
    return strcmp(row->kind, HEADER_KIND) == 0 ? -1 : kind;
}

static int load_row(struct engine *engine, const struct state_row *row, struct error *err)
{
    struct grid *grid = engine->grid;
    g_auto(archive_t) archive = archive_parse(row->value, strlen(row->value));
    const int32_t kind = kind_of(row);

    if (*archive.fault || kind == ROW_KINDS || row->key < 0 ||
        (kind == ROW_SITE && row->key >= grid->topology->site_count))
        archive_fail(archive, "key");
    else if (kind == ROW_SITE)
        load_site(archive, grid, (int32_t)row->key);
    else if (kind == ROW_RULES)
        row_rules(archive, engine);
    else if (kind == ROW_CONDITIONS)
        row_conditions(archive, grid);
    else if (kind == ROW_FILE)
        load_file(archive, grid, row->key);
    else if (kind == ROW_TRANSFER)
        load_transfer(archive, grid, row->key);
    else if (kind == ROW_ADVANCE)
        load_advance(archive, grid, row->key);
    else if (kind == ROW_JOB)
        load_job(archive, engine, row->key);
    else
        row_header(archive, grid);
    if (*archive.fault)
        return error_set(err, ERR_INVALID,
                         "the saved state is damaged: %s %" PRId64 " has a bad %s", row->kind,
                         row->key, *archive.fault);
    return 0;
}

static int in_loading_order(const void *left, const void *right)
{
    const struct state_row *a = left;
    const struct state_row *b = right;

    if (strcmp(a->kind, b->kind) != 0)
        return kind_of(a) - kind_of(b);
    return (a->key > b->key) - (a->key < b->key);
}

static void repeat_orders(struct grid *grid, const struct state_row *row)
{
    const struct transfer *transfer =
        kind_of(row) == ROW_TRANSFER ? transfer_find(grid, row->key) : NULL;
    const struct job *job = kind_of(row) == ROW_JOB ? job_find(grid, row->key) : NULL;

    if (transfer && transfer->unconfirmed)
        transfer_order_copy(grid, transfer);
    if (job && job->start_unconfirmed)
        invoker_order(grid, job, ORDER_START);
    if (job && job->state == JOB_RUNNING && (job->ending != OUTCOME_NONE || job->interrupted))
        invoker_order(grid, job, ORDER_END);
}

/* What needs all the jobs to be there. */
static void resume_waiting(struct engine *engine)
{
    struct grid *grid = engine->grid;
    g_autoptr(GPtrArray) jobs = jobs_in_order(grid);

    for (guint i = 0; i < jobs->len; i++) {
        const struct job *job = g_ptr_array_index(jobs, i);

        if (job->state == JOB_HELD)
            segments_watch(engine->segments, job);
    }
}

static int load_rows(struct engine *engine, struct state_row *rows, size_t count, struct error *err)
{
    struct grid *grid = engine->grid;

    if (count > 0)
        qsort(rows, count, sizeof *rows, in_loading_order);
    if (count == 0 || strcmp(rows[0].kind, HEADER_KIND) != 0)
        return error_set(err, ERR_INVALID, "the saved state is damaged: it has no clock");
    if (load_row(engine, &rows[0], err) < 0)
        return -1;
    grid_begin_timeline(grid, grid->now);
    if (grid->steward)
        grid->steward->restoring = true;
    for (size_t i = 1; i < count; i++)
        if (load_row(engine, &rows[i], err) < 0)
            return -1;
    resume_waiting(engine);
    if (grid->steward)
        ruled_pass_resume(grid);
    grid_tidy(grid);
    for (enum row_kind kind = 0; kind < ROW_KINDS; kind++)
        forget_changes(engine, kind);
    engine->saved_header = g_strdup(rows[0].value);
    for (size_t i = 0; i < count; i++)
        repeat_orders(grid, &rows[i]);
    return 0;
}

struct engine *engine_restore(const struct topology *topology, const struct grid_options *options,
                              const struct state_row *rows, size_t count, struct record_sink sink,
                              struct error *err)
{
    struct engine *engine = engine_new(topology, options, 0, sink, err);
    g_autofree struct state_row *sorted = g_memdup2(rows, count * sizeof *rows);

    if (engine && load_rows(engine, sorted, count, err) < 0)
        g_clear_pointer(&engine, engine_destroy);
    return engine;
}
