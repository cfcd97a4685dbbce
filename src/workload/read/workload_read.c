#include "workload/read/workload_read.h"

#include "lib/base/plain_text.h"
#include "workload/format/reader.h"
#include "workload/read/sources.h"
#include "workload/swf/swf.h"

#include <inttypes.h>
#include <string.h>

/* How far down a title, a header or damage may push the first line that tells the format. */
#define DETECTION_LINES 1000
#define CAUSES_LISTED 3

static const struct workload_reader *const readers[] = { &workflow_reader, &accounting_reader,
                                                         &swf_reader, &job_table_reader, NULL };

struct reading {
    struct workload *workload;
    const struct topology *grid;
    const struct workload_reader *reader;
    void *state;
    GString *fingerprint;
    const char *first_path; /* the file that chose the reader */
};

static const struct workload_reader *detect(const char *head, size_t length)
{
    const char *const end = head + length;

    for (int32_t count = 0; head < end && count < DETECTION_LINES;) {
        const size_t width = strcspn(head, "\r\n");

        if (width > 0) {
            g_autofree char *line = g_strndup(head, width);

            for (const struct workload_reader *const *reader = readers; *reader; reader++)
                if ((*reader)->recognises(line))
                    return *reader == &job_table_reader && swf_has_column_names(line, head + width)
                               ? &swf_reader
                               : *reader;
            count++;
        }
        head += width + 1;
    }
    return NULL;
}

static const char *explain_unknown(const char *head, size_t length)
{
    if (strlen(head) < length)
        return NOT_TEXT;
    if (g_regex_match_simple("^[\\d/]+ [\\d:.]+; ?[[:xdigit:]]{2,4};", head, G_REGEX_RAW, 0))
        return "a daemon's log; the accounting logs are in server_priv/accounting";
    return "not an accounting log, an SWF trace, a workflow, or a job table with the columns id, "
           "submit and runtime";
}

static int refuse_unknown(struct reading *reading, const struct source *source,
                          const struct lines *lines, struct error *err)
{
    size_t length;
    const char *head = lines_head(lines, &length);
    const char *cause = explain_unknown(head, length);

    /* A server leaves an empty log on a day without jobs. */
    if (strspn(head, " \t\r\n") == length)
        return 0;
    if (source->named)
        return error_set(err, ERR_INVALID, "%s:1: it is %s", lines_name(lines), cause);
    workload_warn(reading->workload, "%s was not read, because it is %s", source_name(source),
                  cause);
    workload_mark_unread(reading->workload);
    return 0;
}

static int read_source(struct reading *reading, const struct source *source, struct lines *lines,
                       struct error *err)
{
    size_t length;
    const char *head = lines_head(lines, &length);
    const struct workload_reader *reader =
        begins_as_text(head, length) ? detect(head, length) : NULL;

    /* Two copies of a workflow that the user names are two runs of it. */
    if (source->copy && reader != &workflow_reader)
        return 0;
    if (!reader)
        return refuse_unknown(reading, source, lines, err);
    if (!reading->reader) {
        reading->reader = reader;
        reading->first_path = source->path;
        reading->workload->format = reader->format;
        reading->state = reader->create(reading->workload, reading->grid);
    }
    if (reader != reading->reader)
        return error_set(err, ERR_INVALID, "%s is %s, but %s is %s: replay one kind at a time",
                         reading->first_path, reading->reader->title, lines_name(lines),
                         reader->title);
    g_ptr_array_add(reading->workload->inputs, g_strdup(source->path));
    return reader->read(reading->state, lines, err);
}

/* Says what was left out, for that is the likely cause. */
static int refuse_empty(const struct workload *workload, const char *const *paths, const char *what,
                        struct error *err)
{
    g_autoptr(GString) causes = g_string_new(NULL);
    int32_t unended = 0;

    for (int32_t row = 0; row < workload->job_count; row++)
        unended += workload_traits(workload, row)->background == BACKGROUND_UNENDED;
    if (unended > 0)
        g_string_append_printf(causes, "; jobs that start and never end: %d", unended);
    if (workload->skipped.count > 0)
        g_string_append_printf(causes, "; skipped records: %d, the first for this reason: %s",
                               workload->skipped.count, workload->skipped.items[0].reason);
    for (guint i = 0; i < MIN(workload->unread->len, CAUSES_LISTED); i++)
        g_string_append_printf(causes, "; %s", (const char *)workload->unread->pdata[i]);
    return error_set(err, ERR_INVALID, "%s%s: there is no %s%s",
                     g_strcmp0(*paths, "-") == 0 ? "standard input" : *paths,
                     paths[1] ? " and the others" : "", what, causes->str);
}

