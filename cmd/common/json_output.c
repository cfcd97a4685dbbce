#include "cmd/common/json_output.h"

#include "cmd/common/printable.h"
#include "cmd/common/status.h"
#include "lib/base/units.h"
#include "lib/script/job_values.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

/* A job called 2024 still has a string for a name. */
static const char always_text[] =
    "Job_Name Account_Name Mail_Users User_List comment default_queue egroup euser group_list "
    "job_arguments job_array_request note project properties queue route_destinations server "
    "submit_args submit_host";

static json_t *document, *objects;

void json_output_check_format(const struct command *command, const char *format)
{
    if (strcasecmp(format, "json") != 0)
        command_usage(command, "option -F: the only format is json, not '%s'", format);
}

json_t *json_text(const char *text)
{
    char *safe = printable_keeping(text, JSON_KEPT_CONTROLS);
    json_t *value = need_memory(json_string(safe));

    free(safe);
    return value;
}

static bool is_number(const char *text, int64_t *number)
{
    const char *digits = text + (*text == '-');
    const bool plain = (*digits >= '1' && *digits <= '9') || strcmp(text, "0") == 0;

    return plain && !digits[strspn(digits, "0123456789")] &&
           parse_integer(text, -INT64_MAX, INT64_MAX, number, NULL) == 0;
}

bool json_is_numeric(const char *name, const char *text)
{
    int64_t number;

    return is_number(text, &number) && !word_listed(always_text, name);
}

json_t *json_number_or_text(const char *text)
{
    int64_t number;

    return is_number(text, &number) ? need_memory(json_integer(number)) : json_text(text);
}

void json_put(json_t *object, const char *key, json_t *value)
{
    char *safe = printable(key);

    if (json_object_set_new(object, safe, value) < 0)
        need_memory(NULL);
    free(safe);
}

json_t *json_group(json_t *object, const char *key)
{
    json_t *group = json_object_get(object, key);

    if (!json_is_object(group)) {
        group = json_object();
        json_put(object, key, group);
    }
    return group;
}

json_t *json_attributes(const struct batch_status *object)
{
    json_t *members = need_memory(json_object());

    for (const struct attrl *item = object->attribs; item; item = item->next) {
        char date[DATE_SIZE];
        const char *text = status_dated_value(item, date);
        json_t *value =
            word_listed(always_text, item->name) ? json_text(text) : json_number_or_text(text);

        if (item->resource)
            json_put(json_group(members, item->name), item->resource, value);
        else
            json_put(members, item->name, value);
    }
    return members;
}

json_t *json_heading(int connection)
{
    struct batch_status *server =
        pbs_statserver(connection, &(struct attrl){ .name = ATTR_pbsversion }, NULL);
    const char *version = server ? status_value(server, ATTR_pbsversion, NULL) : NULL;
    json_t *heading = need_memory(json_object());

    json_put(heading, "timestamp", json_integer(time(NULL)));
    json_put(heading, "pbs_version", json_text(version ? version : ""));
    json_put(heading, "pbs_server", json_text(server ? server->name : pbs_server));
    pbs_statfree(server);
    return heading;
}

json_t *json_output_begin(int connection, const char *collection)
{
    if (!document) {
        document = json_heading(connection);
        objects = json_group(document, collection);
    }
    return objects;
}

void json_output_end(void)
{
    if (!document)
        return;
    /* A failure stays in the stream, where command_finish finds it. */
    json_dumpf(document, stdout, JSON_INDENT(4));
    putchar('\n');
    json_decref(document);
    document = NULL;
}
