#include "results/simulated_log.h"

#include "batch/attributes/attribute_list.h"
#include "batch/request/shape_text.h"
#include "lib/script/job_values.h"
#include "text/accounting_log.h"

/* In a log a start of 0 means none, so a workload without dates begins on 1 January 2000. */
#define DATELESS_EPOCH (INT64_C(946684800) * SECOND)
/* Past this an entry for each slot would make a line of kilobytes. */
#define MOST_SLOT_ENTRIES 256

enum progress_mark { MARK_NONE, MARK_QUEUED, MARK_ENDED };

/* A job that has had its S record, and not yet its E. */
struct open_run {
    GArray *slots; /* struct host_slots */
    int64_t eligible, start;
    int32_t part; /* the row of the part that runs, or is next */
    bool suspended;
};

struct simulated_log {
    const struct replay *replay;
    int64_t epoch;    /* of the replay's clock */
    guint8 *marks;    /* enum progress_mark, by row */
    GHashTable *runs; /* row -> struct open_run */
    GString *lines;
};

static void free_run(gpointer run)
{
    g_array_unref(((struct open_run *)run)->slots);
    g_free(run);
}

struct simulated_log *simulated_log_create(const struct replay *replay)
{
    const struct workload *workload = replay->workload;
    const bool dated =
        workload->format == WORKLOAD_LOG || workload->epoch + workload->start >= 365 * DAY;
    struct simulated_log *log = g_new(struct simulated_log, 1);

    *log = (struct simulated_log){ .replay = replay,
                                   .epoch = dated ? workload->epoch : DATELESS_EPOCH,
                                   .marks = g_new0(guint8, (gsize)workload->job_count),
                                   .runs = g_hash_table_new_full(NULL, NULL, NULL, free_run),
                                   .lines = g_string_new(NULL) };
    return log;
}

void simulated_log_destroy(struct simulated_log *log)
{
    if (!log)
        return;
    g_string_free(log->lines, TRUE);
    g_hash_table_destroy(log->runs);
    g_free(log->marks);
    g_free(log);
}

/* A trace's calendar includes its own epoch. */
static int64_t local_time(const struct simulated_log *log, int64_t time)
{
    const struct workload *workload = log->replay->workload;

    return time + calendar_offset(&workload->calendar, time) + log->epoch - workload->epoch;
}

struct unit_text simulated_log_day(const struct simulated_log *log, int64_t time)
{
    return log_file_name_at_site(local_time(log, time));
}

/* What one record is about. */
struct entry {
    struct simulated_log *log;
    const struct job_status *job;
    const struct job_traits *traits;
    const char *id, *date;
};

static const char *name_of(const struct entry *entry, int32_t name)
{
    return names_text(entry->log->replay->workload->names, name);
}

/* What follows a dot is a server's name in a log, and brackets mark an array. */
static char *log_id(const struct workload *workload, int32_t row)
{
    GString *id = g_string_new(NULL);

    log_append_escaped(id, workload_id(workload, row),
                       workload->format == WORKLOAD_LOG ? "" : ".[");
    return g_string_free(id, FALSE);
}

static void write_event(const struct entry *entry, char type, const char *key, const char *value)
{
    accounting_write_event(entry->log->lines, entry->date, type, entry->id, key, value);
}

static void list_resources(const struct workload *workload, int32_t row,
                           struct attribute_list *list)
{
    const struct shape *shape = workload_shape(workload, row);
    const struct chunk *chunk = shape->chunks;

    if (shape->arrangement == ARRANGE_FREE && shape->chunk_count == 1 && !shape->exclusive &&
        chunk->cores == 1 && !chunk->gpus && !chunk->per_node && !chunk->host &&
        !chunk->properties && !chunk->speed) {
        g_autofree char *count = g_strdup_printf("%d", chunk->count);

        list_add(list, RESOURCE_LIST, "procs", count);
        if (chunk->memory)
            list_add(list, RESOURCE_LIST, "pmem", format_size(chunk->memory).text);
    } else {
        shape_to_resources(shape, list);
    }
    list_add(list, RESOURCE_LIST, "walltime",
             format_clock(scale_up(workload_job(workload, row).walltime, 1, SECOND) * SECOND).text);
}

