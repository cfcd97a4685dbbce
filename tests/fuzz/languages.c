/* languages.c - scripts, the values of a job, qmgr's statements, RSL and a site's settings. */
#include "base/row_codec.h"
#include "batch/attributes/attribute_list.h"
#include "batch/request/implied_select.h"
#include "batch/request/submission.h"
#include "cmd/qmgr/statement.h"
#include "engine/engine.h"
#include "gridfile/grid_file.h"
#include "lib/base/job_id.h"
#include "lib/base/variables.h"
#include "lib/script/array_range.h"
#include "lib/script/depend.h"
#include "lib/script/directives.h"
#include "lib/script/job_values.h"
#include "lib/script/openpbs_options.h"
#include "lib/script/openpbs_resources.h"
#include "lib/script/script.h"
#include "lib/script/site_settings.h"
#include "tests/fuzz/targets.h"
#include "workload/rsl/rsl.h"

#include <string.h>

static void discard(G_GNUC_UNUSED const struct record *record, G_GNUC_UNUSED void *context)
{
}

/* As a lenient and as a strict server would. Returns whether the former accepts the job. */
static bool submit(const struct attribute_list *attributes)
{
    static struct submission_context context;
    static struct engine *engine;
    bool accepted = false;

    if (!engine) {
        struct grid_options options;

        engine_options_init(&options);
        context.topology = grid_file_builtin(NULL, NULL);
        engine = engine_create(context.topology, &options, 0, (struct record_sink){ discard, NULL },
                               NULL);
        context.grid = engine_grid(engine);
    }
    for (int lenient = 0; lenient < 2; lenient++) {
        struct submission submission;
        struct error err = { 0 };

        context.lenient = lenient;
        accepted = submission_build(&submission, attributes, &context, &err) == 0;
        g_assert(accepted ? shape_cores(&submission.shape) > 0 : *err.message);
        submission_clear(&submission);
    }
    return accepted;
}

bool fuzz_directives(const char *data, size_t size)
{
    struct fuzz_file file = fuzz_file_open(data, size);
    struct script script;
    struct job_request request = { 0 };
    struct error err = { 0 };
    const bool read = script_load(&script, file.path, &err) == 0 &&
                      directives_read(&request, script.text, &err) == 0;
    const bool accepted = read && submit(&request.attributes);

    g_assert(read || *err.message);
    job_request_clear(&request);
    script_clear(&script);
    fuzz_file_close(&file);
    return accepted;
}

static bool imply_select(struct attribute_list *job)
{
    static struct submission_context context;
    struct error err = { 0 };

    if (!context.topology)
        context.topology = grid_file_builtin(NULL, NULL);

    const bool accepted = implied_select_undo(job, &context, &err) == 0 &&
                          implied_select_make(job, &context, &err) == 0;

    g_assert(accepted || err.pbs_code);
    return accepted;
}

/* What a server makes of the resources, which it does again at each change of the job. */
static bool admit_as_openpbs(struct attribute_list *job)
{
    if (!attributes_find(job, RESOURCE_LIST, "select"))
        list_set(job, RESOURCE_LIST, "ncpus", "1");
    if (!imply_select(job))
        return false;

    g_autofree char *select = g_strdup(attributes_value(job, RESOURCE_LIST, "select"));

    g_assert(openpbs_resource_check("select", select, NULL) == 0);
    g_assert(imply_select(job));
    g_assert_cmpstr(select, ==, attributes_value(job, RESOURCE_LIST, "select"));
    submit(job);
    return true;
}

bool fuzz_openpbs(const char *data, size_t size)
{
    struct fuzz_file file = fuzz_file_open(data, size);
    struct script script;
    struct job_request request = { .dialect = DIALECT_OPENPBS };
    struct error err = { 0 };
    const bool read = script_load(&script, file.path, &err) == 0 &&
                      directives_read(&request, script.text, &err) == 0 &&
                      openpbs_options_finish(&request, &err) == 0;
    const bool accepted = read && admit_as_openpbs(&request.attributes);

    g_assert(read || *err.message);
    job_request_clear(&request);
    script_clear(&script);
    fuzz_file_close(&file);
    return accepted;
}

