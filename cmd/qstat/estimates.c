#include "cmd/qstat/estimates.h"

#include "cmd/common/json_output.h"
#include "live/control.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#define NOW "" /* the key of the system's time */

static void note_start(json_t *estimates, const char *id, json_t *start)
{
    const json_t *known = json_object_get(estimates, id);

    if (json_is_number(start) && (!known || json_number_value(start) < json_number_value(known)))
        json_put(estimates, id, json_incref(start));
}

static void take_row(json_t *estimates, const char *id, const char *text)
{
    json_t *row = text ? json_loads(text, 0, NULL) : NULL;
    const char *state = json_string_value(json_object_get(row, "state"));

    if (!*id)
        note_start(estimates, NOW, json_object_get(row, "time"));
    if (*id && state && strpbrk(state, "QHW")) {
        const char *rest = strchr(id, ']');
        char *array = rest ? format_text("%.*s[%s", (int)strcspn(id, "["), id, rest) : NULL;

        note_start(estimates, id, json_object_get(row, "start"));
        if (array)
            note_start(estimates, array, json_object_get(row, "start"));
        free(array);
    }
    json_decref(row);
}

json_t *estimates_fetch(struct command *command)
{
    json_t *estimates = need_memory(json_object());
    struct batch_reply reply = { 0 };
    struct error err = { 0 };
    struct client *client = client_connect(command->server, &err);

    if (!client || client_control(client, CONTROL_FORECAST, NULL, &reply, &err) < 0)
        command_fail(command, err.pbs_code, "no estimates: %s", err.message);
    for (size_t i = 0; i < reply.objects.count; i++)
        take_row(estimates, reply.objects.items[i].name,
                 attributes_value(&reply.objects.items[i].attributes, CONTROL_JSON, NULL));
    batch_reply_clear(&reply);
    client_disconnect(client);
    return estimates;
}

time_t estimated_start(const json_t *estimates, const char *id)
{
    const json_t *known = json_object_get(estimates, id);

    return known ? (time_t)json_number_value(known) : -1;
}

time_t estimates_now(const json_t *estimates)
{
    return estimated_start(estimates, NOW);
}

const char *estimate_for(const json_t *estimates, const char *id, struct unit_text *shown)
{
    const time_t start = estimated_start(estimates, id);
    const time_t now = estimates_now(estimates);
    struct tm local;

    if (start < 0 || !localtime_r(&start, &local))
        return NULL;
    if (start - now < DAY / SECOND)
        strftime(shown->text, sizeof shown->text, "%H:%M", &local);
    else
        strftime(shown->text, sizeof shown->text, "%b%d", &local);
    return shown->text;
}
