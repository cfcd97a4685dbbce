#include "tls/dialer.h"

#include <errno.h>
#include <unistd.h>

/* For each of the server's addresses. */
#define DIAL_SECONDS 15

/* A local socket that waits for its TCP connection. */
struct dial {
    struct dialer *dialer;
    GList place;
    int local, remote;
    const struct addrinfo *address;
    struct event *outcome;
};

static void hang_up(struct dial *dial)
{
    g_clear_pointer(&dial->outcome, event_free);
    if (dial->remote >= 0)
        close(dial->remote);
    dial->remote = -1;
}

static void end_dial(struct dial *dial)
{
    hang_up(dial);
    if (dial->local >= 0)
        close(dial->local);
    g_queue_unlink(&dial->dialer->dials, &dial->place);
    g_free(dial);
}

static void dial_on(struct dial *dial, int cause);

static void dialled(evutil_socket_t fd, short what, void *context)
{
    struct dial *dial = context;
    int cause = ETIMEDOUT;
    socklen_t size = sizeof cause;

    if (what & EV_WRITE)
        getsockopt(fd, SOL_SOCKET, SO_ERROR, &cause, &size);
    if (cause != 0) {
        dial->address = dial->address->ai_next;
        dial_on(dial, cause);
        return;
    }
    tunnel_connect(&dial->dialer->tunnels, dial->remote, dial->local);
    dial->local = dial->remote = -1;
    end_dial(dial);
}

/* Returns 0 or an errno. */
static int try_address(struct dial *dial)
{
    const struct addrinfo *address = dial->address;

    hang_up(dial);
    dial->remote = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (dial->remote < 0 ||
        (connect(dial->remote, address->ai_addr, address->ai_addrlen) < 0 && errno != EINPROGRESS))
        return errno;
    dial->outcome = event_new(dial->dialer->tunnels.base, dial->remote, EV_WRITE, dialled, dial);
    if (!dial->outcome || event_add(dial->outcome, &(struct timeval){ .tv_sec = DIAL_SECONDS }) < 0)
        return ENOMEM;
    return 0;
}

static void dial_on(struct dial *dial, int cause)
{
    for (; dial->address; dial->address = dial->address->ai_next)
        if ((cause = try_address(dial)) == 0)
            return;
    dial->dialer->unreachable(dial->dialer, dial->local, cause);
    end_dial(dial);
}

void dialer_connect(struct dialer *dialer, int local)
{
    struct dial *dial = g_new(struct dial, 1);

    *dial = (struct dial){ .dialer = dialer,
                           .place.data = dial,
                           .local = local,
                           .remote = -1,
                           .address = dialer->addresses };
    g_queue_push_tail_link(&dialer->dials, &dial->place);
    dial_on(dial, ECONNREFUSED);
}

void dialer_finish(struct dialer *dialer, const struct timeval *patience)
{
    for (struct dial *dial; (dial = g_queue_peek_head(&dialer->dials));)
        end_dial(dial);
    tunnels_finish(&dialer->tunnels, patience);
}
