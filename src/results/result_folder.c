#include "results/result_folder.h"

#include "gridfile/grid_xml.h"
#include "resource/overlaps.h"
#include "results/result_rows.h"
#include "results/simulated_log.h"
#include "text/whole_file.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#define FLUSH_SIZE (64 << 10)

struct table {
    char *path;
    FILE *file;
    GString *rows; /* not yet written */
    int failure;   /* the first errno */
};

/* What a job's last record said. */
struct standing {
    bool placed, running, displaced;
};

struct result_folder {
    char *path, *kept_grid;
    const struct replay *replay;
    struct table tables[RESULT_GRID];
    enum result table_count;
    struct simulated_log *log; /* NULL without accounting */
    char *log_folder;
    struct table day; /* the log's present file */
    struct unit_text day_name;
    struct standing *standings; /* by row; NULL on a grid where nothing changes */
};

static int fail(const char *path, int cause, struct error *err)
{
    return error_set(err, ERR_SYSTEM, "cannot write %s: %s", path, g_strerror(cause));
}

static void flush_table(struct table *table)
{
    if (table->file && !table->failure &&
        (fwrite(table->rows->str, 1, table->rows->len, table->file) < table->rows->len ||
         fflush(table->file) != 0))
        table->failure = errno;
    g_string_truncate(table->rows, 0);
}

static int open_table(struct table *table, const char *folder, enum result result,
                      struct error *err)
{
    table->path = result_path(folder, result);
    table->rows = g_string_append_c(g_string_new(result_header(result)), '\n');
    table->file = fopen(table->path, "wbxe");
    if (!table->file)
        return fail(table->path, errno, err);
    flush_table(table);
    return table->failure ? fail(table->path, table->failure, err) : 0;
}

static int finish_table(struct table *table, struct error *err)
{
    flush_table(table);
    if (table->file && fclose(g_steal_pointer(&table->file)) != 0 && !table->failure)
        table->failure = errno;
    return table->failure ? fail(table->path, table->failure, err) : 0;
}

static void clear_table(struct table *table)
{
    if (table->file)
        fclose(table->file);
    if (table->rows)
        g_string_free(table->rows, TRUE);
    g_free(table->path);
}

static int open_log(struct result_folder *folder, struct error *err)
{
    folder->log = simulated_log_create(folder->replay);
    folder->day.rows = g_string_new(NULL);
    folder->log_folder = result_make_log_folder(folder->path, err);
    return folder->log_folder ? 0 : -1;
}

/* It appends, for a day comes again where the clocks go back at midnight. */
static void write_log(struct result_folder *folder, const struct record *record)
{
    struct table *day = &folder->day;
    const char *lines = simulated_log_lines(folder->log, record);

    if (!*lines || day->failure)
        return;

    const struct unit_text name = simulated_log_day(folder->log, record->time);

    if (strcmp(name.text, folder->day_name.text) != 0) {
        if (finish_table(day, NULL) < 0)
            return;
        g_free(day->path);
        folder->day_name = name;
        day->path = g_build_filename(folder->log_folder, name.text, NULL);
        day->file = fopen(day->path, "abe");
        day->failure = day->file ? 0 : errno;
    }
    if (g_string_append(day->rows, lines)->len >= FLUSH_SIZE)
        flush_table(day);
}

struct result_folder *result_folder_open(const char *path, const struct replay *replay,
                                         bool accounting, struct error *err)
{
    if (earlier_result_check_logs(path, replay->workload->inputs, accounting, err) < 0)
        return NULL;

    struct result_folder *folder = g_new(struct result_folder, 1);
    char *kept = NULL;
    int status = g_mkdir_with_parents(path, 0777) < 0 ? fail(path, errno, err)
                                                      : earlier_result_clear(path, &kept, err);

    *folder = (struct result_folder){
        .path = g_strdup(path),
        .kept_grid = kept,
        .replay = replay,
        .table_count = replay->options->trace ? RESULT_GRID : RESULT_TRACE,
        .standings = g_new0(struct standing,
                            replay->grid->change_count ? (gsize)replay->workload->job_count : 0),
    };
    for (enum result result = 0; result < folder->table_count && status == 0; result++)
        status = open_table(&folder->tables[result], path, result, err);
    if (status == 0 && accounting)
        status = open_log(folder, err);
    if (status == 0)
        return folder;
    result_folder_close(folder);
    return NULL;
}

/* Where the table's next rows go. */
static GString *rows_of(struct result_folder *folder, enum result result)
{
    struct table *table = &folder->tables[result];

    if (table->rows->len >= FLUSH_SIZE)
        flush_table(table);
    return table->rows;
}

static bool is_background(const struct result_folder *folder, const struct job_status *job)
{
    return workload_traits(folder->replay->workload, (int32_t)job->id)->background;
}

/* The engine's mark stays once it is set. A later displacement shows as a step back. */
static bool is_newly_displaced(struct result_folder *folder, const struct job_status *job)
{
    if (!folder->standings || is_background(folder, job))
        return false;

    const struct standing before = folder->standings[job->id];

    folder->standings[job->id] =
        (struct standing){ job->site != NONE, job->state == JOB_RUNNING, job->displaced };
    return job->displaced && (!before.displaced || (job->state == JOB_HELD && before.placed) ||
                              (before.running && status_was_cut(job)));
}

