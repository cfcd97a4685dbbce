/* accounting.c - turns the records of Torque and PBS Pro accounting logs into jobs. */
#include "base/array.h"
#include "workload/accounting/accounting_record.h"
#include "workload/accounting/host_use.h"
#include "workload/accounting/log_span.h"
#include "workload/format/reader.h"
#include "workload/format/unread.h"

#include <stdlib.h>
#include <string.h>

/* The record that speaks for a job so far: its last E, else its last S. */
struct entry {
    const char *id;
    char type;
    int64_t stamp, sequence;
    const char *fault; /* why it gives no run, or NULL */
    int64_t submit, eligible, start, end, walltime;
    struct slice hosts;
    int32_t traits;
};

/* An R, D or A record. */
struct stop {
    const char *id;
    int64_t stamp, sequence;
};

struct accounting {
    struct workload *workload;
    GStringChunk *ids;
    GHashTable *entries; /* by id; owns them */
    LIST_OF(struct stop) stops;
    struct log_span span;
    GArray *shares, *chunks; /* room for one record's work */
    struct unread unread;
};

static bool recognises(const char *line)
{
    return accounting_find(line) != NULL;
}

static void *create(struct workload *workload, const struct topology *grid)
{
    struct accounting *log = g_new(struct accounting, 1);

    (void)grid;
    *log = (struct accounting){
        .workload = workload,
        .ids = g_string_chunk_new(64 << 10),
        .entries = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free),
        .shares = g_array_new(FALSE, FALSE, sizeof(struct host_share)),
        .chunks = g_array_new(FALSE, FALSE, sizeof(struct chunk)),
    };
    return log;
}

static void destroy(void *state)
{
    struct accounting *log = state;

    g_hash_table_destroy(log->entries);
    g_string_chunk_free(log->ids);
    LIST_FREE(log->stops);
    log_span_clear(&log->span);
    g_array_unref(log->shares);
    g_array_unref(log->chunks);
    g_free(log);
}

static int compare_hosts(const void *a, const void *b)
{
    return ((const struct host_share *)a)->host - ((const struct host_share *)b)->host;
}

static int compare_widest_first(const void *a, const void *b)
{
    return ((const struct chunk *)b)->cores - ((const struct chunk *)a)->cores;
}

/* Leaves one share for each host. False if the job is wider than any may be. */
static bool sum_by_host(GArray *array)
{
    struct host_share *shares = (struct host_share *)array->data;
    int64_t total = 0;
    guint count = 0;

    g_array_sort(array, compare_hosts);
    for (guint i = 0; i < array->len; i++) {
        total += shares[i].cores;
        if (total > SHAPE_MAX_CORES)
            return false;
        if (count > 0 && shares[count - 1].host == shares[i].host) {
            shares[count - 1].cores += shares[i].cores;
            shares[count - 1].top_slot = MAX(shares[count - 1].top_slot, shares[i].top_slot);
        } else {
            shares[count++] = shares[i];
        }
    }
    g_array_set_size(array, count);
    return true;
}

/* Returns why the record gives no run, or NULL with its hosts in log->shares. */
static const char *examine(struct accounting *log, const struct accounting_record *record,
                           const struct accounting_fields *fields)
{
    g_array_set_size(log->shares, 0);
    if (strstr(record->id, "[]"))
        return "array parent (its subjobs are the jobs)";
    if (!fields->start)
        return "never started (start=0)";
    if (record->type == 'E' && !fields->end)
        return "no end time";
    if (record->type == 'E' && fields->end < fields->start)
        return "ends before it starts";
    if (!fields->exec_host || !*fields->exec_host)
        return "no exec_host";
    if (!accounting_parse_hosts(fields->exec_host, log->workload->hosts, log->shares) ||
        !sum_by_host(log->shares))
        return "unreadable exec_host";
    return log->shares->len == 0 ? "no slots in exec_host" : NULL;
}

static int32_t add_shape(struct accounting *log, bool exclusive)
{
    g_array_set_size(log->chunks, 0);
    for (guint i = 0; i < log->shares->len; i++) {
        const int32_t cores = g_array_index(log->shares, struct host_share, i).cores;
        guint same = 0;

        while (same < log->chunks->len &&
               g_array_index(log->chunks, struct chunk, same).cores != cores)
            same++;
        if (same == log->chunks->len)
            g_array_append_vals(log->chunks, &(struct chunk){ .cores = cores }, 1);
        g_array_index(log->chunks, struct chunk, same).count++;
    }
    g_array_sort(log->chunks, compare_widest_first);
    return workload_add_shape(log->workload,
                              &(struct shape){ .chunks = (struct chunk *)log->chunks->data,
                                               .chunk_count = (int32_t)log->chunks->len,
                                               .arrangement = ARRANGE_SCATTER,
                                               .exclusive = exclusive });
}