/* An S record, or with an end an E record. Without a run it is Torque's for a job that had none. */
static void write_run(const struct entry *entry, const struct open_run *run, int64_t end)
{
    const struct workload *workload = entry->log->replay->workload;
    const struct job_status *job = entry->job;
    const int64_t epoch = entry->log->epoch;
    const int64_t submit = epoch + workload_job(workload, (int32_t)job->id).submit;
    g_auto(attribute_list_t) resources = { 0 };

    list_resources(workload, (int32_t)job->id, &resources);
    if (entry->traits->qos != NONE)
        list_add(&resources, RESOURCE_LIST, "qos", name_of(entry, entry->traits->qos));

    const struct accounted_run record = {
        .id = entry->id,
        .user = name_of(entry, entry->traits->user),
        .group = name_of(entry, entry->traits->group),
        .queue = name_of(entry, entry->traits->queue),
        .account = name_of(entry, entry->traits->account),
        .created = submit,
        .queued = submit,
        .eligible = epoch + (run ? run->eligible : MIN(job->released, end)),
        .start = run ? epoch + run->start : 0,
        .end = end == NEVER ? 0 : epoch + end,
        .used = run && end != NEVER ? end - run->start : 0,
        .run_count = job->run_count,
        .priority = entry->traits->priority,
        .rank = (int32_t)job->id + 1,
        .exit_status = run ? job->exit_status : EXIT_DELETED,
        .slots = run ? (const struct host_slots *)run->slots->data : NULL,
        .slot_count = run ? (int32_t)run->slots->len : 0,
        .in_ranges = shape_cores(workload_shape(workload, (int32_t)job->id)) > MOST_SLOT_ENTRIES,
        .attributes = &resources,
    };

    (end == NEVER ? accounting_write_start : accounting_write_end)(entry->log->lines, entry->date,
                                                                   &record);
}

/* A job that waits for its inputs is not yet the scheduler's; one that keeps its recorded start is
 * held until then, and yet eligible. */
static int64_t eligible_time(const struct replay *replay, const struct job_status *job)
{
    if (replay_is_exempt(replay, (int32_t)job->id))
        return MIN(workload_eligible(replay->workload, (int32_t)job->id), job->start);
    return MIN(MAX(job->released, job->stage_in_end == NEVER ? 0 : job->stage_in_end), job->start);
}

static GArray *list_slots(const struct entry *entry)
{
    GArray *list = g_array_new(FALSE, FALSE, sizeof(struct host_slots));

    for (int32_t i = 0; i < entry->job->slot_count; i++) {
        const struct slot_range *range = &entry->job->slots[i];
        const struct host_slots slots = { .host = entry->log->replay->grid->nodes[range->node].name,
                                          .first = range->first,
                                          .count = range->count };

        g_array_append_val(list, slots);
    }
    return list;
}

static void open_run(const struct entry *entry)
{
    const struct job_status *job = entry->job;
    struct open_run *run = g_new(struct open_run, 1);

    *run = (struct open_run){ .slots = list_slots(entry),
                              .eligible = eligible_time(entry->log->replay, job),
                              .start = job->start,
                              .part = (int32_t)job->id };
    g_hash_table_insert(entry->log->runs, GINT_TO_POINTER(job->id), run);
    write_run(entry, run, NEVER);
}

/* Torque has no records for these, so they are PBS Pro's: z suspends, r resumes, and c lists the
 * hosts that a job goes on with. */