static void write_run(struct result_folder *folder, const char *kind, const struct job_status *run)
{
    result_row_run(rows_of(folder, RESULT_RUNS), folder->replay, kind, run);
    result_rows_shares(rows_of(folder, RESULT_SHARES), folder->replay, run);
}

static void write_job(struct result_folder *folder, const struct job_status *done)
{
    static const char *const kinds[] = { [BACKGROUND_UNENDED] = "background",
                                         [BACKGROUND_REQUEUED] = "requeued",
                                         [BACKGROUND_DELETED] = "deleted" };
    const struct replay *replay = folder->replay;

    if (is_background(folder, done)) {
        write_run(folder, kinds[workload_traits(replay->workload, (int32_t)done->id)->background],
                  done);
        return;
    }
    result_row_job(rows_of(folder, RESULT_JOBS), replay, done);
    result_rows_needs(rows_of(folder, RESULT_NEEDS), replay, (int32_t)done->id);
    result_rows_shares(rows_of(folder, RESULT_SHARES), replay, done);
}

static void write_record(const struct record *record, void *context)
{
    struct result_folder *folder = context;
    const bool of_job = record->kind == RECORD_JOB;

    if (folder->log)
        write_log(folder, record);
    if (of_job && is_newly_displaced(folder, record->job))
        result_row_event(rows_of(folder, RESULT_EVENTS), folder->replay, record);
    if (of_job && record->job->state == JOB_DONE)
        write_job(folder, record->job);
    else if (record->kind == RECORD_INTERRUPTION)
        write_run(folder,
                  record->job->reason_code == REASON_PREEMPTED ? "preempted" : "interrupted",
                  record->job);
    else if (record->kind == RECORD_PART)
        write_run(folder, "part", record->job);
    else if (record->kind == RECORD_REPLICA || (of_job && record->job->state == JOB_BOOKED))
        result_row_event(rows_of(folder, RESULT_EVENTS), folder->replay, record);
    else if (record->kind == RECORD_STRETCH)
        result_row_transfer(
            rows_of(folder, record->stretch->route_length > 1 ? RESULT_TRANSFERS : RESULT_LOCAL),
            folder->replay, record->stretch);
    else if (record->kind == RECORD_MESSAGE)
        result_row_message(rows_of(folder, RESULT_TRACE), folder->replay, record);
}

const char *result_folder_kept_grid(const struct result_folder *folder)
{
    return folder->kept_grid;
}

struct record_sink result_folder_sink(struct result_folder *folder)
{
    return (struct record_sink){ write_record, folder };
}

static int write_whole(const char *folder, enum result result, const char *text, struct error *err)
{
    g_autofree char *path = result_path(folder, result);

    return whole_file_write(path, text, err);
}

/* Where a workload has dates of its own, the timeline is put on its clock, as all other times in
 * the folder are. Times of day stay local. */
static char *format_grid(const struct replay_report *report)
{
    const struct grid_clock clock = replay_clock(report->replay);
    g_autoptr(grid_view_t) view = grid_clock_apply(&clock, report->replay->grid);
    struct topology grid =
        clock.calendar->points.count > 0 || clock.start > 0 ? *view : *report->replay->grid;
    struct settings *settings = settings_create();
    g_autofree struct condition_change *changes =
        g_memdup2(grid.changes, (gsize)grid.change_count * sizeof *changes);

    /* Without dates of its own, all ways to write a time mean the same clock. */
    if (grid.changes != view->changes)
        overlaps_settle(changes, grid.change_count, true);
    grid.changes = changes;
    grid.links = report->replay->grid->links;
    /* The grid has those nodes, and must not get them again. */
    settings_overlay(settings, report->settings);
    settings_set(settings, "add-nodes", NULL, NULL, NULL);

    g_autofree char *text = grid_xml_format(&grid, settings, report->invented->grid);

    settings_destroy(settings);
    return result_seal_grid(text);
}

int result_folder_finish(struct result_folder *folder, const struct replay_report *report,
                         struct error *err)
{
    g_autofree char *grid = format_grid(report);
    g_autofree char *summary = summary_json_format(report);

    for (int32_t array = 0; array < folder->replay->workload->arrays.count; array++)
        result_rows_members(rows_of(folder, RESULT_NEEDS), folder->replay, array);
    for (enum result result = 0; result < folder->table_count; result++)
        if (finish_table(&folder->tables[result], err) < 0)
            return -1;
    if ((folder->log && finish_table(&folder->day, err) < 0) ||
        write_whole(folder->path, RESULT_GRID, grid, err) < 0)
        return -1;
    return write_whole(folder->path, RESULT_SUMMARY, summary, err);
}

void result_folder_close(struct result_folder *folder)
{
    if (!folder)
        return;
    for (enum result result = 0; result < folder->table_count; result++)
        clear_table(&folder->tables[result]);
    clear_table(&folder->day);
    simulated_log_destroy(folder->log);
    g_free(folder->log_folder);
    g_free(folder->standings);
    g_free(folder->kept_grid);
    g_free(folder->path);
    g_free(folder);
}
