#include "cmd/common/job_attributes.h"

#include "cmd/common/command.h"
#include "lib/base/variables.h"
#include "lib/wire/parts.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A job's private folder will be gone when a job that is submitted from there needs it. */
static void leave_job_folder(struct submit_origin *origin)
{
    const char *own = getenv("PBS_JOBDIR");
    const char *lasting = getenv(PART_STANDS_FOR);
    const size_t length = own ? strlen(own) : 0;

    if (!own || !lasting || strncmp(origin->folder, own, length) != 0)
        return;

    char *rest = need_memory(strdup(origin->folder + length));
    snprintf(origin->folder, sizeof origin->folder, "%s%s", lasting, rest);
    free(rest);
}

int origin_find(struct submit_origin *origin, struct error *err)
{
    if (gethostname(origin->host, sizeof origin->host) < 0 ||
        !getcwd(origin->folder, sizeof origin->folder))
        return error_set(err, ERR_SYSTEM, "cannot tell the working directory: %s", strerror(errno));
    /* On a small OpenPBS cluster, people work on the server's host. */
    if (command_is_openpbs())
        snprintf(origin->host, sizeof origin->host, "%.*s", HOST_NAME_MAX, command_server_name());
    leave_job_folder(origin);
    return 0;
}

bool is_folder(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

void value_open(struct value *value)
{
    value->stream = need_memory(open_memstream(&value->text, &value->length));
}

void value_close(struct value *value, struct attribute_list *list, const char *name)
{
    if (fclose(value->stream) != 0)
        need_memory(NULL);
    if (value->length)
        need_memory(attributes_set(list, name, NULL, value->text));
    free(value->text);
}

void value_separate(struct value *value, char separator)
{
    if (ftell(value->stream) > 0)
        fputc(separator, value->stream);
}

void value_add_absolute(struct value *value, const struct submit_origin *origin, const char *path)
{
    /* The node expands $HOME. */
    const bool absolute = *path == '/' || strncmp(path, "$HOME", strlen("$HOME")) == 0 ||
                          strncmp(path, "${HOME}", strlen("${HOME}")) == 0;

    if (absolute)
        fputs(path, value->stream);
    else if (strcmp(path, ".") == 0)
        fputs(origin->folder, value->stream);
    else
        fprintf(value->stream, "%s/%s", strcmp(origin->folder, "/") == 0 ? "" : origin->folder,
                path);
}

void value_add_variable(struct value *value, const char *name, const char *text)
{
    if (!text)
        return;
    value_separate(value, ',');
    variable_write(value->stream, name, text);
}

/* As host:/path, with a final slash for a folder. */
static void resolve_stream_path(struct attribute_list *sent, const char *name,
                                const struct submit_origin *origin)
{
    const char *given = attributes_value(sent, name, NULL);
    struct value value;

    if (!given)
        return;

    const size_t host_length = strcspn(given, ":/");
    const bool has_host = host_length && given[host_length] == ':' && given[host_length + 1];
    const char *path = has_host ? given + host_length + 1 : given;

    value_open(&value);
    if (has_host)
        fprintf(value.stream, "%.*s:", (int)host_length, given);
    else
        fprintf(value.stream, "%s:", origin->host);
    value_add_absolute(&value, origin, path);
    if (path[strlen(path) - 1] != '/' && is_folder(path))
        fputc('/', value.stream);
    value_close(&value, sent, name);
}

static void join_staged_files(struct attribute_list *sent, const struct attribute_list *given,
                              const char *name)
{
    struct value files;

    value_open(&files);
    for (size_t i = 0; i < given->count; i++) {
        if (strcmp(given->items[i].name, name) == 0) {
            value_separate(&files, ',');
            fputs(given->items[i].value, files.stream);
        }
    }
    value_close(&files, sent, name);
}

enum given_kind { PLAIN_ATTRIBUTE, DIRECTIVE_RESOURCE, COMMAND_LINE_RESOURCE };

static enum given_kind kind_of(const struct attribute *item)
{
    if (!item->resource)
        return PLAIN_ATTRIBUTE;
    return item->line ? DIRECTIVE_RESOURCE : COMMAND_LINE_RESOURCE;
}

static void add_given(struct attribute_list *sent, const struct attribute_list *given,
                      enum given_kind kind)
{
    for (size_t i = 0; i < given->count; i++) {
        const struct attribute *item = &given->items[i];

        if (kind_of(item) == kind)
            need_memory(attributes_set(sent, item->name, item->resource, item->value));
    }
}

void add_given_resources(struct attribute_list *sent, const struct attribute_list *given)
{
    add_given(sent, given, DIRECTIVE_RESOURCE);
    add_given(sent, given, COMMAND_LINE_RESOURCE);
}

void add_given_attributes(struct attribute_list *sent, const struct attribute_list *given,
                          const struct submit_origin *origin)
{
    add_given(sent, given, PLAIN_ATTRIBUTE);
    join_staged_files(sent, given, ATTR_stagein);
    join_staged_files(sent, given, ATTR_stageout);
    resolve_stream_path(sent, ATTR_o, origin);
    resolve_stream_path(sent, ATTR_e, origin);
}
