/* The particular requests of client.h, each built on client_exchange. */
#include "lib/wire/client.h"

#include "lib/base/pbs_error.h"

static struct attribute_list or_empty(const struct attribute_list *list)
{
    return list ? *list : (struct attribute_list){ 0 };
}

static int exchange_for(struct client *client, const struct batch_request *request,
                        enum batch_reply_choice choice, struct batch_reply *reply,
                        struct error *err)
{
    if (client_exchange(client, request, reply, err) < 0)
        return -1;
    if (reply->choice == choice)
        return 0;
    error_set_pbs(err, PBSE_PROTOCOL, "the server answered request %u with a reply of type %u",
                  request->type, reply->choice);
    batch_reply_clear(reply);
    return -1;
}

/* For a request whose success is all that matters. */
static int order(struct client *client, const struct batch_request *request, struct error *err)
{
    struct batch_reply reply;
    const int result = client_exchange(client, request, &reply, err);

    batch_reply_clear(&reply);
    return result;
}

static int send_script(struct client *client, const char *id, struct dis_bytes script,
                       struct error *err)
{
    struct batch_request request = { .type = BATCH_JOB_SCRIPT2, .id = id };

    for (;; request.number++) {
        const bool last = script.length < BATCH_SCRIPT_CHUNK;

        request.data = (struct dis_bytes){ script.data, last ? script.length : BATCH_SCRIPT_CHUNK };
        if (order(client, &request, err) < 0)
            return -1;
        if (last)
            return 0;
        script.data += BATCH_SCRIPT_CHUNK;
        script.length -= BATCH_SCRIPT_CHUNK;
    }
}

int client_submit(struct client *client, const char *queue, const struct attribute_list *attributes,
                  const char *script, size_t script_length, char **id, struct error *err)
{
    const struct batch_request request = { .type = BATCH_QUEUE_JOB2,
                                           .destination = queue,
                                           .attributes = or_empty(attributes) };
    struct batch_reply reply;

    *id = NULL;
    if (exchange_for(client, &request, BATCH_REPLY_QUEUE, &reply, err) < 0)
        return -1;

    const int result =
        send_script(client, reply.text, (struct dis_bytes){ script, script_length }, err);

    if (result == 0) {
        *id = (char *)reply.text;
        reply.text = NULL;
    }
    batch_reply_clear(&reply);
    return result;
}

int client_status(struct client *client, enum batch_request_type type, const char *id,
                  const struct attribute_list *wanted, const char *extension,
                  struct batch_reply *reply, struct error *err)
{
    const struct batch_request request = {
        .type = type, .id = id, .wanted = or_empty(wanted), .extension = extension
    };

    return exchange_for(client, &request, BATCH_REPLY_STATUS, reply, err);
}

int client_control(struct client *client, const char *command,
                   const struct attribute_list *arguments, struct batch_reply *reply,
                   struct error *err)
{
    const struct batch_request request = { .type = BATCH_CONTROL,
                                           .text = command,
                                           .attributes = or_empty(arguments) };

    return exchange_for(client, &request, BATCH_REPLY_STATUS, reply, err);
}
