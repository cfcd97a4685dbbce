/* swf.c - the Standard Workload Format of the Parallel Workloads Archive. */
#include "text/spreadsheet.h"
#include "workload/format/reader.h"
#include "workload/format/unread.h"

#include <string.h>

/* Counted from 0; the format counts from 1. */
enum field {
    FIELD_ID = 0,
    FIELD_SUBMIT = 1,
    FIELD_WAIT = 2,
    FIELD_RUNTIME = 3,
    FIELD_PROCESSORS = 4,
    FIELD_ASKED_PROCESSORS = 7,
    FIELD_ASKED_TIME = 8,
    FIELD_STATUS = 10,
    FIELD_USER = 11,
    FIELD_QUEUE = 14,
    FIELD_PARTITION = 15,
    FIELD_COUNT = 18,
};

enum status {
    STATUS_FAILED = 0,
    STATUS_FIRST_PART = 2,
    STATUS_LAST_PART = 4,
    STATUS_CANCELLED = 5
};

/* One file's share of the workload. */
struct trace {
    struct slice jobs, skipped;
    int64_t epoch; /* its UnixStartTime, or NEVER */
    int64_t zone;
};

struct swf {
    struct workload *workload;
    GArray *traces;
    struct unread unread;
};

static bool is_separator(char c)
{
    return c == ' ' || c == '\t';
}

static bool recognises(const char *line)
{
    int32_t count = 0;

    if (*line == ';')
        return strstr(line, "MaxProcs:") || strstr(line, "MaxJobs:") || strstr(line, "Version:");
    for (const char *p = line + strspn(line, " \t"); *p; p += strspn(p, " \t"), count++) {
        const size_t length = strspn(p, "-.0123456789eE+");

        if (length == 0)
            return false;
        p += length;
    }
    return count >= FIELD_COUNT;
}

static void *create(struct workload *workload, const struct topology *grid)
{
    struct swf *swf = g_new(struct swf, 1);

    (void)grid;
    *swf = (struct swf){ .workload = workload,
                         .traces = g_array_new(FALSE, FALSE, sizeof(struct trace)) };
    return swf;
}

static void destroy(void *state)
{
    g_array_unref(((struct swf *)state)->traces);
    g_free(state);
}

/* Cuts out up to max words, and returns how many there were. */
static int32_t split(char *line, char **words, int32_t max)
{
    int32_t count = 0;

    while (count < max) {
        while (is_separator(*line))
            line++;
        if (!*line)
            break;
        words[count++] = line;
        while ((unsigned char)*line > ' ' || (*line && !is_separator(*line)))
            line++;
        if (*line)
            *line++ = '\0';
    }
    return count;
}

static int read_header(struct workload *workload, struct trace *trace, char *line,
                       struct error *err)
{
    char *key = g_strstrip(strsep(&line, ":"));
    char *words[2];
    const int32_t count = line ? split(line, words, 2) : 0;
    int64_t number;

    if (count == 0)
        return 0;
    if (g_ascii_strcasecmp(key, "MaxProcs") == 0) {
        if (parse_integer(words[0], -1, TOPOLOGY_MAX_CORES, &number, err) < 0)
            return error_prefix(err, "MaxProcs ");
        workload->pool_cores = MAX(workload->pool_cores, (int32_t)number);
    } else if (g_ascii_strcasecmp(key, "UnixStartTime") == 0) {
        parse_time(words[0], &trace->epoch, NULL);
    } else if (g_ascii_strcasecmp(key, "TimeZone") == 0) {
        if (parse_integer(words[0], -DAY / SECOND, DAY / SECOND, &number, NULL) == 0)
            trace->zone = number * SECOND;
    } else if (g_ascii_strcasecmp(key, "Partition") == 0 && count == 2) {
        const int32_t partition = names_add(workload->names, words[0]);

        g_hash_table_insert(workload->partitions, GINT_TO_POINTER(partition),
                            GINT_TO_POINTER(names_add(workload->names, words[1])));
    }
    return 0;
}

/* R writes 100000 as 1e+05. */
static bool read_fraction(const char *text, int64_t *value)
{
    g_autofree char *plain = NULL;

    notation_number(&(struct notation){ .decimal_point = true }, text, &plain, NULL);
    return !text[strspn(text, ".0123456789eE+-")] && !strpbrk(plain ? plain : text, "eE+-") &&
           parse_time(plain ? plain : text, value, NULL) == 0;
}

/* In millionths, as times are. A negative number means "not known", and gives -1. */
static int read_field(char *const *words, enum field field, int64_t *value, struct error *err)
{
    const bool negative = *words[field] == '-';
    const char *text = words[field] + negative;
    const char *p = text;

    for (*value = 0; g_ascii_isdigit(*p) && p - text < 10; p++)
        *value = *value * 10 + (*p - '0') * SECOND;
    if ((*p || p == text) && !read_fraction(text, value))
        return error_set(err, ERR_INVALID, "field %d is \"%s\", which is not a number in range",
                         (int)field + 1, words[field]);
    if (negative)
        *value = -1;
    return 0;
}

static int32_t read_name(struct workload *workload, const char *word)
{
    return *word == '-' ? NONE : names_add(workload->names, word);
}

static const char *find_fault(const int64_t *values, int64_t cores)
{
    if (values[FIELD_STATUS] >= STATUS_FIRST_PART * FACTOR_ONE &&
        values[FIELD_STATUS] <= STATUS_LAST_PART * FACTOR_ONE)
        return "part of a preempted job (its summary line is the job)";
    if (values[FIELD_SUBMIT] < 0)
        return "no submit time";
    if (values[FIELD_RUNTIME] < 0)
        return "no run time";
    return cores < 1 ? "no processors" : NULL;
}

