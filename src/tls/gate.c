#include "tls/gate.h"

#include "daemon/daemon.h"
#include "daemon/listener.h"
#include "lib/base/descriptors.h"
#include "live/gate_protocol.h"
#include "tls/authority.h"
#include "tls/tunnel.h"

#include <sys/socket.h>
#include <unistd.h>

#define HANDSHAKES_MAX 2048U
#define LAST_REPLIES_SECONDS 1

/* This blocks while the server is too busy to take clients, and so to answer any. */
static int hand_to_server(const SSL *ssl)
{
    int ends[2];
    uid_t uid;

    if (SSL_get_verify_result(ssl) != X509_V_OK ||
        !authority_user(SSL_get0_peer_certificate(ssl), &uid) ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends) < 0)
        return -1;

    const bool sent = send_with_descriptor(GATE_CHANNEL_FD, &uid, sizeof uid, ends[1]);
    close(ends[1]);
    if (sent)
        return ends[0];
    close(ends[0]);
    return -1;
}

static void accept_client(void *tunnels, int fd, int family)
{
    (void)family;
    tunnel_accept(tunnels, fd);
}

static void stop(evutil_socket_t fd, short what, void *base)
{
    (void)fd;
    (void)what;
    event_base_loopbreak(base);
}

static int serve(SSL_CTX *context, struct error *err)
{
    static const struct error ready = { ERR_NONE };
    struct tunnels tunnels = { .base = event_base_new(),
                               .context = context,
                               .admit = hand_to_server,
                               .unsettled_max = MIN(HANDSHAKES_MAX, daemon_file_limit() / 4) };
    struct listener *listener =
        listener_create(tunnels.base, GATE_LISTENER_FD, accept_client, &tunnels);
    const bool worked =
        listener &&
        event_base_once(tunnels.base, GATE_CHANNEL_FD, EV_READ, stop, tunnels.base, NULL) == 0 &&
        write_fully(GATE_CHANNEL_FD, &ready, sizeof ready) &&
        event_base_dispatch(tunnels.base) == 0;

    listener_destroy(listener);
    if (tunnels.base) {
        tunnels_finish(&tunnels, &(struct timeval){ .tv_sec = LAST_REPLIES_SECONDS });
        event_base_free(tunnels.base);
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
