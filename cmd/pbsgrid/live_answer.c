#include "cmd/pbsgrid/live_answer.h"

#include "live/control.h"
#include "text/wording.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

void print_answer(const json_t *json, size_t flags)
{
    json_dumpf(json, stdout, flags | STATUS_PRECISION);
    putchar('\n');
}

bool has(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);

    return value && !json_is_null(value);
}

const char *text_of(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));

    return text ? text : "-";
}

json_int_t number_of(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

double seconds_of(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

struct unit_text date_of(const json_t *object, const char *key)
{
    const time_t time = (time_t)seconds_of(object, key);
    struct unit_text date = { "-" };
    struct tm fields;

    if (has(object, key) && localtime_r(&time, &fields))
        strftime(date.text, sizeof date.text, "%F %T", &fields);
    return date;
}

char *joined_of(const json_t *object, const char *key, const char *separator)
{
    const json_t *items = json_object_get(object, key);
    GString *text = g_string_new(NULL);

    for (size_t i = 0; i < json_array_size(items); i++)
        g_string_append_printf(text, "%s%s", i ? separator : "",
                               json_string_value(json_array_get(items, i)));
    return g_string_free(text, false);
}

struct unit_text share_sent(const json_t *transfer)
{
    const json_int_t bytes = number_of(transfer, "bytes");

    return percent_of(bytes ? (double)number_of(transfer, "sent") / (double)bytes : 1);
}
