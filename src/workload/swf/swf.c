/* swf.c - the Standard Workload Format of the Parallel Workloads Archive. */
#include "workload/swf/swf.h"

#include "workload/format/reader.h"
#include "workload/format/unread.h"
#include "workload/swf/bursts.h"
#include "workload/swf/header.h"
#include "workload/swf/repeats.h"
#include "workload/swf/request.h"

#include <string.h>

#define BLANKS " \t"
#define SMALL_NUMBERS 1000

enum status {
    STATUS_FAILED = 0,
    STATUS_PART = 2,
    STATUS_LAST_PART = 3,
    STATUS_LAST_PART_FAILED = 4,
    STATUS_CANCELLED = 5
};

/* The numbers of one line; -1 for what is not known. */
struct entry {
    const struct fields *fields;
    int64_t submit, wait, runtime, walltime, status;
    int32_t cores;
    bool allocated; /* it was given processors */
};

struct swf {
    struct workload *workload;
    GArray *traces, *bursts;
    struct unread unread;
    int32_t names[SMALL_NUMBERS];  /* 1 + the name of each such number, once it has come */
    int32_t shapes[SMALL_NUMBERS]; /* likewise, the shape of so many cores and nothing else */
    int32_t partition;             /* the first, or NONE */
    bool several_partitions;
    int64_t partitioned, extended; /* jobs with a partition; with fields of unknown meaning */

    /* Of the file in hand: */
    struct trace trace;
    GHashTable *rows;   /* id -> 1 + its last row */
    int32_t indexed;    /* the rows below this are in rows */
    GHashTable *pieced; /* the set of 1 + each row that is made of parts alone */
};

/* ---- Telling the format ---- */

static bool recognises(const char *line)
{
    return *line == ';' ? swf_header_recognises(line) : fields_are_job(line);
}

static bool is_comment(const char *line)
{
    const char first = line[strspn(line, BLANKS)];

    return first == ';' || first == '#';
}

/* A table can have as many numbers, but hardly its first four columns in the order of a trace,
 * together with a -1 or without a size that it knows. */
bool swf_has_column_names(const char *line, const char *rest)
{
    while (*(rest += strspn(rest, BLANKS "\r\n")) && is_comment(rest))
        rest += strcspn(rest, "\r\n");

    g_autofree char *next = g_strndup(rest, strcspn(rest, "\r\n"));
    const GRegexCompileFlags flags = G_REGEX_RAW | G_REGEX_CASELESS;

    return fields_are_job(next) &&
           (is_comment(line) ||
            (g_regex_match_simple("^[^,;\t]*[,;\t]\\W*sub[^,;\t]*[,;\t]\\W*wait", line, flags, 0) &&
             (strstr(next, "-1") || !g_regex_match_simple("\\b(cores|nodes)\\b", line, flags, 0))));
}

/* ---- One job ---- */

/* Most names are small numbers, which need no hashing. */
static int32_t read_name(struct swf *swf, const char *word)
{
    const char *end = word;
    int32_t number = 0;

    if (*word == '-')
        return NONE;
    while ((unsigned)(*end - '0') < 10 && number < SMALL_NUMBERS)
        number = number * 10 + (*end++ - '0');
    if (*end || *word == '0' || number >= SMALL_NUMBERS)
        return names_add(swf->workload->names, word);
    if (!swf->names[number])
        swf->names[number] = 1 + names_add(swf->workload->names, word);
    return swf->names[number] - 1;
}

static int read_entry(const struct fields *fields, struct entry *entry, struct error *err)
{
    int64_t given;
    int64_t asked;

    if (fields_number(fields, FIELD_SUBMIT, &entry->submit, err) < 0 ||
        fields_number(fields, FIELD_WAIT, &entry->wait, err) < 0 ||
        fields_number(fields, FIELD_RUNTIME, &entry->runtime, err) < 0 ||
        fields_number(fields, FIELD_PROCESSORS, &given, err) < 0 ||
        fields_number(fields, FIELD_ASKED_PROCESSORS, &asked, err) < 0 ||
        fields_number(fields, FIELD_ASKED_TIME, &entry->walltime, err) < 0 ||
        fields_number(fields, FIELD_STATUS, &entry->status, err) < 0)
        return -1;

    const int64_t cores = (MAX(asked > 0 ? asked : given, 0) + FACTOR_ONE - 1) / FACTOR_ONE;

    if (cores > SHAPE_MAX_CORES)
        return error_set(err, ERR_LIMIT, "a job may have at most %d processors", SHAPE_MAX_CORES);
    entry->fields = fields;
    entry->cores = (int32_t)cores;
    entry->allocated = given > 0;
    entry->status = entry->status < 0 ? -1 : entry->status / FACTOR_ONE;
    return 0;
}

