#include "tls/tunnel.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/bufferevent_ssl.h>
#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <unistd.h>

/* For the whole of a handshake, or of a closing: a trickle of bytes does not prolong it. */
#define SETTLING_SECONDS 30
#define BACKLOG_MAX (128U << 10)
#define SMALL_READ (4U << 10)
/* A peer that has vanished is noticed after five minutes. */
#define KEEPALIVE_IDLE_SECONDS 120
#define KEEPALIVE_INTERVAL_SECONDS 20
/* Deferred callbacks may free their streams, which OpenSSL's are otherwise still using. */
#define STREAM_OPTIONS (BEV_OPT_CLOSE_ON_FREE | BEV_OPT_DEFER_CALLBACKS)

struct tunnel {
    struct tunnels *owner;
    GQueue *queue;
    GList place;
    struct bufferevent *remote, *local; /* either may be NULL */
    struct event *deadline;
    bool heard;                    /* the far side has sent something */
    char caller[INET6_ADDRSTRLEN]; /* until its handshake is over, if a refusal is to be told */
};

static void close_tunnel(struct tunnel *tunnel)
{
    struct tunnels *owner = tunnel->owner;

    g_queue_unlink(tunnel->queue, &tunnel->place);
    g_clear_pointer(&tunnel->remote, bufferevent_free);
    g_clear_pointer(&tunnel->local, bufferevent_free);
    g_clear_pointer(&tunnel->deadline, event_free);
    g_free(tunnel);
    if (owner->finishing && g_queue_is_empty(&owner->open))
        event_base_loopbreak(owner->base);
}

static void move_to(struct tunnel *tunnel, GQueue *queue)
{
    if (tunnel->queue)
        g_queue_unlink(tunnel->queue, &tunnel->place);
    g_queue_push_tail_link(queue, &tunnel->place);
    tunnel->queue = queue;
}

/* So silent strangers cannot use up the room that a real client needs for its handshake. */
static bool unsettle(struct tunnel *tunnel)
{
    struct tunnels *owner = tunnel->owner;

    move_to(tunnel, &owner->unsettled);
    if (owner->unsettled.length > owner->unsettled_max)
        close_tunnel(g_queue_peek_head(&owner->unsettled));
    return tunnel->deadline &&
           evtimer_add(tunnel->deadline, &(struct timeval){ .tv_sec = SETTLING_SECONDS }) == 0;
}

/* ---- Ending ---- */

static void discard(struct bufferevent *stream, void *tunnel)
{
    struct evbuffer *input = bufferevent_get_input(stream);

    (void)tunnel;
    evbuffer_drain(input, evbuffer_get_length(input));
}

static void lingering_ended(struct bufferevent *stream, short what, void *tunnel)
{
    (void)stream;
    (void)what;
    close_tunnel(tunnel);
}

/* Closing a socket with unread bytes resets it, and the peer may then miss our last reply, or the
 * alert that says why it was refused. So the peer closes first. */
static void linger(struct tunnel *tunnel)
{
    const int fd = fcntl(bufferevent_getfd(tunnel->remote), F_DUPFD_CLOEXEC, 0);

    g_clear_pointer(&tunnel->remote, bufferevent_free);
    if (fd >= 0 && !tunnel->owner->finishing && shutdown(fd, SHUT_WR) == 0)
        tunnel->remote = bufferevent_socket_new(tunnel->owner->base, fd, STREAM_OPTIONS);
    if (tunnel->remote)
        bufferevent_setcb(tunnel->remote, discard, NULL, lingering_ended, tunnel);
    else if (fd >= 0)
        close(fd);
    if (!tunnel->remote || bufferevent_enable(tunnel->remote, EV_READ) < 0 || !unsettle(tunnel))
        close_tunnel(tunnel);
}

/* For one that has lost a side: the other goes too, once it has had all that was meant for it. */
static void end_when_sent(struct tunnel *tunnel)
{
    struct bufferevent *left = tunnel->remote ? tunnel->remote : tunnel->local;

    if (left && evbuffer_get_length(bufferevent_get_output(left)) > 0)
        return;
    if (!tunnel->remote) {
        close_tunnel(tunnel);
        return;
    }
    /* libevent sends no close_notify, and a failure to would spoil the next call's diagnosis. */
    SSL_shutdown(bufferevent_openssl_get_ssl(tunnel->remote));
    ERR_clear_error();
    linger(tunnel);
}