static int add_job(struct workload *workload, char *const *words, const int64_t *values,
                   int32_t cores, struct error *err)
{
    const int64_t submit = values[FIELD_SUBMIT];
    const struct recorded_run run = {
        .eligible = submit, .start = values[FIELD_WAIT] < 0 ? NEVER : submit + values[FIELD_WAIT]
    };
    struct job_traits traits = JOB_TRAITS_INIT;

    traits.user = read_name(workload, words[FIELD_USER]);
    traits.queue = read_name(workload, words[FIELD_QUEUE]);
    traits.partition = read_name(workload, words[FIELD_PARTITION]);
    traits.shape = workload_add_cores(workload, cores);
    traits.exit_status = values[FIELD_STATUS] == STATUS_FAILED ||
                         values[FIELD_STATUS] == STATUS_CANCELLED * FACTOR_ONE;

    const struct workload_job job = {
        .submit = submit,
        .runtime = values[FIELD_RUNTIME],
        .walltime = MAX(values[FIELD_ASKED_TIME], values[FIELD_RUNTIME]),
        .traits = workload_add_traits(workload, &traits),
    };

    return workload_add_job(workload, words[FIELD_ID], job, &run, NULL, err);
}

static int read_job(struct workload *workload, char *const *words, struct error *err)
{
    int64_t values[FIELD_COUNT];
    static const enum field numbers[] = { FIELD_SUBMIT,     FIELD_WAIT,
                                          FIELD_RUNTIME,    FIELD_PROCESSORS,
                                          FIELD_ASKED_TIME, FIELD_ASKED_PROCESSORS,
                                          FIELD_STATUS };

    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        if (read_field(words, numbers[i], &values[numbers[i]], err) < 0)
            return -1;

    const int64_t asked = values[FIELD_ASKED_PROCESSORS];
    const int64_t cores = scale_up(MAX(asked > 0 ? asked : values[FIELD_PROCESSORS], 0), 1, SECOND);
    const char *fault = find_fault(values, cores);

    if (cores > SHAPE_MAX_CORES)
        return error_set(err, ERR_LIMIT, "a job may have at most %d processors", SHAPE_MAX_CORES);
    if (!fault)
        return add_job(workload, words, values, (int32_t)cores, err);
    workload_skip(workload, MAX(values[FIELD_SUBMIT], 0), fault);
    return 0;
}

/* A line may have fields of its own after the standard's, but not a second job. */
static int read_line(struct swf *swf, char *line, const struct lines *lines, struct error *err)
{
    char *words[2 * FIELD_COUNT - 1];
    const int32_t count = split(line, words, G_N_ELEMENTS(words));

    if (count == 0 || *line == '#')
        return 0;
    if (count >= FIELD_COUNT && count < (int32_t)G_N_ELEMENTS(words) &&
        !g_ascii_isalpha(*words[FIELD_SUBMIT]))
        return read_job(swf->workload, words, err);
    unread_add(lines_unterminated(lines) && g_ascii_isdigit(*line) ? &swf->unread.cut
                                                                   : &swf->unread.stray,
               lines);
    return 0;
}

static int read_trace(void *state, struct lines *lines, struct error *err)
{
    struct swf *swf = state;
    struct workload *workload = swf->workload;
    struct trace trace = { .jobs.first = workload->job_count,
                           .skipped.first = workload->skipped.count,
                           .epoch = NEVER };
    char *line;
    int status;

    while ((status = lines_next(lines, &line, err)) > 0) {
        while (is_separator(*line))
            line++;
        if ((*line == ';' ? read_header(workload, &trace, line + 1, err)
                          : read_line(swf, line, lines, err)) < 0)
            return lines_blame(lines, err);
    }
    trace.jobs.count = workload->job_count - trace.jobs.first;
    trace.skipped.count = workload->skipped.count - trace.skipped.first;
    g_array_append_val(swf->traces, trace);
    return status;
}

static void delay_trace(struct workload *workload, const struct trace *trace, int64_t delay)
{
    for (int32_t row = trace->jobs.first; row < trace->jobs.first + trace->jobs.count; row++) {
        struct workload_job *job = compact_edit(workload->jobs, row);
        struct recorded_run *run = compact_edit(workload->runs, row);

        job->submit += delay;
        run->eligible += delay;
        if (run->start != NEVER)
            run->start += delay;
    }
    for (int32_t i = 0; i < trace->skipped.count; i++)
        workload->skipped.items[trace->skipped.first + i].time += delay;
}

/* Puts every trace on the clock of the earliest. */
static int finish(void *state, struct error *err)
{
    struct swf *swf = state;
    const struct trace *traces = (const struct trace *)swf->traces->data;
    const struct trace *earliest = traces;

    (void)err;
    unread_warn(&swf->unread, "job of 18 numbers", swf->workload);
    for (guint i = 1; i < swf->traces->len; i++)
        if (traces[i].epoch < earliest->epoch)
            earliest = &traces[i];
    if (earliest->epoch == NEVER)
        return 0;
    for (guint i = 0; i < swf->traces->len; i++)
        if (traces[i].epoch != NEVER && traces[i].epoch > earliest->epoch)
            delay_trace(swf->workload, &traces[i], traces[i].epoch - earliest->epoch);
    calendar_add(&swf->workload->calendar, 0, earliest->epoch + earliest->zone);
    return 0;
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