/* Its wait then lasted until it was cancelled. */
static bool never_started(const struct entry *entry)
{
    return entry->status == STATUS_CANCELLED &&
           (entry->runtime < 0 || (entry->runtime == 0 && !entry->allocated));
}

static bool is_part(const struct entry *entry)
{
    return entry->status >= STATUS_PART && entry->status <= STATUS_LAST_PART_FAILED;
}

static const char *find_fault(const struct entry *entry)
{
    if (entry->submit < 0)
        return "no submit time";
    if (entry->runtime < 0 && !never_started(entry))
        return "no run time";
    if (entry->cores < 1)
        return "no processors";
    return never_started(entry) && entry->wait < 0 ? "cancelled at an unknown time" : NULL;
}

static int32_t add_shape(struct swf *swf, const struct fields *fields, int32_t cores)
{
    if (cores >= SMALL_NUMBERS || *fields->words[FIELD_ASKED_MEMORY] != '-' ||
        fields_are_aleas(fields))
        return swf_request_shape(swf->workload, fields, cores);
    if (!swf->shapes[cores])
        swf->shapes[cores] = 1 + workload_add_cores(swf->workload, cores);
    return swf->shapes[cores] - 1;
}

static int32_t add_traits(struct swf *swf, const struct entry *entry)
{
    const struct fields *fields = entry->fields;
    const bool named_queue = fields_are_aleas(fields) && fields->count > FIELD_QUEUE_NAME;
    struct job_traits traits = JOB_TRAITS_INIT;

    traits.user = read_name(swf, fields->words[FIELD_USER]);
    traits.group = read_name(swf, fields->words[FIELD_GROUP]);
    traits.queue = read_name(swf, fields->words[named_queue ? FIELD_QUEUE_NAME : FIELD_QUEUE]);
    traits.partition = read_name(swf, fields->words[FIELD_PARTITION]);
    traits.shape = add_shape(swf, fields, entry->cores);
    traits.exit_status = entry->status == STATUS_FAILED || entry->status == STATUS_CANCELLED ||
                         entry->status == STATUS_LAST_PART_FAILED;
    traits.background = never_started(entry) ? BACKGROUND_DELETED : BACKGROUND_NONE;
    if (traits.partition != NONE && swf->partitioned++ == 0)
        swf->partition = traits.partition;
    swf->several_partitions |= traits.partition != NONE && traits.partition != swf->partition;
    return workload_add_traits(swf->workload, &traits);
}

/* The last row of this file with that id, or NONE. Few traces ask, so only they pay for the index.
 */
static int32_t find_row(struct swf *swf, const char *id)
{
    for (; swf->indexed < swf->workload->job_count; swf->indexed++)
        g_hash_table_insert(swf->rows, g_strdup(workload_id(swf->workload, swf->indexed)),
                            GINT_TO_POINTER(swf->indexed + 1));
    return GPOINTER_TO_INT(g_hash_table_lookup(swf->rows, id)) - 1;
}

/* Jobs count from 1, so 0 names none. Alea fills both fields with 1. */
static int read_preceding(struct swf *swf, const struct fields *fields, struct job_needs *needs,
                          struct error *err)
{
    const char *id = fields->words[FIELD_PRECEDING];
    int64_t think_time;

    if (*id == '-' || strcmp(id, "0") == 0 || fields_are_aleas(fields))
        return 0;
    if (fields_number(fields, FIELD_THINK_TIME, &think_time, err) < 0)
        return -1;

