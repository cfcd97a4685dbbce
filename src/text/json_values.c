#include "text/json_values.h"

#include "lib/base/units.h"

#include <math.h>

json_t *text_to_json(const char *text)
{
    if (!text)
        return json_null();

    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string(valid);
}

json_t *seconds_to_json(int64_t time)
{
    if (time == NEVER)
        return json_null();
    return time % SECOND ? json_real((double)time / SECOND) : json_integer(time / SECOND);
}

static const json_t *follow(const json_t *json, va_list keys)
{
    for (const char *key; (key = va_arg(keys, const char *));)
        json = json_object_get(json, key);
    return json;
}

double number_at(const json_t *json, ...)
{
    va_list keys;

    va_start(keys, json);
    json = follow(json, keys);
    va_end(keys);
    return json_is_number(json) ? json_number_value(json) : NAN;
}

const char *text_at(const json_t *json, ...)
{
    va_list keys;

    va_start(keys, json);
    json = follow(json, keys);
    va_end(keys);
    return json_is_string(json) ? json_string_value(json) : "";
}
