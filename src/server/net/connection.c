#include "server/net/connection.h"

#include "batch/rules/account.h"
#include "daemon/loopback.h"
#include "lib/base/pbs_error.h"
#include "server/requests/refused.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <pwd.h>
#include <stdlib.h>
#include <unistd.h>

/* What each other user may hold open, on a shared system and on one that will only refuse them. */
#define GUEST_CONNECTIONS 2048
#define STRANGER_CONNECTIONS 16
/* How much of a request is read only to refuse it. */
#define REFUSED_REQUEST_MAX (128U << 10)

static void expect_no_more(struct connection *connection)
{
    connection->owner->expected -=
        connection->round && connection->round == connection->owner->round;
    connection->round = 0;
}

static void close_connection(struct connection *connection)
{
    expect_no_more(connection);
    g_queue_delete_link(&connection->owner->all, connection->place);
    if (connection->parked)
        g_queue_remove(&connection->owner->parked, connection);
    bufferevent_free(connection->stream);
    draft_destroy(connection->peer.draft);
    errand_drop(connection->peer.errand);
    batch_request_clear(&connection->request);
    dis_buffer_clear(&connection->reply);
    g_free(connection);
}

static void free_reply(const void *rest, size_t length, void *data)
{
    (void)rest;
    (void)length;
    free(data);
}

static void forget_request(struct connection *connection)
{
    batch_request_clear(&connection->request);
    dis_buffer_clear(&connection->reply);
}

/* The stream takes over what is still to send, with no copy. It may close the connection. */
static void queue_reply(struct connection *connection, size_t sent)
{
    struct dis_buffer *reply = &connection->reply;

    if (reply->length == 0 || reply->failed ||
        evbuffer_add_reference(bufferevent_get_output(connection->stream), reply->data + sent,
                               reply->length - sent, free_reply, reply->data) < 0) {
        close_connection(connection);
        return;
    }
    reply->data = NULL;
    forget_request(connection);
}

void connection_park(struct connection *connection)
{
    connection->parked = true;
    g_queue_push_tail(&connection->owner->parked, connection);
    bufferevent_enable(connection->stream, EV_READ);
}

void connection_unpark(struct connection *connection)
{
    connection->parked = false;
    g_queue_remove(&connection->owner->parked, connection);
    g_queue_push_tail(&connection->owner->ready, connection);
}

/* ---- Who is served ---- */

static bool is_owner(uid_t uid)
{
    return uid == geteuid() || uid == 0;
}

static int check_user(const struct connection *connection, struct error *err)
{
    if (connection->owner->shared || is_owner(connection->peer.uid) || connection->peer.server)
        return 0;
    return error_set_pbs(err, PBSE_PERM,
                         "this system serves only its owner, who can start it with --shared");
}

static int check_admitted(const struct connection *connection, struct error *err)
{
    if (!connection->vouched)
        return error_set_pbs(err, PBSE_BADCRED, "%s", "");
    return check_user(connection, err);
}

/* The client connected before its voucher did, so it has been accepted, and not long ago. */
static struct connection *find_client(const struct connections *owner, uint32_t port)
{
    for (const GList *link = owner->all.tail; link && port; link = link->prev) {
        struct connection *connection = link->data;

        if (ntohs(connection->address.sin_port) == port &&
            connection->address.sin_addr.s_addr == htonl(INADDR_LOOPBACK))
            return connection;
    }
    return NULL;
}

/* AuthenUser gives nobody an identity: it can only agree with the kernel. */
static int vouch(const struct connection *voucher, struct error *err)
{
    const struct batch_request *request = &voucher->request;
    struct connection *client = find_client(voucher->owner, request->number);

    if (check_user(voucher, err) < 0)
        return -1;
    if (!client)
        return error_set_pbs(err, PBSE_CLIENT_CONN_NOT_FOUND, "no connection comes from port %u",
                             request->number);
    if (!is_owner(voucher->peer.uid) && voucher->peer.uid != client->peer.uid)
        return error_set_pbs(err, PBSE_BADCRED,
                             "only root and the system's owner may vouch for another user");
    if (!user_has_name(client->peer.uid, request->user))
        return error_set_pbs(err, PBSE_BADCRED, "the connection from port %u is another user's",
                             request->number);
    if (check_user(client, err) < 0)
        return -1;
    client->vouched = true;
    return 0;
}

/* Returns 1 if the request is for the system, 0 if it has been dealt with, or -1 to refuse it. */
static int screen_request(struct connection *connection, struct error *err)
{
    const struct batch_request *request = &connection->request;
    const struct batch_reply success = { .version = request->version, .choice = BATCH_REPLY_NULL };

    if (request->type == BATCH_AUTHENTICATE)
        return vouch(connection, err) < 0 ? -1
                                          : batch_reply_encode(&connection->reply, &success, err);
    if (check_admitted(connection, err) == 0)
        return 1;
    return request->type == BATCH_DISCONNECT ? 0 : -1;
}

/* ---- The stream ---- */