/* An E record nearly always has as many hosts as its S record, whose place it then takes. */
static void keep_hosts(struct accounting *log, struct slice *hosts)
{
    struct workload *workload = log->workload;
    const struct host_share *shares = (const struct host_share *)log->shares->data;
    const int32_t count = (int32_t)log->shares->len;

    if (count <= hosts->count) {
        memcpy(&workload->shares.items[hosts->first], shares, (size_t)count * sizeof *shares);
    } else {
        hosts->first = workload->shares.count;
        for (int32_t i = 0; i < count; i++)
            LIST_APPEND(workload->shares, shares[i]);
    }
    hosts->count = count;
}

static int32_t add_traits(struct accounting *log, const struct accounting_record *record,
                          const struct accounting_fields *fields)
{
    struct names *names = log->workload->names;
    const char *dot = strchr(record->id, '.');
    struct job_traits traits = JOB_TRAITS_INIT;

    traits.user = names_add(names, fields->user);
    traits.queue = names_add(names, fields->queue);
    traits.server = names_add(names, dot ? dot + 1 : NULL);
    traits.partition = names_add(names, fields->partition);
    traits.shape = add_shape(log, fields->exclusive);
    traits.exit_status = fields->exit_status;
    traits.background = record->type == 'S';
    return workload_add_traits(log->workload, &traits);
}

/* Stamps go back an hour in autumn, so the records' own times decide where they can. */
static bool supersedes(const struct accounting_record *record, int64_t time,
                       const struct entry *entry)
{
    const int64_t entry_time = entry->type == 'E' ? entry->end : entry->start;

    if (record->type != entry->type)
        return record->type == 'E';
    if (time && entry_time && time != entry_time && ABS(record->stamp - entry->stamp) <= HOUR)
        return time > entry_time;
    return record->stamp >= entry->stamp;
}

static void take_run(struct accounting *log, const struct accounting_record *record)
{
    struct entry *entry = g_hash_table_lookup(log->entries, record->id);
    struct accounting_fields fields;

    accounting_parse_fields(record->message, &fields);

    const int64_t time = record->type == 'E' ? fields.end : fields.start;
    const int64_t queued = fields.qtime ? fields.qtime : fields.ctime;

    log_span_add(&log->span, record->stamp, time);
    if (!entry) {
        entry = g_new0(struct entry, 1);
        entry->id = g_string_chunk_insert(log->ids, record->id);
        g_hash_table_insert(log->entries, (char *)entry->id, entry);
    } else if (!supersedes(record, time, entry)) {
        return;
    }
    entry->type = record->type;
    entry->stamp = record->stamp;
    entry->sequence = log->span.record_count;
    entry->start = fields.start;
    entry->end = fields.end;
    entry->submit = queued ? MIN(queued, fields.start) : fields.start;
    entry->eligible = CLAMP(fields.etime, entry->submit, fields.start);
    entry->walltime = fields.walltime;
    entry->fault = examine(log, record, &fields);
    if (!entry->fault) {
        keep_hosts(log, &entry->hosts);
        entry->traits = add_traits(log, record, &fields);
    }
}

static void take_record(struct accounting *log, const struct accounting_record *record)
{
    if (record->type == 'E' || record->type == 'S') {
        take_run(log, record);
        return;
    }
    log_span_add(&log->span, record->stamp, 0);
    if (strchr("RDA", record->type)) {
        const struct stop stop = { g_string_chunk_insert(log->ids, record->id), record->stamp,
                                   log->span.record_count };

        LIST_APPEND(log->stops, stop);
    }
}

/* Takes one record and returns the next on its line, or NULL. There is one if a file whose last
 * line has no end was joined to another. */
static char *take_first(struct accounting *log, struct accounting_record *record,
                        const struct lines *lines, GString *spare)
{
    char *next = (char *)accounting_find(record->message);

    if (next) {
        g_string_truncate(spare, 0);
        record->message = g_string_append_len(spare, record->message, next - record->message)->str;
    }
    if ((next || lines_unterminated(lines)) && !accounting_is_whole(record))
        unread_add(&log->unread.cut, lines);
    else
        take_record(log, record);
    return next;
}