/* A quantity is read back exactly from the text that is written for it. */
static void check_quantity(const char *text, int (*parse)(const char *, int64_t *, struct error *),
                           struct unit_text (*format)(int64_t))
{
    int64_t value;
    int64_t again;

    if (parse(text, &value, NULL) == 0)
        g_assert(value >= 0 && parse(format(value).text, &again, NULL) == 0 && again == value);
}

static void read_as_every_value(const char *text)
{
    g_autofree char *entry = g_strdup(text);
    struct array_range range;
    struct depend_list terms;
    struct job_id id;
    struct destination destination;
    struct error err;

    check_quantity(text, parse_time, format_seconds);
    check_quantity(text, parse_size, format_size);
    check_quantity(text, parse_rate, format_rate);
    check_quantity(text, parse_factor, format_seconds);
    array_range_parse(&range, text, &err);
    array_range_clear(&range);
    depend_parse(&terms, text, &err);
    depend_clear(&terms);
    job_id_parse(text, &id, &err);
    destination_parse(text, &destination, &err);
    while (variable_read(&text, entry))
        continue;
}

/* Lines of NAME=VALUE or NAME.RESOURCE=VALUE, as a client that checks nothing would send them. */
bool fuzz_resources(const char *data, size_t size)
{
    g_autofree char *text = g_strndup(data, size);
    struct attribute_list attributes = { 0 };

    for (char *rest = text, *value; (value = strsep(&rest, "\n"));) {
        char *resource = strsep(&value, "=");
        const char *name = strsep(&resource, ".");

        if (value) {
            read_as_every_value(value);
            attributes_append(&attributes, name, resource, value);
        }
    }

    const bool accepted = submit(&attributes);

    attributes_clear(&attributes);
    return accepted;
}

bool fuzz_qmgr(const char *data, size_t size)
{
    g_autofree char *text = g_strndup(data, size);
    bool accepted = true;

    for (char *rest = text; rest;) {
        for (const char *line = strsep(&rest, "\n"); *line;) {
            const char *before = line;
            struct statement statement;

            if (!statement_read(&statement, &line)) {
                g_assert(statement.problem && statement.mistake <= strlen(statement.text));
                accepted = false;
            } else if (statement.names_last) {
                statement_names_to_attributes(&statement);
            }
            g_assert(line > before && statement.length <= strlen(statement.text));
            statement_clear(&statement);
        }
    }
    return accepted;
}

bool fuzz_rsl(const char *data, size_t size)
{
    g_autofree char *text = g_strndup(data, size);
    g_autoptr(GString) script = g_string_new(NULL);
    struct job_request request = { 0 };
    struct error err = { 0 };
    const bool recognised = rsl_recognises(text);
    const bool read = rsl_read(&request, text, script, &err) == 0;
    const bool accepted = read && submit(&request.attributes) && recognised;

    g_assert(read || *err.message);
    job_request_clear(&request);
    return accepted;
}

bool fuzz_row(const char *data, size_t size)
{
    g_auto(row_codec_t) codec = { 0 };
    g_auto(row_codec_t) again = { 0 };

    if (!codec_parse(&codec, data, size))
        return false;

    /* The names that the store writes never need an escape. */
    for (int32_t i = 0; i < codec.count; i++)
        if (codec.fields[i].name && strpbrk(codec.fields[i].name, "\"\\"))
            return true;

    g_autofree char *text = codec_format(&codec);
    const bool read_again = codec_parse(&again, text, strlen(text));

    g_assert(read_again && again.count == codec.count);
    return true;
}

bool fuzz_settings(const char *data, size_t size)
{
    struct fuzz_file file = fuzz_file_open(data, size);
    struct attribute_list settings = { 0 };
    struct error err = { 0 };
    const bool accepted = site_settings_load(&settings, file.path, &err) == 0;

    g_assert(accepted || *err.message);
    for (size_t i = 0; i < settings.count; i++)
        g_assert(*settings.items[i].name && !strpbrk(settings.items[i].value, "#\n"));
    attributes_clear(&settings);
    fuzz_file_close(&file);
    return accepted;
}
