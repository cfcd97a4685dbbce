/* The calls of tm.h. */
#include "lib/torque/tasks.h"

#include "lib/base/descriptors.h"
#include "lib/base/units.h"
#include "lib/wire/locate.h"
#include "lib/wire/parts.h"
#include "lib/wire/task_protocol.h"

#include <errno.h>
#include <fcntl.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define READ_SIZE 65536

/* Both kinds of entry start with the number by which their trees are ordered. */
struct known_task {
    int32_t id;
    tm_node_id node;
};

struct pending {
    int32_t event;
    int32_t command;
    tm_node_id node;
    /* The caller's, for the answer. */
    void *output;
    int size;
    int *count;
};

static struct session {
    bool begun;
    int fd; /* -1 once the mom is lost */
    char *job, *cookie;
    tm_task_id me;
    tm_node_id my_node;
    tm_node_id *nodes;
    int node_count;
    void *tasks, *events;
    struct dis_buffer received;
    size_t consumed;
} session;

static tm_event_t last_event;

static int compare_keys(const void *a, const void *b)
{
    const int32_t first = *(const int32_t *)a;
    const int32_t second = *(const int32_t *)b;

    return (first > second) - (first < second);
}

static void *find(void *tree, int32_t key)
{
    void *const *found = tfind(&key, &tree, compare_keys);

    return found ? *found : NULL;
}

/* Keeps a copy, unless there is an entry with that key. */
static bool remember(void **tree, const void *entry, size_t size)
{
    if (tfind(entry, tree, compare_keys))
        return true;

    void *copy = malloc(size);
    if (copy && tsearch(memcpy(copy, entry, size), tree, compare_keys))
        return true;
    free(copy);
    return false;
}

static bool learn(tm_task_id task, tm_node_id node)
{
    const struct known_task known = { (int32_t)task, node };

    return task == TM_NULL_TASK || remember(&session.tasks, &known, sizeof known);
}

static struct dis_bytes bytes_of(const char *text)
{
    return (struct dis_bytes){ text, strlen(text) };
}

static int lose_mom(int code)
{
    if (session.fd >= 0)
        close(session.fd);
    session.fd = -1;
    return code;
}

/* ---- Requests ---- */

/* The descriptor, unless it is -1, goes with the first byte. */
static bool send_all(const struct dis_buffer *out, int descriptor)
{
    size_t sent = descriptor >= 0;

    if (sent && !send_with_descriptor(session.fd, out->data, sent, descriptor))
        return false;
    while (sent < out->length) {
        const ssize_t count = TEMP_FAILURE_RETRY(
            send(session.fd, out->data + sent, out->length - sent, MSG_NOSIGNAL));

        if (count < 0)
            return false;
        sent += (size_t)count;
    }
    return true;
}

static int ask(struct task_request request, struct pending pending, tm_event_t *event)
{
    struct dis_buffer out = { 0 };
    int code = TM_SUCCESS;

    if (!event)
        return TM_EBADENVIRONMENT;
    if (session.fd < 0)
        return TM_ENOTCONNECTED;
    do
        last_event = last_event % INT32_MAX + 1;
    while (find(session.events, last_event));
    request.job = bytes_of(session.job);
    request.cookie = bytes_of(session.cookie);
    request.caller = session.me;
    request.event = pending.event = *event = last_event;
    pending.command = request.command;
    pending.node = request.node;
    task_request_put(&out, &request);
    if (out.failed || out.length > TASK_REQUEST_MAX ||
        !remember(&session.events, &pending, sizeof pending))
        code = TM_ESYSTEM;
    else if (!send_all(&out, request.command == TASK_SHARE ? request.number : -1))
        code = lose_mom(TM_ENOTCONNECTED);
    dis_buffer_clear(&out);
    return code;
}

/* Of a call's checks, those that come before its request. */
static int check(bool sound)
{
    return !session.begun ? TM_BADINIT : sound ? TM_SUCCESS : TM_EBADENVIRONMENT;
}

int tm_atnode(tm_task_id task, tm_node_id *node)
{
    const struct known_task *known = find(session.tasks, (int32_t)task);
    const int code = check(node != NULL);

    if (code != TM_SUCCESS || !known)
        return code ? code : TM_ENOTFOUND;
    *node = known->node;
    return TM_SUCCESS;
}

