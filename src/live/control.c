#include "live/control.h"

#include <errno.h>

static int explain_failure(const struct location *location, struct error *err)
{
    const struct error cause = *err;

    if (cause.pbs_code == ECONNREFUSED && !location->port)
        return error_set_pbs(err, ECONNREFUSED,
                             "the system in %s is down; \"pbsgrid up\" starts it",
                             location->folder);
    return error_set_pbs(err, cause.pbs_code, "%s", batch_refusal_detail(cause.message));
}

static int control_within(const struct location *location, const char *command,
                          const struct attribute_list *arguments, int seconds,
                          struct batch_reply *reply, struct error *err)
{
    struct client *client = client_connect_at(location, err);
    struct batch_reply unwanted = { 0 };

    if (!client)
        return explain_failure(location, err);
    client_set_timeout(client, seconds);

    const int result = client_control(client, command, arguments, reply ? reply : &unwanted, err);
    batch_reply_clear(&unwanted);
    client_disconnect(client);
    return result < 0 ? explain_failure(location, err) : 0;
}

/* A drain takes as long as the jobs need. */
int live_control(const struct location *location, const char *command,
                 const struct attribute_list *arguments, struct batch_reply *reply,
                 struct error *err)
{
    return control_within(location, command, arguments, 0, reply, err);
}

json_t *live_ask_within(const struct location *location, const char *command,
                        const struct attribute_list *arguments, int seconds, struct error *err)
{
    struct batch_reply reply = { 0 };

    if (control_within(location, command, arguments, seconds, &reply, err) < 0)
        return NULL;

    json_auto_t *answer = json_array();
    bool whole = reply.objects.count > 0;

    for (size_t i = 0; i < reply.objects.count && whole; i++) {
        const char *text = attributes_value(&reply.objects.items[i].attributes, CONTROL_JSON, NULL);

        whole = text && json_array_append_new(answer, json_loads(text, 0, NULL)) == 0;
    }
    batch_reply_clear(&reply);
    if (whole)
        return json_incref(answer);
    error_set(err, ERR_SYSTEM, "the server's answer cannot be read");
    return NULL;
}
