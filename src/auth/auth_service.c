#include "auth/auth_service.h"

#include "auth/auth_exchange.h"
#include "daemon/callbacks.h"
#include "daemon/listener.h"
#include "daemon/loopback.h"
#include "lib/base/pbs_error.h"
#include "lib/wire/batch.h"
#include "live/folder.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <glib.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

/* A command asks as soon as it has connected; a server may be busy for as long as commands wait. */
#define CALLER_PATIENCE_SECONDS 30
#define SERVER_PATIENCE_SECONDS 300
#define CALLS_PER_USER 2048
#define SERVER_REPLY_MAX 4096

static const int stop_signals[] = { SIGTERM, SIGINT };

struct service {
    struct event_base *base;
    const struct location *active;
    GQueue calls;
};

/* One connection, which carries one question. */
struct call {
    struct service *service;
    GList *place; /* in service->calls */
    struct bufferevent *caller, *server;
    struct ucred identity;
    struct sockaddr_in from, to; /* the caller's connection */
    struct batch_decoder decoder;
    struct batch_reply reply;
    size_t reply_size;
    bool stops; /* the service ends once the answer is sent */
};

static void end_call(struct call *call)
{
    g_queue_delete_link(&call->service->calls, call->place);
    bufferevent_free(call->caller);
    g_clear_pointer(&call->server, bufferevent_free);
    batch_reply_clear(&call->reply);
    g_free(call);
}

static void answer_sent(struct bufferevent *stream, void *context)
{
    struct call *call = context;

    (void)stream;
    if (call->stops)
        event_base_loopbreak(call->service->base);
    else
        end_call(call);
}

static void caller_lost(struct bufferevent *stream, short what, void *call)
{
    (void)stream;
    (void)what;
    end_call(call);
}

static void answer(struct call *call, int32_t code, const char *text)
{
    g_clear_pointer(&call->server, bufferevent_free);
    bufferevent_setcb(call->caller, NULL, answer_sent, caller_lost, call);
    evbuffer_add_printf(bufferevent_get_output(call->caller), "%d|%zu|%s|", code, strlen(text),
                        text);
}

static void answer_with_server(struct call *call, uint16_t port)
{
    answer(call, PBSE_NONE, LOOPBACK_NAME);
    evbuffer_add_printf(bufferevent_get_output(call->caller), "%u|", port);
}

/* ---- Vouching ---- */

static void server_event(struct bufferevent *stream, short what, void *call)
{
    (void)stream;
    if (what != BEV_EVENT_CONNECTED)
        answer(call, PBSE_SERVER_NOT_FOUND, "the server does not answer");
}

/* Torque's commands do not ask who listens, but send nothing unless they are vouched for. */
static bool reaches_trusted_server(const struct call *call)
{
    uid_t owner;

    return loopback_owner(&call->to, &call->from, &owner) &&
           (owner == call->identity.uid || server_is_trusted(owner));
}

static void server_replied(struct bufferevent *stream, void *context)
{
    struct call *call = context;
    struct evbuffer *input = bufferevent_get_input(stream);
    const size_t length = evbuffer_get_length(input);
    const enum dis_status status = batch_reply_decode(
        &call->decoder, (const char *)evbuffer_pullup(input, -1), length, &call->reply, NULL);

    if (status == DIS_OK && call->reply.code == PBSE_NONE && !reaches_trusted_server(call))
        answer(call, PBSE_PERM,
               "that port belongs to another user, who is not in trqauthd's " PEERS_OWNER_VARIABLE);
    else if (status == DIS_OK)
        answer(call, call->reply.code,
               call->reply.code && call->reply.text ? call->reply.text : "");
    else if (status == DIS_MALFORMED || call->reply_size + length > SERVER_REPLY_MAX)
        answer(call, PBSE_PROTOCOL, "what listens on that port is not a PBS server");
    else if (evbuffer_drain(input, call->decoder.used) == 0)
        call->reply_size += call->decoder.used;
}

static bool write_request(struct bufferevent *stream, enum batch_request_type type,
                          const struct auth_question *question)
{
    const struct batch_request request = { .version = BATCH_VERSION,
                                           .type = type,
                                           .user = question->user,
                                           .number = question->client_port };
    struct dis_buffer out = { 0 };
    const bool written = batch_request_encode(&out, &request, NULL) == 0 &&
                         bufferevent_write(stream, out.data, out.length) == 0;

    dis_buffer_clear(&out);
    return written;
}

