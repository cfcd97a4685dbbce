#include "mom/task_service.h"

#include "daemon/loopback.h"
#include "lib/base/descriptors.h"
#include "lib/wire/locate.h"
#include "mom/tasks.h"
#include "mom/team.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

#define READ_SIZE 65536
/* A client that leaves more than this unread is dropped. */
#define UNREAD_MAX (64 << 20)

enum role { CONNECTION, LOCAL_LISTENER, TCP_LISTENER };

struct endpoint {
    enum role role;
    int fd;       /* -1 for a sister's client */
    u_int number; /* by which a sister names its client; else 0 */
    /* The rest is a client's. */
    struct task_client client;
    struct dis_buffer received;
    int descriptor; /* one that came with those bytes, or -1 */
    bool blocked;   /* its socket had no room for all the replies */
};

struct task_service {
    const struct run *run;
    u_int last_number;
    struct tasks *tasks;
    int epoll;
    GHashTable *endpoints;
};

/* What tasks have written goes first, for a reply may tell of their end. */
static void say(const struct task_service *service, const struct endpoint *endpoint, u_int flow,
                struct dis_bytes bytes)
{
    struct flows *flows = service->run->team->flows;
    const mom_talk said = { endpoint->number, flow, { (u_int)bytes.length, (char *)bytes.data } };

    flows_work(flows);
    flows_send_errand(flows, endpoint->client.machine,
                      &(mom_errand){ ERRAND_TALK, { .talk = said } });
}

static void remove_endpoint(struct task_service *service, struct endpoint *endpoint)
{
    if (endpoint->number && service->run->team)
        say(service, endpoint, 0, (struct dis_bytes){ "", 0 });
    /* A task that has just been forked still shares the socket, so closing is not enough. */
    if (endpoint->fd >= 0) {
        epoll_ctl(service->epoll, EPOLL_CTL_DEL, endpoint->fd, NULL);
        shutdown(endpoint->fd, SHUT_RDWR);
        close(endpoint->fd);
    }
    if (endpoint->descriptor >= 0)
        close(endpoint->descriptor);
    tasks_forget_client(service->tasks, &endpoint->client);
    dis_buffer_clear(&endpoint->received);
    g_hash_table_remove(service->endpoints, endpoint);
}

static struct endpoint *new_endpoint(const struct task_service *service, enum role role, int fd)
{
    struct endpoint *endpoint = g_new(struct endpoint, 1);

    *endpoint = (struct endpoint){ role, fd, .client.streams = { -1, -1 }, .descriptor = -1 };
    g_hash_table_add(service->endpoints, endpoint);
    return endpoint;
}

static bool add_endpoint(struct task_service *service, enum role role, int fd)
{
    if (fd < 0)
        return false;

    struct endpoint *endpoint = new_endpoint(service, role, fd);
    struct epoll_event event = { EPOLLIN, { .ptr = endpoint } };

    if (role == CONNECTION && run_is_sister(service->run))
        endpoint->number = ++service->last_number;
    if (fcntl(fd, F_SETFL, O_NONBLOCK) == 0 &&
        epoll_ctl(service->epoll, EPOLL_CTL_ADD, fd, &event) == 0)
        return true;
    remove_endpoint(service, endpoint);
    return false;
}

/* The cookie only keeps one user's jobs apart, for it shows wherever a job prints its variables.
 * Other users are kept out by who owns their socket. */
void task_service_open(struct run *run)
{
    struct task_service *service = g_new(struct task_service, 1);
    g_autofree char *everywhere = g_strdup_printf("%s %d", run->job->id, run->key.run);
    g_autofree char *digest =
        g_compute_checksum_for_string(G_CHECKSUM_MD5, run->team ? everywhere : run->folder, -1);

    run->cookie = g_ascii_strup(digest, -1);
    run->tasks = tasks_create(run);
    run->task_service = service;
    *service = (struct task_service){ run, 0, run->tasks, epoll_create1(EPOLL_CLOEXEC),
                                      g_hash_table_new_full(NULL, NULL, g_free, NULL) };
    add_endpoint(service, LOCAL_LISTENER, locate_listen_at(run->folder, TASK_SOCKET, NULL));
    if (!add_endpoint(service, TCP_LISTENER, loopback_listen(&run->task_port, NULL)))
        run->task_port = 0;
}

int task_service_descriptor(const struct task_service *service)
{
    return service->epoll;
}

static void admit(struct task_service *service, const struct endpoint *listener)
{
    const int fd = accept4(listener->fd, NULL, NULL, SOCK_CLOEXEC);
    struct sockaddr_in address;
    struct ucred peer;

    if (fd < 0)
        return;
    if ((listener->role == LOCAL_LISTENER ? local_peer(fd, &peer)
                                          : loopback_peer(fd, &address, &peer.uid)) &&
        peer.uid == geteuid())
        add_endpoint(service, CONNECTION, fd);
    else
        close(fd);
}

static void drop_front(struct dis_buffer *buffer, size_t count)
{
    buffer->length -= count;
    memmove(buffer->data, buffer->data + count, buffer->length);
}

static void pass_on(const struct task_service *service, const struct endpoint *endpoint,
                    struct dis_bytes bytes, int descriptor)
{
    struct flows *flows = service->run->team->flows;
    struct flow_name name = { 0 };

    if (descriptor >= 0) {
        name = flows_new_name(flows, MOTHER_SUPERIOR);
        flows_add_sink(flows, name, descriptor);
    }
    say(service, endpoint, name.number, bytes);
}

