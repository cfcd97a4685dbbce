#include "tls/proxy.h"

#include "daemon/callbacks.h"
#include "daemon/folder_watch.h"
#include "daemon/listener.h"
#include "daemon/loopback.h"
#include "lib/base/pbs_error.h"
#include "lib/wire/batch.h"
#include "live/folder.h"
#include "tls/dialer.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

static const int stop_signals[] = { SIGTERM, SIGINT };

struct proxy {
    struct dialer dialer; /* first, for explain */
    const char *name;
    struct listener *listener;
    struct event *signals[G_N_ELEMENTS(stop_signals)];
};

/* The command takes this for the server's answer. It fits in the empty socket at once. */
void proxy_refuse(int local, const char *address, int32_t code, const char *cause)
{
    g_autofree char *text =
        g_strdup_printf("cannot connect to server %s (errno=%d) %s", address, code, cause);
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
    proxy_refuse(local, ((const struct proxy *)owner)->name, cause ? PBSE_BADCRED : PBSE_EOF,
                 cause ? cause : "the connection ended before it answered");
}

/* Tools know an outage by "Connection refused", so whatever hides the server is called that too. */
static void unreachable(struct dialer *dialer, int local, int cause)
{
    g_autofree char *text = g_strconcat("Connection refused", cause == ECONNREFUSED ? NULL : ": ",
                                        g_strerror(cause), NULL);

    proxy_refuse(local, ((const struct proxy *)dialer)->name, ECONNREFUSED, text);
}

static void accept_command(void *context, int fd, int family)
{
    struct proxy *proxy = context;
    struct ucred identity;

    (void)family;
    if (local_peer(fd, &identity) && (identity.uid == geteuid() || identity.uid == 0))
        dialer_connect(&proxy->dialer, fd);
    else
        close(fd);
}

struct proxy *proxy_create(int listener, SSL_CTX *context, const char *name,
                           const struct addrinfo *addresses, struct error *err)
{
    struct proxy *proxy = g_new(struct proxy, 1);
    struct event_base *base = event_base_new();

    *proxy = (struct proxy){
        .dialer = { { .base = base, .context = context, .explain = explain, .unsettled_max = ~0U },
                    .addresses = addresses,
                    .unreachable = unreachable },
        .name = name,
        .listener = listener_create(base, listener, accept_command, proxy),
    };

    bool working = proxy->listener != NULL;
    for (size_t i = 0; working && i < G_N_ELEMENTS(stop_signals); i++) {
        proxy->signals[i] = evsignal_new(base, stop_signals[i], callback_stop_loop, base);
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
    for (size_t i = 0; i < G_N_ELEMENTS(stop_signals); i++)
        g_clear_pointer(&proxy->signals[i], event_free);
    if (proxy->dialer.tunnels.base) {
        dialer_finish(&proxy->dialer, &(struct timeval){ 0 });
        event_base_free(proxy->dialer.tunnels.base);
    }
    g_free(proxy);
}

static void leave(void *base)
{
    event_base_loopbreak(base);
}

int proxy_run(struct proxy *proxy, struct error *err)
{
    struct event_base *base = proxy->dialer.tunnels.base;
    struct folder_watch *watch = folder_watch_create(base, FOLDER_LOCK, leave, base);
    const bool served = watch && event_base_dispatch(base) == 0;

    folder_watch_destroy(watch);
    return served ? 0 : error_set(err, ERR_SYSTEM, "the event loop failed");
}

void proxy_carry(int local, const struct credentials *credentials, const char *address)
{
    struct error err;
    g_autoptr(SSL_CTX) context = credentials_context(credentials, NULL, &err);
    struct addrinfo *addresses = context ? endpoint_find(address, &err) : NULL;
    struct event_base *base = addresses ? event_base_new() : NULL;
    struct proxy proxy = {
        .dialer = { { .base = base, .context = context, .explain = explain, .unsettled_max = ~0U },
                    .addresses = addresses,
                    .unreachable = unreachable },
        .name = address,
    };

    if (base) {
        dialer_connect(&proxy.dialer, local);
        event_base_dispatch(base);
        dialer_finish(&proxy.dialer, &(struct timeval){ 0 });
        event_base_free(base);
    } else {
        proxy_refuse(local, address, PBSE_NOSERVER,
                     addresses ? "cannot set up the event loop" : err.message);
        close(local);
    }
    if (addresses)
        freeaddrinfo(addresses);
}
