#include "lib/wire/client.h"

#include "lib/base/pbs_error.h"
#include "lib/base/units.h"
#include "lib/wire/peers.h"

#include <errno.h>
#include <poll.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

#define DEFAULT_TIMEOUT 300
#define READ_SIZE 65536

struct client {
    int fd;      /* -1 once the stream is lost */
    int timeout; /* in seconds; 0 for none */
    char user[256];
    struct location location;
};

/* The server takes our identity from the kernel, so an account without a name still works. */
static void find_user(struct client *client)
{
    struct passwd account, *found = NULL;
    char strings[4096];

    if (getpwuid_r(geteuid(), &account, strings, sizeof strings, &found) == 0 && found)
        snprintf(client->user, sizeof client->user, "%s", found->pw_name);
    else
        snprintf(client->user, sizeof client->user, "%u", geteuid());
}

static int default_timeout(void)
{
    const char *text = getenv("PBSAPITIMEOUT");
    int64_t seconds;

    if (text && parse_integer(text, 1, INT_MAX, &seconds, NULL) == 0)
        return (int)seconds;
    return DEFAULT_TIMEOUT;
}

/* Tools look for these very words to tell an outage from vanished jobs. */
static void explain_no_connection(const struct location *location, int cause, const char *detail,
                                  struct error *err)
{
    const bool down = cause == ENOENT || cause == ENOTDIR || cause == ECONNREFUSED;
    const int code = down ? ECONNREFUSED : cause;
    const char *name = location->name[0] ? location->name : "pbsgrid";
    const char *reason = down ? "Connection refused" : strerror(code);

    if (location->port)
        error_set_pbs(err, code, "cannot connect to server %s (errno=%d) %s: at 127.0.0.1:%u", name,
                      code, reason, location->port);
    else
        error_set_pbs(err, code, "cannot connect to server %s (errno=%d) %s: %s%s", name, code,
                      reason, down ? "start one with 'pbsgrid up'; none is up in " : "",
                      down ? location->folder : detail);
}

/* The server checks this against the kernel, so it takes no trqauthd to say it. */
static int vouch_for_itself(struct client *client, uint16_t own_port, struct error *err)
{
    const struct batch_request request = { .type = BATCH_AUTHENTICATE, .number = own_port };
    struct batch_reply reply;
    const int result = client_exchange(client, &request, &reply, err);

    batch_reply_clear(&reply);
    return result;
}

/* A connection has an owner only once it is accepted, so this follows the first reply. Nothing has
 * been sent by then but the user's name. */
static int check_listener(const struct client *client, struct error *err)
{
    const struct location *location = &client->location;
    struct sockaddr_in address;
    uid_t owner;

    if (!loopback_peer(client->fd, &address, &owner))
        return error_set_pbs(err, PBSE_EOF,
                             "cannot connect to server %s: no process holds the other end",
                             location->name);
    if (server_is_trusted(owner))
        return 0;
    return error_set_pbs(err, PBSE_PERM,
                         "cannot connect to server %s: port %u belongs to the user with id %u; if "
                         "you trust that user with your jobs, set " PEERS_OWNER_VARIABLE "=%u",
                         location->name, location->port, owner, owner);
}

struct client *client_connect_at(const struct location *location, struct error *err)
{
    struct error cause = { 0 };
    uint16_t own_port = 0;
    const int fd = location->port ? loopback_connect(location->port, &own_port)
                                  : locate_connect(location->folder, &cause);

    if (fd < 0) {
        explain_no_connection(location, errno, cause.message, err);
        return NULL;
    }

    struct client *client = malloc(sizeof *client);

    if (!client) {
        close(fd);
        error_set_pbs(err, PBSE_SYSTEM, "out of memory");
        return NULL;
    }
    client->fd = fd;
    client->location = *location;
    find_user(client);
    client_set_timeout(client, default_timeout());
    if (!location->port ||
        (vouch_for_itself(client, own_port, err) == 0 && check_listener(client, err) == 0))
        return client;
    client_disconnect(client);
    return NULL;
}

struct client *client_connect(const char *server, struct error *err)
{
    struct location location;

    if (locate_system(server, &location, err) == 0)
        return client_connect_at(&location, err);
    if (err)
        err->pbs_code = PBSE_NOSERVER;
    return NULL;
}

const struct location *client_location(const struct client *client)
{
    return &client->location;
}

