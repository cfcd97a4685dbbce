#include "gridfile/json_values.h"

#include "lib/base/units.h"

#include <glib.h>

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

json_t *options_to_json(const struct grid_options *options)
{
    json_t *json = json_object();
    const struct engine_option *option;

    for (size_t i = 0; (option = engine_option_at(i)); i++)
        json_object_set_new(json, option->name,
                            json_string(engine_options_get(options, option->name).text));
    return json;
}