static struct workload *require_job(struct workload *workload, const char *const *paths,
                                    struct error *err)
{
    if (!workload)
        return NULL;
    for (int32_t row = 0; row < workload->job_count; row++)
        if (!workload_traits(workload, row)->background)
            return workload;
    refuse_empty(workload, paths, "usable job", err);
    workload_destroy(workload);
    return NULL;
}

static int read_all(struct reading *reading, const char *const *paths, struct progress progress,
                    struct error *err)
{
    g_autoptr(GArray) sources = sources_list(paths, err);

    if (!sources)
        return -1;
    for (guint i = 0; i < sources->len; i++) {
        const struct source *source = &g_array_index(sources, struct source, i);

        if (source->copy && !source->named)
            continue;

        struct lines *lines = lines_open(source->path, progress, err);
        unsigned long crc = 0;

        if (lines && reading->fingerprint)
            lines_keep_checksum(lines, &crc);

        const int status = lines ? read_source(reading, source, lines, err) : -1;

        if (lines && reading->fingerprint)
            g_string_append_printf(reading->fingerprint, "%lx/%" PRId64 " ", crc,
                                   lines_number(lines));
        lines_close(lines);
        if (status < 0)
            return -1;
    }
    if (!reading->reader)
        return refuse_empty(reading->workload, paths,
                            "accounting log, SWF trace, job table or workflow", err);
    if (reading->reader->finish(reading->state, err) < 0)
        return -1;
    workload_finish(reading->workload);
    return 0;
}

static struct workload *read_paths(const char *const *paths, const struct topology *grid,
                                   bool open_inputs, struct progress progress, GString *fingerprint,
                                   struct error *err)
{
    struct reading reading = {
        .fingerprint = fingerprint,
        .workload = workload_create(),
        .grid = grid,
    };

    reading.workload->open_inputs = open_inputs;

    const int status = read_all(&reading, paths, progress, err);

    if (reading.reader)
        reading.reader->destroy(reading.state);
    if (status == 0)
        return reading.workload;
    workload_destroy(reading.workload);
    return NULL;
}

struct workload *workload_read(const char *const *paths, const struct topology *grid,
                               struct progress progress, struct error *err)
{
    return workload_read_marked(paths, grid, progress, NULL, err);
}

struct workload *workload_read_any(const char *const *paths, struct error *err)
{
    return read_paths(paths, NULL, false, (struct progress){ 0 }, NULL, err);
}

struct workload *workload_read_marked(const char *const *paths, const struct topology *grid,
                                      struct progress progress, GString *fingerprint,
                                      struct error *err)
{
    return require_job(read_paths(paths, grid, false, progress, fingerprint, err), paths, err);
}

struct workload *workload_read_workflow(const char *path, const struct topology *grid,
                                        bool open_inputs, struct error *err)
{
    const char *const paths[] = { path, NULL };
    struct workload *workload =
        read_paths(paths, grid, open_inputs, (struct progress){ 0 }, NULL, err);

    if (!workload || workload->format == WORKLOAD_TABLE || workload->format == WORKLOAD_WORKFLOW)
        return require_job(workload, paths, err);
    error_set(err, ERR_INVALID, "%s is a log or a trace, and not a workflow or a job table", path);
    workload_destroy(workload);
    return NULL;
}

bool workload_text_is_workflow(const char *text)
{
    const char *start = text + strspn(text, " \t\r\n");
    const struct workload_reader *reader = *start == '#' ? NULL : detect(text, strlen(text));

    return reader == &job_table_reader || (reader == &workflow_reader && strchr("<{", *start));
}

static bool head_passes(const char *path, bool (*test)(const char *text))
{
    struct lines *lines = g_file_test(path, G_FILE_TEST_IS_REGULAR)
                              ? lines_open(path, (struct progress){ 0 }, NULL)
                              : NULL;
    size_t length;
    const bool found = lines && test(lines_head(lines, &length));

    lines_close(lines);
    return found;
}

bool workload_file_is_workflow(const char *path)
{
    return head_passes(path, workload_text_is_workflow);
}

static bool text_is_workload(const char *text)
{
    if (g_str_has_prefix(text, "#!") || strstr(text, "#PBS"))
        return false;

    const struct workload_reader *reader = detect(text, strlen(text));

    return reader == &workflow_reader ? workload_text_is_workflow(text) : reader != NULL;
}

bool workload_path_is_workload(const char *path)
{
    return g_file_test(path, G_FILE_TEST_IS_DIR) || head_passes(path, text_is_workload);
}
