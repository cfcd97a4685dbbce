#include "batch/request/request.h"

#include "base/array.h"
#include "lib/base/pbs_error.h"
#include "lib/script/job_values.h"

#include <string.h>

#define MAX_NOTES 100

const struct attribute *request_resource(const struct request *request, const char *name)
{
    return attributes_find(request->attributes, RESOURCE_LIST, name);
}

const char *request_setting(const struct request *request, const char *name)
{
    const struct attribute_list *server = request->context->server;

    return server ? attributes_value(server, name, NULL) : NULL;
}

static int64_t amount(const struct request *request, const char *name,
                      int (*parse)(const char *, int64_t *, struct error *))
{
    const struct attribute *given = request_resource(request, name);
    int64_t value = 0;

    if (given)
        parse(given->value, &value, NULL);
    return value;
}

static int parse_count(const char *text, int64_t *count, struct error *err)
{
    g_autofree char *number = g_strndup(text, strcspn(text, ":")); /* GPUs may have a mode */

    return parse_integer(number, 0, INT32_MAX, count, err);
}

int64_t request_time(const struct request *request, const char *name)
{
    return amount(request, name, parse_time);
}

int64_t request_size(const struct request *request, const char *name)
{
    return amount(request, name, parse_size);
}

int32_t request_count(const struct request *request, const char *name)
{
    return (int32_t)amount(request, name, parse_count);
}

G_GNUC_PRINTF(4, 0)
static void add_note(struct submission *submission, const struct attribute *about, bool ignored,
                     const char *format, va_list args)
{
    if (submission->notes.count > MAX_NOTES)
        return;

    const struct submission_note note = {
        .line = about ? about->line : 0,
        .ignored = ignored,
        .text = submission->notes.count < MAX_NOTES ? g_strdup_vprintf(format, args)
                                                    : g_strdup("further notes are left out"),
    };

    for (int32_t i = 0; i < submission->notes.count; i++) {
        if (strcmp(submission->notes.items[i].text, note.text) == 0) {
            g_free(note.text);
            return;
        }
    }
    LIST_APPEND(submission->notes, note);
}

void request_ignore(struct request *request, const struct attribute *about, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    add_note(request->submission, about, true, format, args);
    va_end(args);
}

void request_assume(struct request *request, const struct attribute *about, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    add_note(request->submission, about, false, format, args);
    va_end(args);
}

int request_blame(struct request *request, const struct attribute *about, int32_t pbs_code)
{
    request->submission->error_line = about ? about->line : 0;
    request->err->pbs_code = pbs_code;
    if (pbs_code == PBSE_BADATVAL && about && about->resource)
        return error_classify(request->err, REFUSAL_RESOURCE_VALUE, about->resource);
    if (pbs_code == PBSE_EXCQRESC)
        return error_classify(request->err, REFUSAL_NO_FEASIBLE_NODES, NULL);
    return pbs_code == PBSE_NOATTR ? error_classify(request->err, REFUSAL_UNKNOWN_ATTRIBUTE, NULL)
                                   : -1;
}

bool value_is_true(const char *value)
{
    g_autofree char *lower = g_ascii_strdown(value, -1);

    return word_listed("true t yes y 1", lower);
}

void chunk_require(struct chunk *chunk, const char *property)
{
    g_autofree char *before = chunk->properties;

    chunk->properties = before ? g_strconcat(before, ":", property, NULL) : g_strdup(property);
}

void shape_require(struct shape *shape, const char *property)
{
    for (int32_t i = 0; i < shape->chunk_count; i++)
        chunk_require(&shape->chunks[i], property);
}

bool request_pin(const struct request *request, struct chunk *chunk, const char *name)
{
    const struct topology *topology = request->context->topology;

    if (!chunk->host && topology_find_node(topology, name) != NONE)
        chunk->host = g_strdup(name);
    else if (topology_find_site(topology, name) != NONE || topology_any_node_has(topology, name) ||
             request->context->any_name)
        chunk_require(chunk, name);
    else
        return false;
    return true;
}

void request_prefer(struct request *request, const struct attribute *about, struct chunk *chunk,
                    const char *names)
{
    g_auto(GStrv) each = g_strsplit_set(names, ":&,", -1);

    for (char **name = each; *name; name++)
        if (!request_pin(request, chunk, *name))
            request_ignore(request, about, "%s %s ignored: this grid has none of that name",
                           about->resource ? about->resource : "feature", *name);
}

int request_check_cores(struct request *request, const struct attribute *about, int64_t cores)
{
    if (cores <= SHAPE_MAX_CORES)
        return 0;
    error_set(request->err, ERR_LIMIT, "a job may have at most %d cores", SHAPE_MAX_CORES);
    return request_blame(request, about, PBSE_EXCQRESC);
}

int request_lacks(struct request *request, const struct attribute *about, const char *what,
                  const char *name)
{
    if (request->context->lenient) {
        request_ignore(request, about, "%s %s ignored: this grid has none of that name", what,
                       name);
        return 0;
    }
    error_set(request->err, ERR_LIMIT, "cannot locate feasible nodes: this grid has no %s %s", what,
              name);
    return request_blame(request, about, PBSE_EXCQRESC);
}
