/* The client of a node's resource monitor. One lock serves all its streams. */
#include "lib/include/rm.h"

#include "lib/include/pbs_ifl.h"
#include "lib/wire/batch.h"
#include "lib/wire/client.h"
#include "lib/wire/monitor_protocol.h"
#include "lib/wire/node_status.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

#define MONITOR_TIMEOUT 60
#define NO_STREAM_ACTIVE (-2)
#define READ_SIZE 4096

struct stream {
    struct stream *next;
    int fd;       /* also the caller's handle */
    char *joined; /* the name of a joined node, for which the server answers; else NULL */
    struct dis_buffer queries, received;
    uint32_t gathered; /* the queries that are not sent yet */
    uint32_t unread;   /* the answers still to come */
    bool verdict_unread;
};

int rpp_fd = -1;

static struct stream *streams;
static bool whole_answers = true;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* Below, a function that returns int gives 0 or an error number. */

static int transmit(const struct stream *stream, enum monitor_command command)
{
    struct dis_buffer out = { 0 };

    dis_put_unsigned(&out, MONITOR_PROTOCOL);
    dis_put_unsigned(&out, MONITOR_VERSION);
    dis_put_unsigned(&out, stream->gathered ? stream->gathered : 1);
    dis_put_unsigned(&out, command);
    if (stream->gathered)
        dis_buffer_append(&out, stream->queries.data, stream->queries.length);

    int code = out.failed || stream->queries.failed ? ENOMEM : 0;

    for (size_t sent = 0; code == 0 && sent < out.length;) {
        const ssize_t count =
            TEMP_FAILURE_RETRY(send(stream->fd, out.data + sent, out.length - sent, MSG_NOSIGNAL));

        if (count < 0)
            code = errno;
        else
            sent += (size_t)count;
    }
    dis_buffer_clear(&out);
    return code;
}

/* status has items such as ncpus=8, with commas between. */
static void answer_from_status(struct dis_buffer *out, struct dis_bytes query, const char *status)
{
    const int length = (int)query.length;
    char answer[2 * MONITOR_QUERY_MAX];

    snprintf(answer, sizeof answer, "%.*s=" MONITOR_UNKNOWN_NAME, length,
             query.data ? query.data : "");
    for (const char *item = status; *item; item += *item == ',') {
        const size_t size = strcspn(item, ",");

        if (strncmp(item, answer, query.length + 1) == 0)
            snprintf(answer, sizeof answer, "%.*s", (int)size, item);
        item += size;
    }
    dis_put_string(out, answer);
}

/* A joined node listens on nothing, but tells the server its figures every few seconds. */
static int ask_server(struct stream *stream, enum monitor_command command)
{
    if (command != MONITOR_QUERY)
        return PBSE_NOSUP;

    struct client *client = client_connect(NULL, NULL);
    struct dis_reader queries = { .data = stream->queries.data, .length = stream->queries.length };
    struct batch_reply reply = { 0 };
    struct error err;
    const struct attribute_list *node =
        client &&
                client_status(client, BATCH_STATUS_NODE, stream->joined, NULL, NULL, &reply,
                              &err) == 0 &&
                reply.objects.count > 0
            ? &reply.objects.items[0].attributes
            : NULL;
    const char *reach = node ? attributes_value(node, NODE_JOINED, NULL) : NULL;
    const char *status =
        reach && strcmp(reach, NODE_CONNECTED) == 0 ? attributes_value(node, "status", NULL) : NULL;
    const int code = status ? 0 : ECONNREFUSED;

    if (status)
        dis_put_signed(&stream->received, MONITOR_SUCCESS);
    for (uint32_t i = 0; status && i < stream->gathered; i++)
        answer_from_status(&stream->received, dis_get_bytes(&queries, MONITOR_QUERY_MAX), status);
    batch_reply_clear(&reply);
    client_disconnect(client);
    return code;
}

static int send_command(struct stream *stream, enum monitor_command command)
{
    const int code = stream->joined ? ask_server(stream, command) : transmit(stream, command);

    stream->verdict_unread = code == 0;
    stream->unread = code == 0 && command == MONITOR_QUERY ? stream->gathered : 0;
    stream->gathered = 0;
    dis_buffer_clear(&stream->queries);
    return code;
}

static int send_queries(struct stream *stream)
{
    return stream->gathered ? send_command(stream, MONITOR_QUERY) : 0;
}

