/* Export and restore. Booking tables, queues, pins and timers are not saved: they are rebuilt from
 * the jobs and transfers that own them. */
#include "engine/saved/rows.h"

#include "grid/booking/nodes.h"
#include "grid/booking/timeline.h"
#include "grid/run/runs.h"
#include "grid/schedule/run_queue.h"
#include "grid/state/wait_lists.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define HEADER_KIND "engine"

static const char *const kind_names[ROW_KINDS] = { "rules", "conditions", "site",
                                                   "file",  "transfer",   "job" };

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
    struct transfer *transfer =
        kind == ROW_TRANSFER ? g_hash_table_lookup(grid->transfers, ID_KEY(key)) : NULL;

    if ((kind == ROW_JOB && !job) || (kind == ROW_TRANSFER && !transfer))
        return NULL;

    g_auto(archive_t) archive = archive_create();

    if (job)
        row_job(archive, grid, job);
    else if (transfer)
        row_transfer(archive, grid, transfer);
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
    if (kind == ROW_JOB || kind == ROW_TRANSFER)
        return g_hash_table_get_keys(kind == ROW_JOB ? grid->jobs : grid->transfers);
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

void engine_write_all(struct engine *engine, state_writer *write, void *context)
{
    char *header = save_header(engine);

    write(&(struct state_row){ HEADER_KIND, 0, header }, context);
    g_free(header);
    for (enum row_kind kind = 0; kind < ROW_KINDS; kind++)
        write_rows(engine, kind, all_keys(engine, kind), write, context);
}

void engine_export_all(struct engine *engine, state_writer *write, void *context)
{
    engine_run_until(engine, engine_now(engine));
    engine_write_all(engine, write, context);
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
    else if (file->demand.count > 0)
        LIST_APPEND(grid->catalogue->in_demand, file);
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
    fts_enter(grid, transfer);
    if (transfer->replica)
        replica_set_arriving(grid, transfer->replica, transfer);
    grid->claims.count = 0;
    movement_claims(grid->firm, &transfer->movement, &grid->claims);
    tables_take(grid->firm, &grid->claims, 0);
}

static void resume_files(struct grid *grid, struct job *job)
{
    grid->claims.count = 0;
    lrs_read_claims(grid, job, &grid->claims);
    tables_take(grid->firm, &grid->claims, 0);
    for (int32_t i = 0; i < job->input_count; i++) {
        if (job->inputs[i].replica)
            replica_pin(grid, job->inputs[i].replica);
        if (job->inputs[i].transfer)
            fts_subscribe(job->inputs[i].transfer, job, i);
    }
    for (int32_t i = 0; i < job->output_count; i++) {
        const struct job_output *output = &job->outputs[i];

        output->file->producers += !output->settled;
        output->file->writers += !output->settled && job->state == JOB_STAGING_OUT;
        if (output->transfer)
            fts_subscribe(output->transfer, job, i);
    }
    if (job->checkpoints && job->checkpoints->image.transfer)
        fts_subscribe(job->checkpoints->image.transfer, job, NONE);
}

static void resume_job(struct engine *engine, struct job *job)
{
    struct grid *grid = engine->grid;

    gate_enrol(engine, job);
    resume_files(grid, job);
    if (job->hold != NODES_NONE)
        lrs_take_nodes(grid, job, job->hold);
    grid->starts_put_off |= job->state == JOB_BOOKED && job->timer_kind == EVENT_OVERRUN;
    if (job->state == JOB_RUNNING)
        jim_occupy(grid, job);
    if (job->state == JOB_STAGING_IN || job->line == LINE_RUN)
        run_queue_count(grid, job);
    if (job->line != LINE_NONE)
        line_join(grid, job, job->line, job->line_index,
                  job->line == LINE_RUN ? line_rank(grid, job) : job->rank);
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
    g_hash_table_insert(engine->grid->jobs, ID_KEY(key), job);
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
    const struct transfer *transfer = kind_of(row) == ROW_TRANSFER
                                          ? g_hash_table_lookup(grid->transfers, ID_KEY(row->key))
                                          : NULL;
    const struct job *job = kind_of(row) == ROW_JOB ? job_find(grid, row->key) : NULL;

    if (transfer && transfer->unconfirmed)
        fts_order(grid, transfer);
    if (job && job->start_unconfirmed)
        jim_order(grid, job, ORDER_START);
    if (job && job->state == JOB_RUNNING && job->ending != OUTCOME_NONE)
        jim_order(grid, job, ORDER_END);
}

/* What needs all the jobs to be there. */
static void resume_waiting(struct engine *engine)
{
    struct grid *grid = engine->grid;
    g_autoptr(GPtrArray) jobs = jobs_in_order(grid);

    for (guint i = 0; i < jobs->len; i++) {
        const struct job *job = g_ptr_array_index(jobs, i);

        if (job->state == JOB_HELD)
            gate_watch_segment(engine, job);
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
    timeline_begin(grid, grid->now);
    for (size_t i = 1; i < count; i++)
        if (load_row(engine, &rows[i], err) < 0)
            return -1;
    resume_waiting(engine);
    if (grid->batch_timer != NEVER)
        grid_post(grid, EVENT_BATCH, grid->batch_timer, 0);
    if (grid->push_timer != NEVER)
        grid_post(grid, EVENT_PUSH, grid->push_timer, 0);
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