    const int32_t parent = find_row(swf, id);

    if (parent == NONE)
        workload_count_unused(swf->workload, "preceding job (field 17) that is no earlier job", 1);
    else
        workload_add_link(swf->workload, needs,
                          (struct workload_link){ MAX(think_time, 0), parent, DEPEND_ANY, 0 });
    return 0;
}

static struct workload_job job_of(struct swf *swf, const struct entry *entry)
{
    return (struct workload_job){ .submit = entry->submit,
                                  .runtime = MAX(entry->runtime, 0),
                                  .walltime = MAX(MAX(entry->walltime, entry->runtime), 0),
                                  .traits = add_traits(swf, entry) };
}

static struct recorded_run run_of(const struct entry *entry)
{
    const bool started = entry->wait >= 0 && !never_started(entry);

    return (struct recorded_run){ .eligible = entry->submit,
                                  .start = started ? entry->submit + entry->wait : NEVER };
}

static int add_job(struct swf *swf, const struct entry *entry, struct error *err)
{
    const struct recorded_run run = run_of(entry);
    struct job_needs needs = JOB_NEEDS_INIT;

    if (read_preceding(swf, entry->fields, &needs, err) < 0)
        return -1;
    if (never_started(entry))
        needs.cancel = entry->wait;
    swf->extended += entry->fields->count > FIELD_COUNT && !fields_are_aleas(entry->fields);
    return workload_add_job(swf->workload, entry->fields->words[FIELD_ID], job_of(swf, entry), &run,
                            needs.after.count > 0 || needs.cancel != NEVER ? &needs : NULL, err);
}

/* ---- Jobs that ran in parts ---- */

static void add_part(struct swf *swf, int32_t row, const struct entry *entry)
{
    struct job_traits traits = *workload_traits(swf->workload, row);
    struct workload_job *job = compact_edit(swf->workload->jobs, row);

    traits.exit_status = entry->status == STATUS_LAST_PART_FAILED;
    job->traits = workload_add_traits(swf->workload, &traits);
    job->runtime = MIN(job->runtime + MAX(entry->runtime, 0), TIME_MAX);
    job->walltime = MAX(job->walltime, job->runtime);
}

static void replace_parts(struct swf *swf, int32_t row, const struct entry *summary)
{
    struct workload_job job = job_of(swf, summary);

    job.id = workload_job(swf->workload, row).id;
    *(struct workload_job *)compact_edit(swf->workload->jobs, row) = job;
    *(struct recorded_run *)compact_edit(swf->workload->runs, row) = run_of(summary);
    g_hash_table_remove(swf->pieced, GINT_TO_POINTER(row + 1));
}

static void note_burst(struct swf *swf, int32_t row, const struct entry *entry)
{
    const int64_t submit = workload_job(swf->workload, row).submit;
    const struct burst burst = {
        .row = row,
        .last = entry->status != STATUS_PART,
        .wait = MAX(entry->wait, 0),
        .since = entry->submit >= submit ? entry->submit - submit + MAX(entry->wait, 0) : -1,
        .runtime = MAX(entry->runtime, 0),
    };

    g_array_append_val(swf->bursts, burst);
}

/* A job's summary line, if it has one, is the job; otherwise its parts add up to it. */
static int read_job(struct swf *swf, const struct fields *fields, struct error *err)
{
    struct entry entry;

    if (read_entry(fields, &entry, err) < 0)
        return -1;

    const bool may_continue = is_part(&entry) || g_hash_table_size(swf->pieced) > 0;
    const int32_t row = may_continue ? find_row(swf, fields->words[FIELD_ID]) : NONE;
    const bool pieced = row != NONE && g_hash_table_contains(swf->pieced, GINT_TO_POINTER(row + 1));
    const char *fault = find_fault(&entry);

    if (row != NONE && is_part(&entry)) {
        note_burst(swf, row, &entry);
        if (pieced)
            add_part(swf, row, &entry);
    } else if (fault) {
        workload_skip(swf->workload, MAX(entry.submit, 0), fault);
    } else if (pieced && !never_started(&entry)) {
        replace_parts(swf, row, &entry);
    } else if (add_job(swf, &entry, err) < 0) {
        return -1;
    } else if (is_part(&entry)) {
        g_hash_table_add(swf->pieced, GINT_TO_POINTER(swf->workload->job_count));
        note_burst(swf, swf->workload->job_count - 1, &entry);
    }
    return 0;
}