/* Reads an answer into *text or, if text is NULL, the verdict that comes before the answers. */
static int receive(struct stream *stream, char **text)
{
    struct dis_buffer *in = &stream->received;

    for (;;) {
        char *room = dis_buffer_reserve(in, READ_SIZE);
        struct dis_reader reader = { .data = in->data, .length = in->length };

        if (!room)
            return ENOMEM;

        const bool refused = !text && dis_get_signed(&reader) != MONITOR_SUCCESS;
        const struct dis_bytes bytes =
            text ? dis_get_bytes(&reader, BATCH_STRING_MAX) : (struct dis_bytes){ 0 };

        if (reader.status == DIS_MALFORMED)
            return PBSE_PROTOCOL;
        if (reader.status == DIS_OK) {
            if (text)
                *text = strndup(bytes.data ? bytes.data : "", bytes.length);
            in->length -= reader.position;
            memmove(in->data, in->data + reader.position, in->length);
            return refused ? PBSE_MOMREJECT : text && !*text ? ENOMEM : 0;
        }

        const ssize_t count = TEMP_FAILURE_RETRY(recv(stream->fd, room, READ_SIZE, 0));

        if (count <= 0)
            return count == 0 ? PBSE_EOF : errno == EAGAIN ? PBSE_TIMEOUT : errno;
        in->length += (size_t)count;
    }
}

/* *answer stays NULL if none is left. */
static int next_answer(struct stream *stream, char **answer)
{
    int code = stream->verdict_unread ? receive(stream, NULL) : 0;

    stream->verdict_unread = false;
    if (code == 0 && stream->unread > 0) {
        stream->unread--;
        code = receive(stream, answer);
    }
    if (code != 0)
        stream->unread = 0;
    return code;
}

static int drop_answers(struct stream *stream)
{
    int code = 0;

    while (code == 0 && (stream->verdict_unread || stream->unread > 0)) {
        char *answer = NULL;

        code = next_answer(stream, &answer);
        free(answer);
    }
    return code;
}

static int add_query(struct stream *stream, const char *query)
{
    const int code = drop_answers(stream);

    if (code == 0) {
        dis_put_string(&stream->queries, query);
        stream->gathered++;
    }
    return code;
}

static void drop_queries(struct stream *stream)
{
    stream->gathered = 0;
    dis_buffer_clear(&stream->queries);
}

/* Takes the lock, and gives the link to the stream: a link to NULL if the handle is not open. */
static struct stream **enter(int handle)
{
    struct stream **link = &streams;

    pthread_mutex_lock(&lock);
    while (*link && (*link)->fd != handle)
        link = &(*link)->next;
    return link;
}

/* Releases the lock and records the outcome. Returns 0 or -1. */
static int leave(int code, int *error)
{
    pthread_mutex_unlock(&lock);
    pbs_errno = code;
    if (error)
        *error = code;
    return code == 0 ? 0 : -1;
}