static void read_request(struct bufferevent *stream, void *context)
{
    struct connection *connection = context;
    struct evbuffer *input = bufferevent_get_input(stream);
    const size_t length = evbuffer_get_length(input);
    const char *bytes = (const char *)evbuffer_pullup(input, -1);
    struct error err = { 0 };

    if (!bytes)
        return;
    if (connection->parked) {
        close_connection(connection);
        return;
    }
    if (connection->answering) {
        bufferevent_disable(stream, EV_READ);
        return;
    }

    const enum dis_status status =
        batch_request_decode(&connection->decoder, bytes, length, &connection->request, &err);
    evbuffer_drain(input, connection->decoder.used);

    const size_t received = connection->decoder.total + evbuffer_get_length(input);
    if (status == DIS_NEED_MORE &&
        (received <= REFUSED_REQUEST_MAX || check_admitted(connection, &err) == 0))
        return;
    connection->answering = true;
    connection->hang_up = status != DIS_OK;

    const int verdict = status == DIS_OK ? screen_request(connection, &err) : -1;
    if (verdict > 0) {
        expect_no_more(connection);
        g_queue_push_tail(&connection->owner->ready, connection);
        return;
    }
    if (verdict < 0) {
        refused_note(&connection->request, NULL, &err);
        reply_error(&connection->reply, connection->request.version, &err);
    }
    queue_reply(connection, 0);
}

static void reply_sent(struct bufferevent *stream, void *context)
{
    struct connection *connection = context;

    connection->answering = false;
    if (connection->hang_up || bufferevent_enable(stream, EV_READ) < 0)
        close_connection(connection);
    else
        read_request(stream, connection);
}

/* Most replies fit the socket at once, which spares a round of the event loop. */
static void respond(struct connection *connection)
{
    const struct dis_buffer *reply = &connection->reply;
    const ssize_t sent =
        reply->length == 0 || reply->failed
            ? -1
            : send(bufferevent_getfd(connection->stream), reply->data, reply->length, MSG_NOSIGNAL);

    if (sent != (ssize_t)reply->length) {
        queue_reply(connection, (size_t)MAX(sent, 0));
        return;
    }
    forget_request(connection);
    reply_sent(connection->stream, connection);
}

void connections_respond(struct connections *owner)
{
    GQueue answered = owner->ready;

    g_queue_init(&owner->ready);
    owner->round++;
    owner->expected = (int32_t)answered.length;
    for (struct connection *connection; (connection = g_queue_pop_head(&answered));) {
        connection->round = owner->round;
        respond(connection);
    }
}

/* The end of a client's input is seen again once it has its answer. */
static void stream_ended(struct bufferevent *stream, short what, void *context)
{
    struct connection *connection = context;

    (void)stream;
    if (!connection->answering || connection->parked || (what & BEV_EVENT_WRITING))
        close_connection(connection);
}

static bool identify_local(struct connection *connection, int fd)
{
    struct ucred credentials;

    if (!local_peer(fd, &credentials))
        return false;
    connection->peer.uid = credentials.uid;
    connection->peer.gid = credentials.gid;
    connection->vouched = true;
    return true;
}

/* For a TCP socket or a certificate, which name no group. */
static gid_t primary_group(uid_t uid)
{
    const struct passwd *account = getpwuid(uid);

    return account ? account->pw_gid : NO_GROUP;
}

static bool identify_loopback(struct connection *connection, int fd)
{
    if (!loopback_peer(fd, &connection->address, &connection->peer.uid))
        return false;
    connection->peer.gid = primary_group(connection->peer.uid);
    return true;
}

static bool has_room(const struct connections *owner, uid_t uid)
{
    int left = owner->shared ? GUEST_CONNECTIONS : STRANGER_CONNECTIONS;

    if (is_owner(uid))
        return true;
    for (const GList *link = owner->all.head; link; link = link->next)
        left -= ((const struct connection *)link->data)->peer.uid == uid;
    return left > 0;
}

/* Takes the connection and the socket. */
static void start(struct connections *owner, struct connection *connection, int fd, bool identified)
{
    struct bufferevent *stream = NULL;

    if (identified && (connection->peer.server || has_room(owner, connection->peer.uid)))
        stream = bufferevent_socket_new(owner->base, fd, BEV_OPT_CLOSE_ON_FREE);
    if (!stream) {
        close(fd);
        g_free(connection);
        return;
    }
    g_queue_push_tail(&owner->all, connection);
    connection->owner = owner;
    connection->place = owner->all.tail;
    connection->stream = stream;
    bufferevent_setcb(stream, read_request, reply_sent, stream_ended, connection);
    if (bufferevent_enable(stream, EV_READ) < 0)
        close_connection(connection);
}

void connection_open(void *context, int fd, int family)
{
    struct connection *connection = g_new0(struct connection, 1);

    start(context, connection, fd,
          (family == AF_UNIX ? identify_local : identify_loopback)(connection, fd));
}

void connection_adopt(struct connections *owner, int fd, uid_t uid)
{
    struct connection *connection = g_new0(struct connection, 1);

    connection->peer = (struct peer){ .uid = uid, .gid = primary_group(uid) };
    connection->vouched = true;
    start(owner, connection, fd, true);
}

void connection_adopt_server(struct connections *owner, int fd, const char *name)
{
    struct connection *connection = g_new0(struct connection, 1);

    connection->peer = (struct peer){
        .uid = (uid_t)-1, .gid = NO_GROUP, .server = g_intern_string(name), .shared = owner->shared
    };
    connection->vouched = true;
    start(owner, connection, fd, true);
}

void connections_close_all(struct connections *owner)
{
    g_queue_clear(&owner->ready);
    for (struct connection *connection; (connection = g_queue_peek_head(&owner->all));) {
        struct evbuffer *output = bufferevent_get_output(connection->stream);

        evbuffer_unfreeze(output, 1);
        evbuffer_write(output, bufferevent_getfd(connection->stream));
        close_connection(connection);
    }
}
