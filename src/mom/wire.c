#include "mom/wire.h"

#include "lib/base/descriptors.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <unistd.h>

#define HEAD_SIZE sizeof(uint32_t)
#define BODY_MAX (1U << 30)

struct channel {
    struct bufferevent *stream;
    const struct channel_handlers *handlers;
    void *context;
};

void message_clear(mom_message *message)
{
    xdr_free((xdrproc_t)xdr_mom_message, (char *)message);
    *message = (mom_message){ 0 };
}

static char *encode(const mom_message *message, size_t *size)
{
    u_int length = (u_int)xdr_sizeof((xdrproc_t)xdr_mom_message, (void *)message);
    char *frame = g_malloc(HEAD_SIZE + length);
    XDR xdr;

    *size = HEAD_SIZE + length;
    xdrmem_create(&xdr, frame, (u_int)*size, XDR_ENCODE);
    if (!xdr_u_int(&xdr, &length) || !xdr_mom_message(&xdr, (mom_message *)message))
        g_error("a message of kind %d cannot be encoded", message->body.kind);
    return frame;
}

static bool decode(char *body, uint32_t length, mom_message *message)
{
    XDR xdr;

    xdrmem_create(&xdr, body, length, XDR_DECODE);
    return xdr_mom_message(&xdr, message);
}

bool message_write(int fd, const mom_message *message)
{
    size_t size;
    g_autofree char *frame = encode(message, &size);

    return write_fully(fd, frame, size);
}

bool message_read(int fd, mom_message *message)
{
    uint32_t head;

    if (!read_fully(fd, &head, HEAD_SIZE) || ntohl(head) > BODY_MAX)
        return false;

    g_autofree char *body = g_malloc(ntohl(head));
    return read_fully(fd, body, ntohl(head)) && decode(body, ntohl(head), message);
}

static void read_messages(struct bufferevent *stream, void *context)
{
    const struct channel *channel = context;
    struct evbuffer *input = bufferevent_get_input(stream);
    uint32_t head;

    while (evbuffer_copyout(input, &head, HEAD_SIZE) == HEAD_SIZE &&
           evbuffer_get_length(input) - HEAD_SIZE >= ntohl(head)) {
        g_autofree char *body = g_malloc(ntohl(head));
        g_auto(mom_message) message = { 0 };

        evbuffer_drain(input, HEAD_SIZE);
        evbuffer_remove(input, body, ntohl(head));
        if (!decode(body, ntohl(head), &message)) {
            channel->handlers->ended(channel->context);
            return;
        }
        channel->handlers->message(channel->context, &message);
    }
}

/* After a failed write, what the other end said before it went is still to be read. */
static void stream_ended(struct bufferevent *stream, short what, void *context)
{
    const struct channel *channel = context;

    (void)stream;
    if (what & BEV_EVENT_READING)
        channel->handlers->ended(channel->context);
}

struct channel *channel_open(struct event_base *base, int fd,
                             const struct channel_handlers *handlers, void *context)
{
    struct bufferevent *stream = evutil_make_socket_nonblocking(fd) == 0
                                     ? bufferevent_socket_new(base, fd, BEV_OPT_CLOSE_ON_FREE)
                                     : NULL;

    if (!stream) {
        close(fd);
        return NULL;
    }

    struct channel *channel = g_new(struct channel, 1);
    *channel = (struct channel){ stream, handlers, context };
    bufferevent_setcb(stream, read_messages, NULL, stream_ended, channel);
    if (bufferevent_enable(stream, EV_READ) < 0)
        g_clear_pointer(&channel, channel_close);
    return channel;
}

void channel_close(struct channel *channel)
{
    if (channel)
        bufferevent_free(channel->stream);
    g_free(channel);
}

void channel_send(struct channel *channel, const mom_message *message)
{
    size_t size;
    g_autofree char *frame = channel ? encode(message, &size) : NULL;

    if (frame && bufferevent_write(channel->stream, frame, size) < 0)
        g_error("out of memory");
}
