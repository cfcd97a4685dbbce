#include "server/routing/line.h"

#include "live/gate_protocol.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <sys/socket.h>
#include <unistd.h>

/* Far above a page of reports. */
#define REPLY_MAX (256U << 20)

struct partner_line {
    struct bufferevent *stream;
    bool *due;
    struct batch_decoder decoder;
    struct batch_reply reply;
    bool whole;         /* the reply is */
    struct error fault; /* why the line is lost, once it is */
};

static void read_reply(struct bufferevent *stream, void *context)
{
    struct partner_line *line = context;
    struct evbuffer *input = bufferevent_get_input(stream);
    const size_t length = evbuffer_get_length(input);
    const char *bytes = (const char *)evbuffer_pullup(input, -1);
    enum dis_status status = DIS_MALFORMED;

    if (line->whole || line->decoder.total + length > REPLY_MAX) {
        error_set(&line->fault, ERR_INVALID, "it says more than it is asked");
    } else {
        status = batch_reply_decode(&line->decoder, bytes, length, &line->reply, &line->fault);
        evbuffer_drain(input, line->decoder.used);
    }
    line->whole |= status == DIS_OK;
    *line->due |= status != DIS_NEED_MORE;
    if (status == DIS_MALFORMED)
        bufferevent_disable(stream, EV_READ);
}

/* One that cannot be written to may still say why. */
static void end_of_line(struct bufferevent *stream, short what, void *context)
{
    struct partner_line *line = context;

    (void)stream;
    if (!(what & BEV_EVENT_READING))
        return;
    error_set(&line->fault, ERR_SYSTEM, "the connection to it was lost");
    *line->due = true;
}

static int dial(const struct line_maker *maker, const struct partner *partner, int fd,
                struct error *err)
{
    const char *const words[] = { maker->program, DIAL_VERB, partner->name, partner->address,
                                  NULL };
    g_autoptr(GError) failure = NULL;

    g_spawn_async_with_pipes_and_fds(NULL, words, NULL, G_SPAWN_STDOUT_TO_DEV_NULL, NULL, NULL, -1,
                                     -1, -1, &fd, &(const int){ DIAL_FD }, 1, NULL, NULL, NULL,
                                     NULL, &failure);
    return failure ? error_set(err, ERR_SYSTEM, "%s", failure->message) : 0;
}

struct partner_line *partner_line_open(const struct line_maker *maker,
                                       const struct partner *partner, struct error *err)
{
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends) < 0) {
        error_set(err, ERR_SYSTEM, "cannot make a socket: %s", g_strerror(errno));
        return NULL;
    }

    const int dialled = dial(maker, partner, ends[1], err);
    struct bufferevent *stream =
        dialled < 0 ? NULL : bufferevent_socket_new(maker->base, ends[0], BEV_OPT_CLOSE_ON_FREE);

    close(ends[1]);
    if (!stream) {
        close(ends[0]);
        if (dialled == 0)
            error_set(err, ERR_SYSTEM, "cannot set up the event loop");
        return NULL;
    }

    struct partner_line *line = g_new(struct partner_line, 1);
    *line = (struct partner_line){ .stream = stream, .due = maker->due };
    bufferevent_setcb(stream, read_reply, NULL, end_of_line, line);
    bufferevent_enable(stream, EV_READ);
    return line;
}

void partner_line_close(struct partner_line *line)
{
    if (!line)
        return;
    bufferevent_free(line->stream);
    batch_reply_clear(&line->reply);
    g_free(line);
}

void partner_line_send(struct partner_line *line, const struct dis_buffer *request)
{
    bufferevent_write(line->stream, request->data, request->length);
}

int partner_line_take(struct partner_line *line, struct batch_reply *reply, struct error *err)
{
    if (line->whole) {
        *reply = line->reply;
        line->reply = (struct batch_reply){ 0 };
        line->whole = false;
        *line->due |= line->fault.code != ERR_NONE;
        return 1;
    }
    *err = line->fault;
    return line->fault.code == ERR_NONE ? 0 : -1;
}
