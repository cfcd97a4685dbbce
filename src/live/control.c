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

int live_control(const struct location *location, const char *command,
                 const struct attribute_list *arguments, struct batch_reply *reply,
                 struct error *err)
{
    struct client *client = client_connect_at(location, err);
    struct batch_reply unwanted = { 0 };

    if (!client)
        return explain_failure(location, err);
    client_set_timeout(client, 0); /* a drain takes as long as the jobs need */

    const int result = client_control(client, command, arguments, reply ? reply : &unwanted, err);
    batch_reply_clear(&unwanted);
    client_disconnect(client);
    return result < 0 ? explain_failure(location, err) : 0;
}