static int ask_of_task(struct task_request request, struct pending pending, tm_event_t *event)
{
    const int code = tm_atnode(request.task, &request.node);

    return code ? code : ask(request, pending, event);
}

int tm_spawn(int argc, char **argv, char **envp, tm_node_id node, tm_task_id *task,
             tm_event_t *event)
{
    struct dis_buffer words = { 0 };
    int code = check(task != NULL);

    if (code != TM_BADINIT && (argc < 1 || !argv || !argv[0] || !*argv[0]))
        return TM_ENOTFOUND;
    if (code != TM_SUCCESS)
        return code;
    for (int i = 0; i < argc; i++)
        dis_put_string(&words, argv[i]);
    for (char **variable = envp; variable && *variable; variable++)
        if (**variable)
            dis_put_string(&words, *variable);
    dis_put_string(&words, "");
    code = words.failed ? TM_ESYSTEM
                        : ask((struct task_request){ .command = TASK_SPAWN,
                                                     .node = node,
                                                     .number = argc,
                                                     .words = { words.data, words.length } },
                              (struct pending){ .output = task }, event);
    dis_buffer_clear(&words);
    return code;
}

int tm_kill(tm_task_id task, int number, tm_event_t *event)
{
    return ask_of_task(
        (struct task_request){ .command = TASK_SIGNAL, .task = task, .number = number },
        (struct pending){ 0 }, event);
}

int tm_obit(tm_task_id task, int *status, tm_event_t *event)
{
    const int code = check(status != NULL);

    return code ? code
                : ask_of_task((struct task_request){ .command = TASK_OBIT, .task = task },
                              (struct pending){ .output = status }, event);
}

int tm_taskinfo(tm_node_id node, tm_task_id *list, int size, int *count, tm_event_t *event)
{
    const int code = check(list && size > 0 && count);

    return code ? code
                : ask((struct task_request){ .command = TASK_LIST, .node = node },
                      (struct pending){ .output = list, .size = size, .count = count }, event);
}

int tm_rescinfo(tm_node_id node, char *text, int size, tm_event_t *event)
{
    const int code = check(text && size > 0);

    return code ? code
                : ask((struct task_request){ .command = TASK_RESOURCES, .node = node },
                      (struct pending){ .output = text, .size = size }, event);
}

int tm_publish(char *name, void *data, int size, tm_event_t *event)
{
    const int code = check(name && size >= 0 && (data || size == 0));

    return code ? code
                : ask((struct task_request){ .command = TASK_PUBLISH,
                                             .name = bytes_of(name),
                                             .data = { data, (size_t)size } },
                      (struct pending){ 0 }, event);
}

int tm_subscribe(tm_task_id task, char *name, void *data, int size, int *full_size,
                 tm_event_t *event)
{
    const int code = check(name && size >= 0 && (data || size == 0) && full_size);

    if (code != TM_SUCCESS)
        return code;
    return ask_of_task(
        (struct task_request){ .command = TASK_SUBSCRIBE, .task = task, .name = bytes_of(name) },
        (struct pending){ .output = data, .size = size, .count = full_size }, event);
}

/* ---- Answers ---- */

static bool take_roots(const struct task_reply *reply, struct tm_roots *roots)
{
    struct dis_reader ids = { .data = reply->ids.data, .length = reply->ids.length };

    session.nodes = calloc((size_t)reply->number, sizeof *session.nodes);
    while (session.nodes && session.node_count < reply->number)
        session.nodes[session.node_count++] = dis_get_signed(&ids);
    *roots = (struct tm_roots){ session.me, reply->parent, reply->number, .tm_taskpoolid = -1 };
    return session.nodes && learn(session.me, session.my_node) &&
           learn(reply->parent, reply->parent_node);
}

static bool take_list(const struct task_reply *reply, const struct pending *pending)
{
    struct dis_reader ids = { .data = reply->ids.data, .length = reply->ids.length };
    tm_task_id *list = pending->output;

    for (*pending->count = 0;; ++*pending->count) {
        const tm_task_id task = dis_get_unsigned(&ids, UINT32_MAX);

        if (*pending->count < pending->size)
            list[*pending->count] = task;
        if (task == TM_NULL_TASK || !learn(task, pending->node))
            return task == TM_NULL_TASK;
    }
}