static void follow_part(const struct entry *entry, enum record_kind kind)
{
    const struct workload *workload = entry->log->replay->workload;
    struct open_run *run = g_hash_table_lookup(entry->log->runs, GINT_TO_POINTER(entry->job->id));

    if (run && kind == RECORD_PART && workload_run(workload, run->part).continued) {
        const int64_t end =
            workload_run(workload, run->part).start + workload_job(workload, run->part).runtime;

        run->part++;
        run->suspended = workload_run(workload, run->part).start > end;
        if (run->suspended)
            write_event(entry, 'z', NULL, NULL);
    } else if (run && kind == RECORD_RESUMPTION) {
        g_autoptr(GArray) slots = list_slots(entry);
        g_autoptr(GString) hosts = g_string_new(NULL);

        if (run->suspended)
            write_event(entry, 'r', NULL, NULL);
        exec_host_write(hosts, (const struct host_slots *)slots->data, (int32_t)slots->len, false);
        if (workload_shape(workload, run->part) != workload_shape(workload, run->part - 1))
            write_event(entry, 'c', "exec_host", hosts->str);
    }
}

/* A log's job without an E record gets none here either. One that was to be deleted, and whose turn
 * came first, ends a second later, so that its turn comes again in a replay. */
static void write_end(const struct entry *entry, const struct open_run *run, int64_t time)
{
    const enum background background = entry->traits->background;
    const bool deleted = entry->job->outcome == OUTCOME_DELETED || background == BACKGROUND_DELETED;

    if (background == BACKGROUND_REQUEUED) {
        if (run)
            write_event(entry, 'R', NULL, NULL);
    } else if (background == BACKGROUND_UNENDED || (!run && !deleted)) {
        write_event(entry, 'A', NULL, NULL);
    } else {
        if (deleted)
            write_event(entry, 'D', "requestor", name_of(entry, entry->traits->user));
        write_run(entry, run,
                  run ? entry->job->end : time + (status_has_run(entry->job) ? SECOND : 0));
    }
}

static void follow_job(const struct entry *entry, const struct record *record)
{
    const struct job_status *job = entry->job;
    guint8 *mark = &entry->log->marks[job->id];
    const struct open_run *run = g_hash_table_lookup(entry->log->runs, GINT_TO_POINTER(job->id));
    const bool requeued = record->kind == RECORD_INTERRUPTION;
    const bool over = !requeued && job->state >= JOB_STAGING_OUT;

    /* A server does not log a job that it turns away. */
    if (*mark == MARK_ENDED || (*mark == MARK_NONE && job->outcome == OUTCOME_REJECTED))
        return;
    if (*mark == MARK_NONE && entry->traits->background != BACKGROUND_REQUEUED)
        write_event(entry, 'Q', "queue", name_of(entry, entry->traits->queue));
    *mark = over ? MARK_ENDED : MARK_QUEUED;
    if (run && job->in_pieces && !requeued && !over)
        write_event(entry, job->suspended ? 'z' : 'r', NULL, NULL);
    else if (requeued && (run || !job->in_pieces))
        write_event(entry, 'R', NULL, NULL);
    else if (over)
        write_end(entry, run, record->time);
    else if (!requeued && job->state == JOB_RUNNING && !run &&
             entry->traits->background != BACKGROUND_DELETED)
        open_run(entry);
    if (requeued || over)
        g_hash_table_remove(entry->log->runs, GINT_TO_POINTER(job->id));
}

/* The log begins where the one that was replayed does, so the same jobs are then under way. */
const char *simulated_log_lines(struct simulated_log *log, const struct record *record)
{
    const bool of_part = record->kind == RECORD_PART || record->kind == RECORD_RESUMPTION;

    if (of_part ? record->job->in_pieces
                : record->kind != RECORD_JOB && record->kind != RECORD_INTERRUPTION)
        return "";

    const struct workload *workload = log->replay->workload;
    const int32_t row = (int32_t)record->job->id;
    const struct unit_text date = log_date_at_site(local_time(log, record->time));
    g_autofree char *id = log_id(workload, row);
    const struct entry entry = { log, record->job, workload_traits(workload, row), id, date.text };

    g_string_truncate(log->lines, 0);
    if (of_part)
        follow_part(&entry, record->kind);
    else
        follow_job(&entry, record);
    return record->time < log->replay->window.start ? "" : log->lines->str;
}
