#include "text/json_values.h"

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
