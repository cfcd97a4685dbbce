#include "server/execute/callers.h"

#include "lib/base/units.h"
#include "server/state/logs.h"

#include <fcntl.h>
#include <unistd.h>

#define PATIENCE (30 * SECOND)
#define MESSAGE_MAX 4096

/* It is answered on the bare socket, which has room for that, so closing the channel loses nothing.
 * It says no more until then, so nor is anything read that belongs to the socket's next owner. */
struct caller_node {
    struct callers *owner;
    GList place;
    const char *node; /* interned */
    int fd;           /* the channel's */
    struct channel *channel;
    bool greeted, has_asked, admitted;
    mom_message request;
    struct error refusal; /* for good, unless it is ERR_STATE */
};

static void hang_up(void *context)
{
    struct caller_node *caller = context;

    g_queue_unlink(&caller->owner->all, &caller->place);
    channel_close(caller->channel);
    message_clear(&caller->request);
    g_free(caller);
}

static void take_message(void *context, mom_message *message)
{
    struct caller_node *caller = context;
    const mom_kind kind = message->body.kind;
    const bool greets = !caller->greeted && kind == MOM_GREETING;

    if (caller->has_asked)
        return;
    if (greets && message->body.mom_body_u.speaks == MOM_VERSION) {
        caller->greeted = true;
        message_greet(caller->fd);
        return;
    }
    if (greets)
        error_set(&caller->refusal, ERR_INVALID,
                  "it speaks version %u of the moms' protocol, and this node %u; use the same "
                  "release of pbsgrid on both",
                  MOM_VERSION, message->body.mom_body_u.speaks);
    else if (!caller->greeted || (kind != MOM_ARRIVE && kind != MOM_FILES))
        error_set(&caller->refusal, ERR_INVALID, "that is not how a node's call begins");
    caller->request = *message;
    *message = (mom_message){ 0 };
    caller->has_asked = *caller->owner->contacts->due = true;
}

void callers_add(struct callers *callers, int fd, const char *node)
{
    static const struct channel_handlers handlers = { take_message, hang_up };
    struct caller_node *caller = g_new(struct caller_node, 1);

    *caller = (struct caller_node){ callers, { .data = caller }, g_intern_string(node), .fd = fd };
    caller->channel = channel_open(callers->contacts->base, fd, &handlers, caller);
    g_queue_push_tail_link(&callers->all, &caller->place);
    if (!caller->channel) {
        hang_up(caller);
        return;
    }
    channel_set_limit(caller->channel, MESSAGE_MAX);
    channel_set_patience(caller->channel, PATIENCE);
}

void callers_hear(struct callers *callers)
{
    for (const GList *link = callers->all.head; link; link = link->next) {
        struct caller_node *caller = link->data;
        const mom_body *body = &caller->request.body;

        if (body->kind != MOM_ARRIVE || caller->refusal.code != ERR_NONE)
            continue;
        caller->admitted = members_admit(callers->members, caller->node, &body->mom_body_u.arrival,
                                         &caller->refusal) == 0;
        if (!caller->admitted && caller->refusal.code != ERR_STATE)
            log_event(callers->contacts->system, LOG_ADMIN, "node", caller->node,
                      "a mom is refused: %s", caller->refusal.message);
    }
}

static void answer(const struct callers *callers, struct caller_node *caller)
{
    struct error *refusal = &caller->refusal;

    if (caller->admitted)
        members_connect(callers->members, caller->node, fcntl(caller->fd, F_DUPFD_CLOEXEC, 0));
    else if (refusal->code != ERR_NONE)
        message_refuse(caller->fd, refusal->code != ERR_STATE, refusal->message);
    else if (couriers_connect(callers->couriers, caller->node, caller->request.key, caller->fd,
                              refusal) < 0)
        message_refuse(caller->fd, refusal->code == ERR_STATE, refusal->message);
}

void callers_act(struct callers *callers)
{
    for (const GList *link = callers->all.head, *next; link; link = next) {
        struct caller_node *caller = link->data;

        next = link->next;
        if (!caller->has_asked)
            continue;
        answer(callers, caller);
        hang_up(caller);
    }
}

void callers_clear(struct callers *callers)
{
    for (struct caller_node *caller; (caller = g_queue_peek_head(&callers->all));)
        hang_up(caller);
}
