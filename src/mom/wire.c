#include "mom/wire.h"

#include "lib/base/descriptors.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <string.h>
#include <unistd.h>

#define BODY_MAX (1U << 30)

struct channel {
    struct bufferevent *stream;
    const struct channel_handlers *handlers;
    void *context;
    uint32_t limit;
};

void message_clear(mom_message *message)
{
    xdr_free((xdrproc_t)xdr_mom_message, (char *)message);
    *message = (mom_message){ 0 };
}

void errand_clear(mom_errand *errand)
{
    xdr_free((xdrproc_t)xdr_mom_errand, (char *)errand);
    *errand = (mom_errand){ 0 };
}

void cargo_clear(mom_cargo *cargo)
{
    xdr_free((xdrproc_t)xdr_mom_cargo, (char *)cargo);
    *cargo = (mom_cargo){ 0 };
}

char *frame_encode(xdrproc_t codec, const void *value, size_t *size)
{
    u_int length = (u_int)xdr_sizeof(codec, (void *)value);
    char *frame = g_malloc(FRAME_HEAD + length);
    XDR xdr;

    *size = FRAME_HEAD + length;
    xdrmem_create(&xdr, frame, (u_int)*size, XDR_ENCODE);
    if (!xdr_u_int(&xdr, &length) || !codec(&xdr, (void *)value))
        g_error("a message cannot be encoded");
    return frame;
}

uint32_t frame_length(const char *head)
{
    uint32_t length;

    memcpy(&length, head, sizeof length);
    return ntohl(length);
}

bool frame_decode(xdrproc_t codec, const char *body, uint32_t length, void *value)
{
    XDR xdr;

    xdrmem_create(&xdr, (char *)body, length, XDR_DECODE);
    xdr.x_public = (char *)&length; /* for MOM_ROOM */
    return codec(&xdr, value);
}

static char *encode(const mom_message *message, size_t *size)
{
    return frame_encode((xdrproc_t)xdr_mom_message, message, size);
}

static bool decode(const char *body, uint32_t length, mom_message *message)
{
    return frame_decode((xdrproc_t)xdr_mom_message, body, length, message);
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

    if (!read_fully(fd, &head, FRAME_HEAD) || ntohl(head) > BODY_MAX)
        return false;

    g_autofree char *body = g_malloc(ntohl(head));
    return read_fully(fd, body, ntohl(head)) && decode(body, ntohl(head), message);
}

void message_greet(int fd)
{
    message_write(fd, &(mom_message){ .body = { MOM_GREETING, { .speaks = MOM_VERSION } } });
}

void message_refuse(int fd, bool is_final, const char *text)
{
    const mom_refusal refusal = { is_final, (char *)text };

    message_write(fd, &(mom_message){ .body = { MOM_REFUSAL, { .refusal = refusal } } });
}

static void read_messages(struct bufferevent *stream, void *context)
{
    const struct channel *channel = context;
    struct evbuffer *input = bufferevent_get_input(stream);
    uint32_t head;

    while (evbuffer_copyout(input, &head, FRAME_HEAD) == FRAME_HEAD) {
        if (ntohl(head) > channel->limit) {
            channel->handlers->ended(channel->context);
            return;
        }
        if (evbuffer_get_length(input) - FRAME_HEAD < ntohl(head))
            return;

        g_autofree char *body = g_malloc(ntohl(head));
        g_auto(mom_message) message = { 0 };

        evbuffer_drain(input, FRAME_HEAD);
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
    *channel = (struct channel){ stream, handlers, context, BODY_MAX };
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

void channel_set_patience(struct channel *channel, int64_t patience)
{
    const struct timeval wait = { patience / G_USEC_PER_SEC, patience % G_USEC_PER_SEC };

    bufferevent_set_timeouts(channel->stream, &wait, NULL);
}

void channel_set_limit(struct channel *channel, uint32_t limit)
{
    channel->limit = limit;
}