void client_set_timeout(struct client *client, int seconds)
{
    const struct timeval timeout = { .tv_sec = seconds };

    client->timeout = seconds;
    setsockopt(client->fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
}

/* cause is an errno, or 0 for the end of the stream. */
static int explain_loss(int cause, struct error *err)
{
    if (cause == EAGAIN)
        return error_set_pbs(err, PBSE_TIMEOUT,
                             "the server did not answer in time (PBSAPITIMEOUT sets the limit)");
    return error_set_pbs(err, PBSE_EOF, "cannot connect to server: %s before it answered",
                         cause == 0 || cause == ECONNRESET ? "it closed the connection"
                                                           : strerror(cause));
}

/* Returns 0 or an errno. */
static int send_all(int fd, const struct dis_buffer *out)
{
    for (size_t sent = 0; sent < out->length;) {
        const ssize_t count = send(fd, out->data + sent, out->length - sent, MSG_NOSIGNAL);

        if (count >= 0)
            sent += (size_t)count;
        else if (errno != EINTR)
            return errno;
    }
    return 0;
}

static int send_request(struct client *client, struct batch_request request, struct error *err)
{
    struct dis_buffer out = { 0 };

    request.version = BATCH_VERSION;
    request.user = client->user;

    int result = batch_request_encode(&out, &request, err);
    const int cause = result == 0 ? send_all(client->fd, &out) : 0;

    /* A server that stopped reading may have said why, so its reply is still worth a look. */
    if (cause != 0 && cause != EPIPE && cause != ECONNRESET)
        result = explain_loss(cause, err);
    dis_buffer_clear(&out);
    return result;
}

/* A client that waited in recv would also be woken, for nothing, when the server reads its request.
 * Fails as recv would. */
static ssize_t receive_in_time(const struct client *client, char *room, size_t size)
{
    struct pollfd awaited = { .fd = client->fd, .events = POLLIN };
    const struct timespec timeout = { .tv_sec = client->timeout };
    const int ready = ppoll(&awaited, 1, client->timeout > 0 ? &timeout : NULL, NULL);

    if (ready == 0)
        errno = EAGAIN;
    return ready > 0 ? recv(client->fd, room, size, 0) : -1;
}

static int receive_more(const struct client *client, struct dis_buffer *in, struct error *err)
{
    char *room = dis_buffer_reserve(in, READ_SIZE);
    ssize_t count;

    if (!room)
        return error_set_pbs(err, PBSE_SYSTEM, "out of memory");
    do
        count = receive_in_time(client, room, READ_SIZE);
    while (count < 0 && errno == EINTR);
    if (count <= 0)
        return explain_loss(count < 0 ? errno : 0, err);
    in->length += (size_t)count;
    return 0;
}

static int receive_reply(const struct client *client, struct batch_reply *reply, struct error *err)
{
    struct dis_buffer in = { 0 };
    struct batch_decoder decoder = { 0 };
    enum dis_status status = DIS_NEED_MORE;

    while (status == DIS_NEED_MORE && receive_more(client, &in, err) == 0) {
        status = batch_reply_decode(&decoder, in.data, in.length, reply, err);
        in.length -= decoder.used;
        if (decoder.used > 0)
            memmove(in.data, in.data + decoder.used, in.length);
    }
    dis_buffer_clear(&in);
    if (status == DIS_MALFORMED && err && err->pbs_code == PBSE_DISPROTO)
        err->pbs_code = PBSE_PROTOCOL;
    return status == DIS_OK ? 0 : -1;
}

int client_exchange(struct client *client, const struct batch_request *request,
                    struct batch_reply *reply, struct error *err)
{
    *reply = (struct batch_reply){ 0 };
    if (client->fd < 0)
        return explain_loss(0, err);
    if (send_request(client, *request, err) < 0 || receive_reply(client, reply, err) < 0) {
        /* A late reply would be taken for that of the next request. */
        close(client->fd);
        client->fd = -1;
    } else if (reply->code != PBSE_NONE) {
        const bool explained = reply->choice == BATCH_REPLY_TEXT && reply->text[0];

        error_set_pbs(err, reply->code, "%s",
                      explained ? reply->text : pbs_error_text(reply->code));
    } else {
        return 0;
    }
    batch_reply_clear(reply);
    return -1;
}

void client_disconnect(struct client *client)
{
    if (!client)
        return;
    if (client->fd >= 0) {
        send_request(client, (struct batch_request){ .type = BATCH_DISCONNECT }, NULL);
        close(client->fd);
    }
    free(client);
}