/* False if memory ran out. */
static bool take(const struct task_reply *reply, const struct pending *pending)
{
    const int length = (int)reply->data.length;

    switch (pending->command) {
    case TASK_INIT:
        return take_roots(reply, pending->output);
    case TASK_LIST:
        return take_list(reply, pending);
    case TASK_SPAWN:
        *(tm_task_id *)pending->output = (tm_task_id)reply->number;
        return learn((tm_task_id)reply->number, pending->node);
    case TASK_OBIT:
        *(int *)pending->output = reply->number;
        return true;
    case TASK_RESOURCES:
        snprintf(pending->output, (size_t)pending->size, "%.*s", length, reply->data.data);
        return true;
    case TASK_SUBSCRIBE:
        *pending->count = length;
        if (pending->size > 0)
            memcpy(pending->output, reply->data.data,
                   (size_t)(length < pending->size ? length : pending->size));
        return true;
    default:
        return true;
    }
}

/* *event stays as it is unless a whole reply has come. */
static int take_reply(tm_event_t *event, int *error)
{
    struct dis_reader in = { session.received.data, session.received.length, session.consumed,
                             .status = DIS_OK };

    if (in.position == in.length)
        return TM_SUCCESS;

    struct task_reply reply = task_reply_get_head(&in);
    struct pending *pending = find(session.events, reply.event);
    if (pending)
        task_reply_get_body(&in, pending->command, &reply);
    if (in.status == DIS_NEED_MORE)
        return TM_SUCCESS;
    if (in.status == DIS_MALFORMED || !pending)
        return lose_mom(in.status == DIS_MALFORMED ? TM_ENOTCONNECTED : TM_ENOEVENT);
    session.consumed = in.position;
    *event = reply.event;
    *error = reply.error ? reply.error : take(&reply, pending) ? TM_SUCCESS : TM_ESYSTEM;
    tdelete(pending, &session.events, compare_keys);
    free(pending);
    return TM_SUCCESS;
}

static ssize_t receive(bool wait)
{
    struct dis_buffer *in = &session.received;
    char *room = dis_buffer_reserve(in, READ_SIZE);

    if (!room)
        return 0;
    in->length -= session.consumed;
    memmove(in->data, in->data + session.consumed, in->length);
    session.consumed = 0;

    const ssize_t count =
        recv(session.fd, in->data + in->length, READ_SIZE, wait ? 0 : MSG_DONTWAIT);
    if (count > 0)
        in->length += (size_t)count;
    return count;
}

int tm_poll(tm_event_t which, tm_event_t *event, int wait, int *error)
{
    int code = check(event != NULL);

    if (code != TM_SUCCESS)
        return code;
    *event = TM_ERROR_EVENT;
    if (which != TM_NULL_EVENT)
        return TM_ENOTIMPLEMENTED;
    if (!error || !session.events)
        return error ? TM_ENOTFOUND : TM_EBADENVIRONMENT;
    if (session.fd < 0)
        return TM_ENOTCONNECTED;
    while ((code = take_reply(event, error)) == TM_SUCCESS && *event == TM_ERROR_EVENT) {
        const ssize_t count = receive(wait != TM_POLL_NOWAIT);

        if (count < 0 && (errno == EAGAIN || errno == EINTR)) {
            *event = TM_NULL_EVENT;
            return *error = TM_SUCCESS;
        }
        if (count <= 0)
            return lose_mom(TM_ENOTCONNECTED);
    }
    return code;
}

/* ---- The session ---- */

static int ask_and_wait(struct task_request request, void *output)
{
    tm_event_t event;
    int error = TM_SUCCESS;
    int code = ask(request, (struct pending){ .output = output }, &event);

    while (code == TM_SUCCESS && session.events)
        code = tm_poll(TM_NULL_EVENT, &event, TM_POLL_WAIT, &error);
    return code ? code : error;
}

/* -1 unless it is a number from 0 to max. */
static int64_t number_in(const char *variable, int64_t max)
{
    const char *text = getenv(variable);
    int64_t number;

    return text && parse_integer(text, 0, max, &number, NULL) == 0 ? number : -1;
}