/* This and the next three return whether the connection stays. */
static bool answer_all(const struct task_service *service, struct endpoint *endpoint)
{
    struct dis_reader in = { .data = endpoint->received.data, .length = endpoint->received.length };

    for (size_t start = 0;; start = in.position) {
        const struct task_request request = task_request_get(&in);

        if (in.status != DIS_OK) {
            drop_front(&endpoint->received, start);
            return in.status == DIS_NEED_MORE && endpoint->received.length <= TASK_REQUEST_MAX;
        }
        if (!tasks_answer(service->tasks, &endpoint->client, &request, &endpoint->descriptor) ||
            endpoint->client.replies.length > UNREAD_MAX)
            return false;
    }
}

static bool take_bytes(const struct task_service *service, struct endpoint *endpoint, size_t count,
                       int descriptor)
{
    if (descriptor >= 0 && endpoint->descriptor >= 0)
        close(descriptor);
    else if (descriptor >= 0)
        endpoint->descriptor = descriptor;
    endpoint->received.length += count;
    return answer_all(service, endpoint);
}

static bool hear(const struct task_service *service, struct endpoint *endpoint)
{
    char *room = dis_buffer_reserve(&endpoint->received, READ_SIZE);
    int descriptor = -1;
    const ssize_t count =
        room ? receive_with_descriptor(endpoint->fd, room, READ_SIZE, &descriptor, 0) : 0;

    if (count <= 0)
        return count < 0 && errno == EAGAIN;
    if (!run_is_sister(service->run))
        return take_bytes(service, endpoint, (size_t)count, descriptor);
    pass_on(service, endpoint, (struct dis_bytes){ room, (size_t)count }, descriptor);
    return true;
}

static bool send_replies(const struct task_service *service, struct endpoint *endpoint)
{
    struct dis_buffer *replies = &endpoint->client.replies;

    if (replies->length == 0 || replies->failed)
        return !replies->failed;
    if (endpoint->fd < 0 && service->run->team) {
        say(service, endpoint, 0, (struct dis_bytes){ replies->data, replies->length });
        replies->length = 0;
        return true;
    }

    const ssize_t count = send(endpoint->fd, replies->data, replies->length, MSG_NOSIGNAL);
    if (count < 0 && errno != EAGAIN)
        replies->length = 0; /* it has gone, but its last requests may still be unread */
    else if (count > 0)
        drop_front(replies, (size_t)count);
    if (endpoint->blocked == (replies->length > 0))
        return true;
    endpoint->blocked = replies->length > 0;
    return epoll_ctl(service->epoll, EPOLL_CTL_MOD, endpoint->fd,
                     &(struct epoll_event){ endpoint->blocked ? EPOLLIN | EPOLLOUT : EPOLLIN,
                                            { .ptr = endpoint } }) == 0;
}

static void send_all_replies(struct task_service *service)
{
    g_autoptr(GList) all = g_hash_table_get_keys(service->endpoints);

    for (const GList *link = all; link; link = link->next)
        if (!send_replies(service, link->data))
            remove_endpoint(service, link->data);
}

void task_service_work(struct task_service *service)
{
    struct epoll_event event;

    if (epoll_wait(service->epoll, &event, 1, 0) < 1)
        return;

    struct endpoint *endpoint = event.data.ptr;
    if (endpoint->role != CONNECTION) {
        admit(service, endpoint);
        return;
    }

    const bool stays = hear(service, endpoint);
    if (!send_replies(service, endpoint) || !stays)
        remove_endpoint(service, endpoint);
}

void task_service_note_end(struct task_service *service, pid_t pid, int status)
{
    if (tasks_note_end(service->tasks, pid, status))
        send_all_replies(service);
}

void task_service_note_far_end(struct task_service *service, u_int machine,
                               const mom_task_number *ended)
{
    if (tasks_note_far_end(service->tasks, machine, ended))
        send_all_replies(service);
}

static gboolean is_client(void *key, void *value, void *wanted)
{
    const struct endpoint *endpoint = key;
    const struct flow_name *name = wanted;

    (void)value;
    return endpoint->number == name->number && endpoint->client.machine == name->machine;
}

static bool take_request(struct task_service *service, struct endpoint *endpoint,
                         const mom_talk *said)
{
    const struct flow_name name = { endpoint->client.machine, said->flow };
    char *room = dis_buffer_reserve(&endpoint->received, said->bytes.bytes_len);

    if (!room)
        return false;
    memcpy(room, said->bytes.bytes_val, said->bytes.bytes_len);
    return take_bytes(service, endpoint, said->bytes.bytes_len,
                      said->flow ? flows_add_pipe(service->run->team->flows, name) : -1);
}

void task_service_hear_talk(struct task_service *service, u_int machine, const mom_talk *talk)
{
    const bool is_reply = run_is_sister(service->run);
    struct endpoint *endpoint = g_hash_table_find(service->endpoints, is_client,
                                                  &(struct flow_name){ machine, talk->client });
    bool stays = talk->bytes.bytes_len > 0;

    if (!talk->client || (!endpoint && (is_reply || !stays)))
        return;
    if (!endpoint) {
        endpoint = new_endpoint(service, CONNECTION, -1);
        endpoint->number = talk->client;
        endpoint->client.machine = machine;
    }
    if (stays && is_reply)
        dis_buffer_append(&endpoint->client.replies, talk->bytes.bytes_val, talk->bytes.bytes_len);
    else if (stays)
        stays = take_request(service, endpoint, talk);
    if (!send_replies(service, endpoint) || !stays)
        remove_endpoint(service, endpoint);
}