/* ---- Files ---- */

/* A line may have fields of its own after the standard's, but not a second job. */
static bool is_job(const struct fields *fields)
{
    return fields->count >= FIELD_COUNT && !g_ascii_isalpha(*fields->words[FIELD_SUBMIT]) &&
           (fields->count < FIELD_MAX || !fields_are_numbers(fields, FIELD_COUNT, FIELD_MAX));
}

static bool names_columns(const struct swf *swf, const char *line)
{
    return swf->workload->job_count == swf->trace.jobs.first &&
           g_regex_match_simple("^\\D.*\\Wsub.*\\W(run|exec)", line, G_REGEX_RAW | G_REGEX_CASELESS,
                                0);
}

static int read_line(struct swf *swf, char *line, const struct lines *lines, struct error *err)
{
    struct fields fields;

    while (*line == ' ' || *line == '\t')
        line++;
    if (*line == ';')
        return swf_header_read(swf->workload, &swf->trace, line + 1, err);
    if (!g_ascii_isdigit(*line) && (*line == '#' || names_columns(swf, line)))
        return 0;
    fields_split(&fields, line);
    if (is_job(&fields))
        return read_job(swf, &fields, err);
    if (fields.count > 0)
        unread_add(lines_unterminated(lines) && g_ascii_isdigit(*line) ? &swf->unread.cut
                                                                       : &swf->unread.stray,
                   lines);
    return 0;
}

static int read_trace(void *state, struct lines *lines, struct error *err)
{
    struct swf *swf = state;
    const struct workload *workload = swf->workload;
    struct trace *trace = &swf->trace;
    char *line;
    int status;

    *trace = (struct trace){ .jobs.first = workload->job_count,
                             .skipped.first = workload->skipped.count,
                             .epoch = NEVER };
    swf->indexed = workload->job_count;
    g_hash_table_remove_all(swf->rows);
    g_hash_table_remove_all(swf->pieced);
    while ((status = lines_next(lines, &line, err)) > 0)
        if (read_line(swf, line, lines, err) < 0)
            return lines_blame(lines, err);
    trace->jobs.count = workload->job_count - trace->jobs.first;
    trace->skipped.count = workload->skipped.count - trace->skipped.first;
    g_array_append_val(swf->traces, *trace);
    return status;
}

static void *create(struct workload *workload, G_GNUC_UNUSED const struct topology *grid)
{
    struct swf *swf = g_new(struct swf, 1);

    *swf = (struct swf){ .workload = workload,
                         .traces = g_array_new(FALSE, FALSE, sizeof(struct trace)),
                         .bursts = g_array_new(FALSE, FALSE, sizeof(struct burst)),
                         .rows = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                         .pieced = g_hash_table_new(NULL, NULL) };
    return swf;
}

static int finish(void *state, struct error *err)
{
    struct swf *swf = state;

    unread_warn(&swf->unread, "job of 18 numbers", swf->workload);
    workload_count_unused(swf->workload, "fields after the 18th", swf->extended);
    workload_count_unused(swf->workload, "partition (field 16), but for --sites-from",
                          swf->several_partitions ? swf->partitioned : 0);
    swf_set_clock(swf->workload, (const struct trace *)swf->traces->data, swf->traces->len);
    repeats_rename(swf->workload);
    return bursts_apply(swf->workload, swf->bursts, err);
}

static void destroy(void *state)
{
    struct swf *swf = state;

    g_array_unref(swf->traces);
    g_array_unref(swf->bursts);
    g_hash_table_destroy(swf->rows);
    g_hash_table_destroy(swf->pieced);
    g_free(swf);
}

const struct workload_reader swf_reader = {
    .format = WORKLOAD_SWF,
    .title = "an SWF trace",
    .recognises = recognises,
    .create = create,
    .read = read_trace,
    .finish = finish,
    .destroy = destroy,
};