/* It goes only where the caller is already connected, so nobody can use it to reach further. */
static void vouch(struct call *call, const struct auth_question *question)
{
    const struct sockaddr_in client = loopback_address(question->client_port);
    const struct sockaddr_in server = loopback_address(question->server_port);
    const struct timeval patience = { .tv_sec = SERVER_PATIENCE_SECONDS };
    uid_t owner;

    if (!loopback_owner(&client, &server, &owner) || owner != call->identity.uid) {
        answer(call, PBSE_CLIENT_CONN_NOT_FOUND, "you have no such connection to 127.0.0.1");
        return;
    }
    call->from = client;
    call->to = server;
    call->server = bufferevent_socket_new(call->service->base, -1, BEV_OPT_CLOSE_ON_FREE);
    if (!call->server ||
        bufferevent_socket_connect(call->server, (const struct sockaddr *)&server, sizeof server) ||
        bufferevent_set_timeouts(call->server, &patience, &patience) ||
        !write_request(call->server, BATCH_AUTHENTICATE, question) ||
        !write_request(call->server, BATCH_DISCONNECT, question) ||
        bufferevent_enable(call->server, EV_READ))
        answer(call, PBSE_SOCKET_FAULT, "trqauthd cannot connect to the server");
    else
        bufferevent_setcb(call->server, server_replied, NULL, server_event, call);
}

/* ---- Questions ---- */

static void answer_question(struct call *call, const struct auth_question *question)
{
    const struct location *active = call->service->active;
    const uid_t uid = call->identity.uid;
    const bool claims_identity = question->kind == AUTH_VOUCH || question->kind == AUTH_STOP;

    if (claims_identity &&
        (question->pid != (uint32_t)call->identity.pid || !user_has_name(uid, question->user))) {
        answer(call, PBSE_IFF_NOT_FOUND, "the kernel names another user or process as the caller");
    } else if (question->kind == AUTH_VOUCH) {
        vouch(call, question);
    } else if (question->kind == AUTH_STOP && uid != geteuid() && uid != 0) {
        answer(call, PBSE_PERM, "only root and the user who started trqauthd may stop it");
    } else {
        const uint16_t port = active->port ? active->port : folder_live_access(active->folder).port;

        call->stops = question->kind == AUTH_STOP;
        if (port || call->stops || question->kind == AUTH_PING)
            answer_with_server(call, port);
        else
            answer(call, PBSE_SERVER_NOT_FOUND,
                   "no system is up with a port; \"pbsgrid up --port 0\" starts one");
    }
}

static void read_question(struct bufferevent *stream, void *call)
{
    struct evbuffer *input = bufferevent_get_input(stream);
    const struct dis_bytes bytes = { (const char *)evbuffer_pullup(input, -1),
                                     evbuffer_get_length(input) };
    struct auth_question question;
    const enum dis_status status = auth_question_decode(bytes, &question);

    if (status == DIS_NEED_MORE)
        return;
    bufferevent_disable(stream, EV_READ);
    if (status == DIS_OK)
        answer_question(call, &question);
    else
        answer(call, PBSE_IVALREQ, "this is not a question that trqauthd knows");
}

static bool has_room(const struct service *service, uid_t uid)
{
    int left = CALLS_PER_USER;

    for (const GList *link = service->calls.head; link; link = link->next)
        left -= ((const struct call *)link->data)->identity.uid == uid;
    return left > 0;
}

static void open_call(void *context, int fd, int family)
{
    struct service *service = context;
    const struct timeval patience = { .tv_sec = CALLER_PATIENCE_SECONDS };
    struct ucred identity;
    struct bufferevent *stream = NULL;

    (void)family;
    if (local_peer(fd, &identity) && has_room(service, identity.uid))
        stream = bufferevent_socket_new(service->base, fd, BEV_OPT_CLOSE_ON_FREE);
    if (!stream) {
        close(fd);
        return;
    }

    struct call *call = g_new(struct call, 1);
    g_queue_push_tail(&service->calls, call);
    *call = (struct call){
        .service = service, .place = service->calls.tail, .caller = stream, .identity = identity
    };
    bufferevent_setcb(stream, read_question, NULL, caller_lost, call);
    if (bufferevent_set_timeouts(stream, &patience, &patience) ||
        bufferevent_enable(stream, EV_READ))
        end_call(call);
}

int auth_service_run(int fd, const char *path, const struct location *active, struct error *err)
{
    struct service service = { .base = event_base_new(), .active = active };
    struct listener *listener = listener_create(service.base, fd, open_call, &service);
    struct event *signals[G_N_ELEMENTS(stop_signals)] = { 0 };
    bool working = listener != NULL;
    sigset_t none;

    for (size_t i = 0; working && i < G_N_ELEMENTS(signals); i++) {
        signals[i] = evsignal_new(service.base, stop_signals[i], callback_stop_loop, service.base);
        working = signals[i] && evsignal_add(signals[i], NULL) == 0;
    }
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    working = working && event_base_dispatch(service.base) == 0;

    /* Whoever asked for the stop sees its connection close only after this. */
    unlink(path);
    listener_destroy(listener);
    for (struct call *call; (call = g_queue_peek_head(&service.calls));)
        end_call(call);
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
        g_clear_pointer(&signals[i], event_free);
    g_clear_pointer(&service.base, event_base_free);
    return working ? 0 : error_set(err, ERR_SYSTEM, "the event loop failed");
}