static const char *blame(struct bufferevent *remote)
{
    if (SSL_get_verify_result(bufferevent_openssl_get_ssl(remote)) != X509_V_OK)
        return "the server is not the system that made your certificate";
    for (unsigned long code; (code = bufferevent_get_openssl_error(remote));) {
        switch (ERR_GET_LIB(code) == ERR_LIB_SSL ? ERR_GET_REASON(code) : 0) {
        case SSL_R_SSLV3_ALERT_CERTIFICATE_EXPIRED:
            return "your certificate has expired";
        case SSL_R_SSLV3_ALERT_CERTIFICATE_REVOKED:
            return "your certificate has been revoked";
        case SSL_R_SSLV3_ALERT_BAD_CERTIFICATE:
        case SSL_R_SSLV3_ALERT_UNSUPPORTED_CERTIFICATE:
        case SSL_R_TLSV1_ALERT_DECRYPT_ERROR:
        case SSL_R_TLSV1_ALERT_UNKNOWN_CA:
            return "the server does not accept your certificate";
        case SSL_R_WRONG_VERSION_NUMBER:
            return "what listens there does not speak TLS";
        default:
            break;
        }
    }
    return NULL;
}

/* NULL if the caller only hung up. */
static const char *objection(struct bufferevent *remote)
{
    const long verdict = SSL_get_verify_result(bufferevent_openssl_get_ssl(remote));

    if (verdict != X509_V_OK)
        return X509_verify_cert_error_string(verdict);
    for (unsigned long code; (code = bufferevent_get_openssl_error(remote));)
        if (ERR_GET_LIB(code) == ERR_LIB_SSL &&
            ERR_GET_REASON(code) != SSL_R_UNEXPECTED_EOF_WHILE_READING)
            return ERR_reason_error_string(code);
    return NULL;
}

static void tell_refusal(struct tunnel *tunnel, const char *cause)
{
    if (*tunnel->caller && cause)
        tunnel->owner->refused(tunnel->owner, tunnel->caller, cause);
    *tunnel->caller = '\0';
}

static void explain_and_close(struct tunnel *tunnel)
{
    if (tunnel->local && !tunnel->heard && tunnel->owner->explain)
        tunnel->owner->explain(tunnel->owner, bufferevent_getfd(tunnel->local),
                               tunnel->remote ? blame(tunnel->remote) : NULL);
    close_tunnel(tunnel);
}

static void time_out(evutil_socket_t fd, short what, void *tunnel)
{
    (void)fd;
    (void)what;
    tell_refusal(tunnel, "it took too long");
    explain_and_close(tunnel);
}

/* ---- Carrying ---- */

static struct bufferevent *opposite(const struct tunnel *tunnel, const struct bufferevent *stream)
{
    return stream == tunnel->remote ? tunnel->local : tunnel->remote;
}

/* libevent reads a socket 4 KiB at a time, which would give each such piece of a large file a TLS
 * record and a turn of the loop. The end or an error is left for it to find. */
static bool carry_rest(struct bufferevent *local, struct bufferevent *remote)
{
    char block[BACKLOG_MAX];
    const ssize_t count = recv(bufferevent_getfd(local), block, sizeof block, MSG_DONTWAIT);

    return count <= 0 || bufferevent_write(remote, block, (size_t)count) == 0;
}

static void carry(struct bufferevent *from, void *context)
{
    struct tunnel *tunnel = context;
    struct bufferevent *to = opposite(tunnel, from);
    struct evbuffer *input = bufferevent_get_input(from);
    const bool may_be_more = from == tunnel->local && evbuffer_get_length(input) >= SMALL_READ;

    tunnel->heard |= from == tunnel->remote && evbuffer_get_length(input) > 0;
    if (!to || !(bufferevent_get_enabled(to) & EV_WRITE) ||
        bufferevent_write_buffer(to, input) < 0 || (may_be_more && !carry_rest(from, to)))
        discard(from, tunnel);
    else if (evbuffer_get_length(bufferevent_get_output(to)) > BACKLOG_MAX)
        bufferevent_disable(from, EV_READ);
}

static void all_sent(struct bufferevent *to, void *context)
{
    struct tunnel *tunnel = context;
    struct bufferevent *from = opposite(tunnel, to);

    if (!from)
        end_when_sent(tunnel);
    else if (bufferevent_enable(from, EV_READ) < 0)
        close_tunnel(tunnel);
}

static void local_event(struct bufferevent *local, short what, void *context)
{
    struct tunnel *tunnel = context;

    /* One that has stopped reading may have said why; libevent has disabled writing to it. */
    if (tunnel->remote && what & BEV_EVENT_WRITING && !(what & BEV_EVENT_READING)) {
        all_sent(local, tunnel);
        return;
    }
    carry(local, tunnel);
    g_clear_pointer(&tunnel->local, bufferevent_free);
    end_when_sent(tunnel);
}

static bool attach_local(struct tunnel *tunnel, int fd)
{
    if (fd >= 0 && evutil_make_socket_nonblocking(fd) == 0)
        tunnel->local = bufferevent_socket_new(tunnel->owner->base, fd, STREAM_OPTIONS);
    if (tunnel->local)
        bufferevent_setcb(tunnel->local, carry, all_sent, local_event, tunnel);
    else if (fd >= 0)
        close(fd);
    return tunnel->local != NULL;
}

static void remote_event(struct bufferevent *remote, short what, void *context);

