#include "tls/proxy.h"

#include "daemon/folder_watch.h"
#include "daemon/listener.h"
#include "daemon/loopback.h"
#include "lib/base/pbs_error.h"
#include "lib/wire/batch.h"
#include "live/folder.h"
#include "tls/tunnel.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

/* For each of the server's addresses. */
#define DIAL_SECONDS 15

static const int stop_signals[] = { SIGTERM, SIGINT };

struct proxy {
    struct tunnels tunnels; /* first, for explain */
    const char *name;
    const struct addrinfo *addresses;
    struct listener *listener;
    struct event *signals[G_N_ELEMENTS(stop_signals)];
    GQueue dials;
};

/* A command that waits for its TCP connection. */
struct dial {
    struct proxy *proxy;
    GList place;
    int local, remote;
    const struct addrinfo *address;
    struct event *outcome;
};

/* The command takes this for the server's answer. It fits in the empty socket at once. */
static void refuse(const struct proxy *proxy, int local, int32_t code, const char *cause)
{
    g_autofree char *text =
        g_strdup_printf("cannot connect to server %s (errno=%d) %s", proxy->name, code, cause);
    const struct batch_reply reply = {
        .version = BATCH_VERSION, .code = code, .choice = BATCH_REPLY_TEXT, .text = text
    };
    struct dis_buffer out = { 0 };

    if (batch_reply_encode(&out, &reply, NULL) == 0)
        send(local, out.data, out.length, MSG_DONTWAIT | MSG_NOSIGNAL);
    dis_buffer_clear(&out);
}

static void explain(struct tunnels *owner, int local, const char *cause)
{
    refuse((const struct proxy *)owner, local, cause ? PBSE_BADCRED : PBSE_EOF,
           cause ? cause : "the connection ended before it answered");
}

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
    g_queue_unlink(&dial->proxy->dials, &dial->place);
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
    tunnel_connect(&dial->proxy->tunnels, dial->remote, dial->local);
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
    dial->outcome = event_new(dial->proxy->tunnels.base, dial->remote, EV_WRITE, dialled, dial);
    if (!dial->outcome || event_add(dial->outcome, &(struct timeval){ .tv_sec = DIAL_SECONDS }) < 0)
        return ENOMEM;
    return 0;
}

/* Tools know an outage by "Connection refused", so whatever hides the server is called that too. */
static void dial_on(struct dial *dial, int cause)
{
    for (; dial->address; dial->address = dial->address->ai_next)
        if ((cause = try_address(dial)) == 0)
            return;

    g_autofree char *text = g_strconcat("Connection refused", cause == ECONNREFUSED ? NULL : ": ",
                                        g_strerror(cause), NULL);
    refuse(dial->proxy, dial->local, ECONNREFUSED, text);
    end_dial(dial);
}

static void accept_command(void *context, int fd, int family)
{
    struct proxy *proxy = context;
    struct ucred identity;

    (void)family;
    if (!local_peer(fd, &identity) || (identity.uid != geteuid() && identity.uid != 0)) {
        close(fd);
        return;
    }

    struct dial *dial = g_new(struct dial, 1);
    *dial = (struct dial){
        .proxy = proxy, .place.data = dial, .local = fd, .remote = -1, .address = proxy->addresses
    };
    g_queue_push_tail_link(&proxy->dials, &dial->place);
    dial_on(dial, ECONNREFUSED);
}

static void stop(evutil_socket_t signal_number, short what, void *base)
{
    (void)signal_number;
    (void)what;
    event_base_loopbreak(base);
}

struct proxy *proxy_create(int listener, SSL_CTX *context, const char *name,
                           const struct addrinfo *addresses, struct error *err)
{
    struct proxy *proxy = g_new(struct proxy, 1);
    struct event_base *base = event_base_new();

    *proxy = (struct proxy){
        .tunnels = { .base = base, .context = context, .explain = explain, .unsettled_max = ~0U },
        .name = name,
        .addresses = addresses,
        .listener = listener_create(base, listener, accept_command, proxy),
    };

    bool working = proxy->listener != NULL;
    for (size_t i = 0; working && i < G_N_ELEMENTS(stop_signals); i++) {
        proxy->signals[i] = evsignal_new(base, stop_signals[i], stop, base);
        working = proxy->signals[i] && evsignal_add(proxy->signals[i], NULL) == 0;
    }
    if (working)
        return proxy;
    proxy_destroy(proxy);
    error_set(err, ERR_SYSTEM, "cannot set up the event loop");
    return NULL;
}

void proxy_destroy(struct proxy *proxy)
{
    if (!proxy)
        return;
    listener_destroy(proxy->listener);
    for (struct dial *dial; (dial = g_queue_peek_head(&proxy->dials));)
        end_dial(dial);
    for (size_t i = 0; i < G_N_ELEMENTS(stop_signals); i++)
        g_clear_pointer(&proxy->signals[i], event_free);
    if (proxy->tunnels.base) {
        tunnels_finish(&proxy->tunnels, &(struct timeval){ 0 });
        event_base_free(proxy->tunnels.base);
    }
    g_free(proxy);
}

static void leave(void *base)
{
    event_base_loopbreak(base);
}

int proxy_run(struct proxy *proxy, struct error *err)
{
    struct event_base *base = proxy->tunnels.base;
    struct folder_watch *watch = folder_watch_create(base, FOLDER_LOCK, leave, base);
    const bool served = watch && event_base_dispatch(base) == 0;

    folder_watch_destroy(watch);
    return served ? 0 : error_set(err, ERR_SYSTEM, "the event loop failed");
}