/* grep puts a file's name before a record, and syslog a header. */
static bool is_label(const char *text, size_t length)
{
    const bool dated = length > 5 && text[2] == '/' && text[5] == '/';

    return !dated && strchr(": \t", text[length - 1]) && !memchr(text, ';', length);
}

/* For text that does not begin with a record. Returns the first in it, or NULL. */
static char *skip_to_record(struct accounting *log, char *text, const struct lines *lines)
{
    char *start = (char *)accounting_find(text);

    if (start == text)
        start = (char *)accounting_find(strchr(text, ';') + 1);
    if (start ? !is_label(text, (size_t)(start - text))
              : lines_unterminated(lines) && g_ascii_isdigit(*text))
        unread_add(&log->unread.cut, lines);
    else if (!start && text[strspn(text, " \t")])
        unread_add(&log->unread.stray, lines);
    return start;
}

static int read_log(void *state, struct lines *lines, struct error *err)
{
    struct accounting *log = state;
    g_autoptr(GString) spare = g_string_new(NULL);
    struct accounting_record record;
    char *line;
    int status;

    while ((status = lines_next(lines, &line, err)) > 0)
        while (line)
            line = accounting_split(line, &record) ? take_first(log, &record, lines, spare)
                                                   : skip_to_record(log, line, lines);
    return status;
}

static void end_background(struct accounting *log, GPtrArray *entries)
{
    for (guint i = 0; i < entries->len; i++) {
        struct entry *entry = g_ptr_array_index(entries, i);

        if (entry->type == 'S')
            entry->end = entry->walltime ? MIN(entry->start + entry->walltime, log->workload->end)
                                         : log->workload->end;
    }
    for (int32_t i = 0; i < log->stops.count; i++) {
        const struct stop *stop = &log->stops.items[i];
        struct entry *entry = g_hash_table_lookup(log->entries, stop->id);

        if (entry && entry->type == 'S' &&
            (stop->stamp > entry->stamp ||
             (stop->stamp == entry->stamp && stop->sequence > entry->sequence)))
            entry->end = MIN(entry->end, calendar_time(&log->workload->calendar, stop->stamp));
    }
}

static int compare_entries(const void *a, const void *b)
{
    const struct entry *x = *(const struct entry *const *)a;
    const struct entry *y = *(const struct entry *const *)b;

    if (x->submit != y->submit)
        return x->submit < y->submit ? -1 : 1;
    return names_compare(x->id, y->id);
}

static int add_entry(struct workload *workload, const struct entry *entry, struct error *err)
{
    const int64_t runtime = MAX(entry->end - entry->start, 0);
    const struct workload_job job = { .submit = entry->submit,
                                      .runtime = runtime,
                                      .walltime = MAX(entry->walltime, runtime),
                                      .traits = entry->traits };
    const struct recorded_run run = { entry->eligible, entry->start, entry->hosts, 0, 0 };

    if (!entry->fault)
        return workload_add_job(workload, entry->id, job, &run, NULL, err);
    if (entry->type == 'E')
        workload_skip(workload, calendar_time(&workload->calendar, entry->stamp), entry->fault);
    return 0;
}

static int finish(void *state, struct error *err)
{
    struct accounting *log = state;
    g_autoptr(GPtrArray) entries = g_ptr_array_new();
    GHashTableIter iterator;
    void *entry;

    unread_warn(&log->unread, "accounting record", log->workload);
    if (log->span.record_count == 0)
        return 0;
    log_span_finish(&log->span, log->workload);
    g_hash_table_iter_init(&iterator, log->entries);
    while (g_hash_table_iter_next(&iterator, NULL, &entry))
        g_ptr_array_add(entries, entry);
    end_background(log, entries);
    g_ptr_array_sort(entries, compare_entries);
    for (guint i = 0; i < entries->len; i++)
        if (add_entry(log->workload, g_ptr_array_index(entries, i), err) < 0)
            return -1;
    host_use_settle(log->workload);
    return 0;
}

const struct workload_reader accounting_reader = {
    .format = WORKLOAD_LOG,
    .title = "an accounting log",
    .recognises = recognises,
    .create = create,
    .read = read_log,
    .finish = finish,
    .destroy = destroy,
};