static int begin(bool can_connect)
{
    const char *job = getenv("PBS_JOBID");
    const char *cookie = getenv("PBS_JOBCOOKIE");
    const int64_t host = number_in("PBS_NODENUM", INT32_MAX);
    const int64_t slot = number_in("PBS_VNODENUM", INT32_MAX);
    const int64_t task = number_in("PBS_TASKNUM", UINT32_MAX);

    if (session.begun)
        return TM_BADINIT;
    if (!can_connect || !job || !cookie || host < 0 || task < 1)
        return TM_EBADENVIRONMENT;
    session = (struct session){ .begun = true,
                                .fd = -1,
                                .job = strdup(job),
                                .cookie = strdup(cookie),
                                .me = (tm_task_id)task,
                                .my_node = (tm_node_id)(slot < 0 ? host : slot) };
    return session.job && session.cookie ? TM_SUCCESS : TM_ESYSTEM;
}

int tm_init(void *unused, struct tm_roots *roots)
{
    const int64_t port = number_in("PBS_MOMPORT", UINT16_MAX);
    const int code = begin(roots && port > 0);
    uint16_t own_port;

    (void)unused;
    if (code != TM_SUCCESS)
        return code;
    session.fd = loopback_connect((uint16_t)port, &own_port);
    return ask_and_wait((struct task_request){ .command = TASK_INIT }, roots);
}

int tasks_init_sharing(struct tm_roots *roots)
{
    const char *run_folder = getenv(PART_FOLDER);
    const bool is_open[] = { false, fcntl(STDOUT_FILENO, F_GETFD) >= 0,
                             fcntl(STDERR_FILENO, F_GETFD) >= 0 };
    char folder[PATH_MAX];
    int code = begin(run_folder != NULL);

    if (code != TM_SUCCESS)
        return code;
    session.fd = locate_connect_at(run_folder, TASK_SOCKET, NULL);
    code = ask_and_wait((struct task_request){ .command = TASK_INIT }, roots);
    for (int stream = STDOUT_FILENO; code == TM_SUCCESS && stream <= STDERR_FILENO; stream++)
        if (is_open[stream])
            code = ask_and_wait(
                (struct task_request){ .command = TASK_SHARE,
                                       .number = stream,
                                       .name =
                                           bytes_of(getcwd(folder, sizeof folder) ? folder : "") },
                NULL);
    return code;
}

int tasks_connection(void)
{
    return session.fd;
}

int tm_finalize(void)
{
    if (!session.begun)
        return TM_BADINIT;
    lose_mom(TM_SUCCESS);
    tdestroy(session.tasks, free);
    tdestroy(session.events, free);
    dis_buffer_clear(&session.received);
    free(session.nodes);
    free(session.cookie);
    free(session.job);
    session = (struct session){ 0 };
    return TM_SUCCESS;
}

int tm_nodeinfo(tm_node_id **list, int *count)
{
    const size_t size = (size_t)session.node_count * sizeof **list;
    const int code = check(list && count);

    if (code != TM_SUCCESS)
        return code;
    *list = size ? malloc(size) : NULL;
    if (!*list)
        return TM_ESYSTEM;
    memcpy(*list, session.nodes, size);
    *count = session.node_count;
    return TM_SUCCESS;
}

/* ---- What is not implemented ---- */

int tm_adopt(char *job, int how, pid_t pid)
{
    (void)job;
    (void)pid;
    return how == TM_ADOPT_ALTID || how == TM_ADOPT_JOBID ? TM_ENOTIMPLEMENTED : TM_EUNKNOWNCMD;
}

int tm_notify(int number)
{
    (void)number;
    return session.begun ? TM_ENOTIMPLEMENTED : TM_BADINIT;
}

int tm_create_event(tm_event_t *event)
{
    (void)event;
    return tm_notify(0);
}

int tm_destroy_event(tm_event_t *event)
{
    return tm_create_event(event);
}

int tm_alloc(char *resources, tm_event_t *event)
{
    (void)resources;
    return tm_create_event(event);
}

int tm_dealloc(tm_node_id node, tm_event_t *event)
{
    (void)node;
    return tm_create_event(event);
}

int tm_register(tm_whattodo_t *what, tm_event_t *event)
{
    (void)what;
    return tm_create_event(event);
}
