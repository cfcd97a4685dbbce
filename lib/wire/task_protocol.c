#include "lib/wire/task_protocol.h"

#define PROTOCOL 5
#define PROTOCOL_VERSION 2

enum field {
    NODE = 1 << 0,
    TASK = 1 << 1,
    NUMBER = 1 << 2,
    NAME = 1 << 3,
    DATA = 1 << 4,
    WORDS = 1 << 5,
    SLOTS = 1 << 6,
    TASKS = 1 << 7,
    PARENT = 1 << 8
};

struct layout {
    int32_t command;
    unsigned request, reply;
};

static struct layout layout_of(int32_t command)
{
    static const struct layout layouts[] = {
        { TASK_INIT, 0, NUMBER | SLOTS | DATA | PARENT },
        { TASK_LIST, NODE, TASKS },
        { TASK_SPAWN, NODE | NUMBER | WORDS, NUMBER },
        { TASK_SIGNAL, NODE | TASK | NUMBER, 0 },
        { TASK_OBIT, NODE | TASK, NUMBER },
        { TASK_RESOURCES, NODE, DATA },
        { TASK_PUBLISH, NAME | DATA, 0 },
        { TASK_SUBSCRIBE, NODE | TASK | NAME, DATA },
        { TASK_SHARE, NUMBER | NAME, 0 },
    };

    for (size_t i = 0; i < sizeof layouts / sizeof *layouts; i++)
        if (layouts[i].command == command)
            return layouts[i];
    return (struct layout){ 0 };
}

static void put_protocol(struct dis_buffer *out)
{
    dis_put_signed(out, PROTOCOL);
    dis_put_signed(out, PROTOCOL_VERSION);
}

static void get_protocol(struct dis_reader *in)
{
    if (dis_get_signed(in) != PROTOCOL || dis_get_signed(in) != PROTOCOL_VERSION)
        dis_reject(in, "not a task manager's message");
}

static struct dis_bytes read_since(const struct dis_reader *in, size_t start)
{
    return (struct dis_bytes){ in->data + start, in->position - start };
}

void task_request_put(struct dis_buffer *out, const struct task_request *request)
{
    const unsigned fields = layout_of(request->command).request;

    put_protocol(out);
    dis_put_bytes(out, request->job.data, request->job.length);
    dis_put_bytes(out, request->cookie.data, request->cookie.length);
    dis_put_signed(out, request->command);
    dis_put_signed(out, request->event);
    dis_put_unsigned(out, request->caller);
    if (fields & NODE)
        dis_put_signed(out, request->node);
    if (fields & TASK)
        dis_put_unsigned(out, request->task);
    if (fields & NUMBER)
        dis_put_signed(out, request->number);
    if (fields & NAME)
        dis_put_bytes(out, request->name.data, request->name.length);
    if (fields & DATA)
        dis_put_bytes(out, request->data.data, request->data.length);
    if (fields & WORDS)
        dis_buffer_append(out, request->words.data, request->words.length);
}

static struct dis_bytes get_words(struct dis_reader *in, int32_t arguments)
{
    const size_t start = in->position;

    if (arguments < 1)
        dis_reject(in, "a task needs a program");
    for (int32_t i = 0; i < arguments && in->status == DIS_OK; i++)
        dis_get_bytes(in, TASK_REQUEST_MAX);
    while (dis_get_bytes(in, TASK_REQUEST_MAX).length > 0)
        continue;
    return read_since(in, start);
}

struct task_request task_request_get(struct dis_reader *in)
{
    struct task_request request = { 0 };

    get_protocol(in);
    request.job = dis_get_bytes(in, TASK_REQUEST_MAX);
    request.cookie = dis_get_bytes(in, TASK_REQUEST_MAX);
    request.command = dis_get_signed(in);
    request.event = dis_get_signed(in);
    request.caller = dis_get_unsigned(in, UINT32_MAX);

    const unsigned fields = layout_of(request.command).request;
    if (fields & NODE)
        request.node = dis_get_signed(in);
    if (fields & TASK)
        request.task = dis_get_unsigned(in, UINT32_MAX);
    if (fields & NUMBER)
        request.number = dis_get_signed(in);
    if (fields & NAME)
        request.name = dis_get_bytes(in, TASK_REQUEST_MAX);
    if (fields & DATA)
        request.data = dis_get_bytes(in, TASK_REQUEST_MAX);
    if (fields & WORDS)
        request.words = get_words(in, request.number);
    return request;
}

void task_reply_put(struct dis_buffer *out, int32_t command, const struct task_reply *reply)
{
    const unsigned fields = reply->error ? 0 : layout_of(command).reply;

    put_protocol(out);
    dis_put_signed(out, reply->error ? TM_ERROR : TM_OKAY);
    dis_put_signed(out, reply->event);
    if (reply->error)
        dis_put_signed(out, reply->error);
    if (fields & NUMBER)
        dis_put_signed(out, reply->number);
    if (fields & (SLOTS | TASKS))
        dis_buffer_append(out, reply->ids.data, reply->ids.length);
    if (fields & DATA)
        dis_put_bytes(out, reply->data.data, reply->data.length);
    if (fields & PARENT) {
        dis_put_signed(out, reply->parent_node);
        dis_put_unsigned(out, reply->parent);
    }
}

struct task_reply task_reply_get_head(struct dis_reader *in)
{
    struct task_reply reply = { 0 };

    get_protocol(in);

    const int32_t verdict = dis_get_signed(in);
    reply.event = dis_get_signed(in);
    if (verdict == TM_ERROR)
        reply.error = dis_get_signed(in);
    if (verdict != TM_OKAY && reply.error == 0)
        dis_reject(in, "a reply is neither a success nor an error");
    return reply;
}

void task_reply_get_body(struct dis_reader *in, int32_t command, struct task_reply *reply)
{
    const unsigned fields = reply->error ? 0 : layout_of(command).reply;

    if (fields & NUMBER)
        reply->number = dis_get_signed(in);
    if (fields & SLOTS && reply->number < 1)
        dis_reject(in, "a job has at least one slot");

    const size_t start = in->position;
    for (int32_t i = 0; fields & SLOTS && i < reply->number && in->status == DIS_OK; i++)
        dis_get_signed(in);
    while (fields & TASKS && dis_get_unsigned(in, UINT32_MAX) != TM_NULL_TASK)
        continue;
    reply->ids = read_since(in, start);
    if (fields & DATA)
        reply->data = dis_get_bytes(in, TASK_REQUEST_MAX);
    if (fields & PARENT) {
        reply->parent_node = dis_get_signed(in);
        reply->parent = dis_get_unsigned(in, UINT32_MAX);
    }
}
