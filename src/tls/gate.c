#include "tls/gate.h"

#include "daemon/callbacks.h"
#include "daemon/daemon.h"
#include "daemon/listener.h"
#include "lib/base/descriptors.h"
#include "lib/base/units.h"
#include "live/gate_protocol.h"
#include "tls/authority.h"
#include "tls/tunnel.h"

#include <sys/socket.h>
#include <unistd.h>

#define HANDSHAKES_MAX 2048U
#define LAST_REPLIES_SECONDS 1
#define REVIEW_SECONDS 1
/* Strangers must not fill the disk, so past so many in a minute refusals are only counted. */
#define REFUSALS_TOLD 20

struct gate {
    struct tunnels tunnels; /* first, for that is what their handlers are given */
    int64_t refusals;       /* in the minute that began with the first of them */
    int64_t minute_end;
};

/* This blocks while the server is too busy to take clients, and so to answer any. */
static int hand_to_server(const SSL *ssl)
{
    int ends[2];
    struct gate_news news = { 0 };

    if (SSL_get_verify_result(ssl) != X509_V_OK ||
        !authority_identify(SSL_get0_peer_certificate(ssl), &news.who) ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends) < 0)
        return -1;

    const bool sent = send_with_descriptor(GATE_CHANNEL_FD, &news, sizeof news, ends[1]);
    close(ends[1]);
    if (sent)
        return ends[0];
    close(ends[0]);
    return -1;
}

/* A server that is too busy misses the line, and no handshake waits for it. */
G_GNUC_PRINTF(1, 2)
static void tell_server(const char *format, ...)
{
    struct gate_news news = { 0 };
    va_list args;

    va_start(args, format);
    g_vsnprintf(news.refusal, sizeof news.refusal, format, args);
    va_end(args);
    send(GATE_CHANNEL_FD, &news, sizeof news, MSG_DONTWAIT | MSG_NOSIGNAL);
}

static void tell_refusal(struct tunnels *tunnels, const char *address, const char *cause)
{
    struct gate *gate = (struct gate *)tunnels;

    if (gate->refusals++ == 0)
        gate->minute_end = g_get_monotonic_time() + MINUTE;
    if (gate->refusals <= REFUSALS_TOLD)
        tell_server("TLS handshake with %s failed: %s", address, cause);
}

static void accept_client(void *tunnels, int fd, int family)
{
    (void)family;
    tunnel_accept(tunnels, fd);
}

/* A user's connection serves one command, but a machine's may last for years. */
static bool may_stay(const SSL *ssl)
{
    const X509 *certificate = SSL_get0_peer_certificate(ssl);
    struct identity holder;

    return authority_identify(certificate, &holder) &&
           (holder.role == IDENTITY_USER || authority_still_honours(certificate));
}

static void review(evutil_socket_t fd, short what, void *context)
{
    struct gate *gate = context;

    (void)fd;
    (void)what;
    tunnels_review(&gate->tunnels, may_stay);
    if (g_get_monotonic_time() < gate->minute_end)
        return;
    if (gate->refusals > REFUSALS_TOLD)
        tell_server("%" G_GINT64_FORMAT " more TLS handshakes failed within a minute",
                    gate->refusals - REFUSALS_TOLD);
    gate->refusals = 0;
}

static int serve(SSL_CTX *context, struct error *err)
{
    static const struct error ready = { ERR_NONE };
    struct gate gate = { { .base = event_base_new(),
                           .context = context,
                           .admit = hand_to_server,
                           .refused = tell_refusal,
                           .unsettled_max = MIN(HANDSHAKES_MAX, daemon_file_limit() / 4) },
                         .refusals = 0 };
    struct tunnels *tunnels = &gate.tunnels;
    struct listener *listener =
        listener_create(tunnels->base, GATE_LISTENER_FD, accept_client, tunnels);
    struct event *timer = listener ? event_new(tunnels->base, -1, EV_PERSIST, review, &gate) : NULL;
    const bool worked = timer &&
                        event_add(timer, &(struct timeval){ .tv_sec = REVIEW_SECONDS }) == 0 &&
                        event_base_once(tunnels->base, GATE_CHANNEL_FD, EV_READ, callback_stop_loop,
                                        tunnels->base, NULL) == 0 &&
                        write_fully(GATE_CHANNEL_FD, &ready, sizeof ready) &&
                        event_base_dispatch(tunnels->base) == 0;

    g_clear_pointer(&timer, event_free);
    listener_destroy(listener);
    if (tunnels->base) {
        tunnels_finish(tunnels, &(struct timeval){ .tv_sec = LAST_REPLIES_SECONDS });
        event_base_free(tunnels->base);
    }
    return worked ? 0 : error_set(err, ERR_SYSTEM, "the gate's event loop failed");
}

int gate_run(struct error *err)
{
    g_auto(credentials_t) system = { 0 };
    int type = 0;
    socklen_t size = sizeof type;

    if (getsockopt(GATE_CHANNEL_FD, SOL_SOCKET, SO_TYPE, &type, &size) < 0 ||
        type != SOCK_SEQPACKET)
        return error_set(err, ERR_USAGE, "\"pbsgrid up --tls\" starts the gate");

    g_autoptr(SSL_CTX) context = authority_open(&system, err) < 0
                                     ? NULL
                                     : credentials_context(&system, authority_check, err);
    if (context)
        return serve(context, err);
    write_fully(GATE_CHANNEL_FD, err, sizeof *err);
    return -1;
}