static bool settle(struct tunnel *tunnel)
{
    if (!tunnel->local &&
        !attach_local(tunnel, tunnel->owner->admit(bufferevent_openssl_get_ssl(tunnel->remote))))
        return false;
    *tunnel->caller = '\0';
    evtimer_del(tunnel->deadline);
    move_to(tunnel, &tunnel->owner->open);
    bufferevent_setcb(tunnel->remote, carry, all_sent, remote_event, tunnel);
    return bufferevent_enable(tunnel->local, EV_READ) == 0 &&
           bufferevent_enable(tunnel->remote, EV_READ) == 0;
}

static void remote_event(struct bufferevent *remote, short what, void *context)
{
    struct tunnel *tunnel = context;

    if (what == BEV_EVENT_CONNECTED) {
        if (!settle(tunnel))
            explain_and_close(tunnel);
        return;
    }
    if (*tunnel->caller)
        tell_refusal(tunnel, objection(remote));
    carry(remote, tunnel);
    if (!tunnel->local) {
        linger(tunnel);
    } else if (!tunnel->heard || !(bufferevent_get_enabled(tunnel->local) & EV_WRITE)) {
        explain_and_close(tunnel);
    } else {
        g_clear_pointer(&tunnel->remote, bufferevent_free);
        end_when_sent(tunnel);
    }
}

/* ---- Starting ---- */

static bool set_option(int fd, int level, int name, int value)
{
    return setsockopt(fd, level, name, &value, sizeof value) == 0;
}

static bool attach_remote(struct tunnel *tunnel, int fd, enum bufferevent_ssl_state role)
{
    SSL *ssl = NULL;

    if (set_option(fd, IPPROTO_TCP, TCP_NODELAY, 1) &&
        set_option(fd, SOL_SOCKET, SO_KEEPALIVE, 1) &&
        set_option(fd, IPPROTO_TCP, TCP_KEEPIDLE, KEEPALIVE_IDLE_SECONDS) &&
        set_option(fd, IPPROTO_TCP, TCP_KEEPINTVL, KEEPALIVE_INTERVAL_SECONDS))
        ssl = SSL_new(tunnel->owner->context);
    /* It takes ssl even if it fails, but the socket only if it succeeds. */
    if (ssl)
        tunnel->remote =
            bufferevent_openssl_socket_new(tunnel->owner->base, fd, ssl, role, STREAM_OPTIONS);
    if (tunnel->remote)
        bufferevent_setcb(tunnel->remote, NULL, NULL, remote_event, tunnel);
    else
        close(fd);
    return tunnel->remote != NULL;
}

static void note_caller(struct tunnel *tunnel, int fd)
{
    struct sockaddr_storage address;
    socklen_t size = sizeof address;

    if (getpeername(fd, (struct sockaddr *)&address, &size) < 0 ||
        getnameinfo((struct sockaddr *)&address, size, tunnel->caller, sizeof tunnel->caller, NULL,
                    0, NI_NUMERICHOST) != 0)
        g_strlcpy(tunnel->caller, "an unknown address", sizeof tunnel->caller);
}

static void start_tunnel(struct tunnels *owner, int remote, int local,
                         enum bufferevent_ssl_state role)
{
    struct tunnel *tunnel = g_new(struct tunnel, 1);

    *tunnel = (struct tunnel){ .owner = owner,
                               .place.data = tunnel,
                               .deadline = evtimer_new(owner->base, time_out, tunnel) };
    if (owner->refused)
        note_caller(tunnel, remote);

    const bool timed = unsettle(tunnel);
    const bool joined = role == BUFFEREVENT_SSL_ACCEPTING || attach_local(tunnel, local);
    if (!attach_remote(tunnel, remote, role) || !joined || !timed)
        explain_and_close(tunnel);
}

void tunnel_accept(struct tunnels *owner, int remote)
{
    start_tunnel(owner, remote, -1, BUFFEREVENT_SSL_ACCEPTING);
}

void tunnel_connect(struct tunnels *owner, int remote, int local)
{
    start_tunnel(owner, remote, local, BUFFEREVENT_SSL_CONNECTING);
}

void tunnels_review(struct tunnels *owner, bool (*may_stay)(const SSL *ssl))
{
    for (const GList *link = owner->open.head, *next; link; link = next) {
        struct tunnel *tunnel = link->data;

        next = link->next;
        if (tunnel->remote && !may_stay(bufferevent_openssl_get_ssl(tunnel->remote)))
            close_tunnel(tunnel);
    }
}

static void close_all(GQueue *queue)
{
    for (struct tunnel *tunnel; (tunnel = g_queue_peek_head(queue));)
        close_tunnel(tunnel);
}

void tunnels_finish(struct tunnels *owner, const struct timeval *patience)
{
    owner->finishing = true;
    close_all(&owner->unsettled);
    if (!g_queue_is_empty(&owner->open) && event_base_loopexit(owner->base, patience) == 0)
        event_base_dispatch(owner->base);
    close_all(&owner->open);
    /* A deferred callback keeps its stream alive until the loop has come to it. */
    event_base_loop(owner->base, EVLOOP_NONBLOCK);
}
