#include "join/uplink.h"

#include "mom/wire.h"

#include <sys/socket.h>
#include <unistd.h>

static void explain(struct tunnels *owner, int local, const char *cause)
{
    (void)owner;
    message_refuse(local, cause != NULL, cause ? cause : "the connection ended before it answered");
}

static void unreachable(struct dialer *dialer, int local, int cause)
{
    (void)dialer;
    message_refuse(local, false, g_strerror(cause));
}

struct dialer uplink_create(struct event_base *base, SSL_CTX *context,
                            const struct addrinfo *addresses)
{
    return (struct dialer){
        { .base = base, .context = context, .explain = explain, .unsettled_max = ~0U },
        .addresses = addresses,
        .unreachable = unreachable,
    };
}

int uplink_dial(struct dialer *uplink)
{
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return -1;
    message_greet(ends[0]);
    dialer_connect(uplink, ends[1]);
    return ends[0];
}