static int connect_to(const char *host, unsigned int port, int *fd)
{
    const struct addrinfo hints = { .ai_family = AF_INET, .ai_socktype = SOCK_STREAM };
    const struct timeval timeout = { .tv_sec = MONITOR_TIMEOUT };
    struct addrinfo *found;
    struct sockaddr_in address;

    if (!host || port > UINT16_MAX || getaddrinfo(host, NULL, &hints, &found) != 0)
        return PBSE_BADHOST;
    memcpy(&address, found->ai_addr, sizeof address);
    freeaddrinfo(found);
    address.sin_port = htons(port ? (uint16_t)port : PBS_MANAGER_SERVICE_PORT);
    *fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (*fd < 0)
        return errno;
    setsockopt(*fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    setsockopt(*fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
    /* Torque's monitor trusts only a port below 1024, which only root can have. */
    if (geteuid() == 0)
        bindresvport(*fd, NULL);
    if (connect(*fd, (const struct sockaddr *)&address, sizeof address) == 0)
        return 0;

    const int cause = errno;

    close(*fd);
    return cause;
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

/* A node names its site only if the grid has several. */
static int connect_to_site(const char *system, const char *site)
{
    char folder[PATH_MAX];
    struct dirent **entries = NULL;

    locate_mom(system, site ? site : "", folder);

    const int count = site ? 0 : scandir(folder, &entries, is_visible, NULL);
    const size_t length = strlen(folder);
    for (int i = 0; i < count; i++) {
        snprintf(folder + length, sizeof folder - length, "%s", entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    return locate_connect_at(folder, LOCATE_MONITOR, NULL);
}

/* A live system's nodes have no address: each is served by its site's mom, and localhost by the
 * first node's. False if the system that commands would use has no such node. */
static bool connect_to_live(const char *host, struct stream *stream, int *code)
{
    struct client *client = host ? client_connect(NULL, NULL) : NULL;
    struct batch_reply reply = { 0 };
    struct error err;
    const bool found =
        client &&
        client_status(client, BATCH_STATUS_NODE, strcmp(host, LOOPBACK_NAME) == 0 ? "" : host, NULL,
                      NULL, &reply, &err) == 0 &&
        reply.objects.count > 0;

    if (found && strcmp(host, LOOPBACK_NAME) != 0 &&
        attributes_value(&reply.objects.items[0].attributes, NODE_JOINED, NULL)) {
        stream->joined = strdup(host);
        stream->fd = stream->joined ? open("/dev/null", O_RDONLY | O_CLOEXEC) : -1;
        *code = stream->fd < 0 ? errno : 0;
    } else if (found) {
        stream->fd =
            connect_to_site(client_location(client)->folder,
                            attributes_value(&reply.objects.items[0].attributes, "site", NULL));
        *code = stream->fd < 0 ? ECONNREFUSED : 0;
    }
    batch_reply_clear(&reply);
    client_disconnect(client);
    return found;
}

int openrm(char *host, unsigned int port)
{
    struct stream *stream = calloc(1, sizeof *stream);
    const bool usual = port == 0 || port == PBS_MANAGER_SERVICE_PORT;
    int code = ENOMEM;

    if (stream && !(usual && connect_to_live(host, stream, &code)))
        code = connect_to(host, port, &stream->fd);
    if (code != 0) {
        free(stream ? stream->joined : NULL);
        free(stream);
        pbs_errno = code;
        return -1;
    }

    const int handle = stream->fd;

    pthread_mutex_lock(&lock);
    stream->next = streams;
    streams = stream;
    leave(0, NULL);
    return handle;
}

int closerm_err(int *error, int stream)
{
    struct stream **link = enter(stream);
    struct stream *found = *link;

    if (!found)
        return leave(ENOTTY, error);
    *link = found->next;
    drop_queries(found);
    send_command(found, MONITOR_CLOSE);
    close(found->fd);
    dis_buffer_clear(&found->received);
    free(found->joined);
    free(found);
    return leave(0, error);
}

int closerm(int stream)
{
    return closerm_err(NULL, stream);
}

int begin_rm_req(int stream, int *error, int count)
{
    (void)count;
    return leave(*enter(stream) ? 0 : ENOTTY, error);
}

int addreq_err(int stream, int *error, char *query)
{
    struct stream *found = *enter(stream);

    return leave(found ? add_query(found, query) : ENOTTY, error);
}

int addreq(int stream, char *query)
{
    return addreq_err(stream, NULL, query);
}

int allreq(char *query)
{
    int count = 0;

    pthread_mutex_lock(&lock);
    for (struct stream *stream = streams; stream; stream = stream->next)
        count += add_query(stream, query) == 0;
    leave(0, NULL);
    return count;
}

int flushreq(void)
{
    int code = 0;

    pthread_mutex_lock(&lock);
    for (struct stream *stream = streams; stream; stream = stream->next) {
        const int outcome = send_queries(stream);

        code = code ? code : outcome;
    }
    return leave(code, NULL);
}

/* Prefers a stream whose answer has arrived. */
int activereq(void)
{
    int handle = NO_STREAM_ACTIVE;

    if (flushreq() < 0)
        return -1;
    pthread_mutex_lock(&lock);
    for (const struct stream *stream = streams; stream; stream = stream->next)
        if (stream->unread > 0 &&
            (handle < 0 || stream->received.length > 0 ||
             poll(&(struct pollfd){ .fd = stream->fd, .events = POLLIN }, 1, 0) > 0))
            handle = stream->fd;
    leave(0, NULL);
    return handle;
}

/* A name may have parameters, as in size[fs=/tmp]=12kb. */
static void strip_name(char *answer)
{
    bool bracketed = false;

    for (const char *at = answer; *at; at++) {
        if (*at == '[' || *at == ']')
            bracketed = *at == '[';
        if (*at == '=' && !bracketed) {
            memmove(answer, at + 1, strlen(at + 1) + 1);
            return;
        }
    }
}

char *getreq_err(int *error, int stream)
{
    struct stream *found = *enter(stream);
    char *answer = NULL;
    int code = found ? send_queries(found) : ENOTTY;

    if (found && code == 0)
        code = next_answer(found, &answer);
    if (answer && !whole_answers)
        strip_name(answer);
    leave(code, error);
    return answer;
}

char *getreq(int stream)
{
    return getreq_err(NULL, stream);
}

void fullresp(int full)
{
    pthread_mutex_lock(&lock);
    whole_answers = full;
    pthread_mutex_unlock(&lock);
}

static int give_order(int handle, enum monitor_command command, const char *argument, int *error)
{
    struct stream *stream = *enter(handle);

    if (!stream)
        return leave(ENOTTY, error);
    drop_queries(stream);

    int code = argument ? add_query(stream, argument) : drop_answers(stream);

    if (code == 0)
        code = send_command(stream, command);
    return leave(code == 0 ? drop_answers(stream) : code, error);
}

int configrm(int stream, int *error, char *file)
{
    return give_order(stream, MONITOR_CONFIGURE, file ? file : "", error);
}

int downrm(int *error, int stream)
{
    return give_order(stream, MONITOR_SHUT_DOWN, NULL, error);
}

unsigned int get_svrport(char *service, char *protocol, unsigned int fallback)
{
    struct servent entry, *found = NULL;
    char strings[1024];

    if (service)
        getservbyname_r(service, protocol, &entry, strings, sizeof strings, &found);
    return found ? ntohs((uint16_t)found->s_port) : fallback;
}
