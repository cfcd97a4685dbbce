#include "mom/tasks.h"

#include "mom/far_tasks.h"
#include "mom/launch.h"
#include "mom/team.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#define PUBLISHED_MAX (64 << 20)
/* What an entry costs besides its name and bytes. */
#define PUBLISHED_OVERHEAD 256
#define RUNNING (-1)

struct task {
    tm_task_id parent;
    struct task_place place;
    u_int machine;
    pid_t pid; /* also its session; 0 for a script that has not started, and on a sister */
    int32_t status;
    GSList *waits;
    GHashTable *published; /* GBytes by GBytes, or NULL */
};

struct wait {
    struct task_client *client;
    int32_t event;
};

struct tasks {
    const struct run *run;
    GPtrArray *all;      /* by id, less 1 */
    GHashTable *by_pid;  /* those that run */
    GHashTable *awaited; /* a set of those with waits */
    size_t published;
};

/* One request on its way to a reply. */
struct question {
    struct tasks *tasks;
    struct task_client *client;
    const struct task_request *request;
    struct task *caller;
    struct task_reply reply;
    struct dis_buffer scratch; /* what the reply points into */
    bool deferred;
};

static struct task *add_task(struct tasks *tasks, tm_task_id parent, struct task_place place)
{
    struct task *task = g_new(struct task, 1);

    *task = (struct task){ .parent = parent, .place = place, .status = RUNNING };
    g_ptr_array_add(tasks->all, task);
    return task;
}

static struct task *find_task(const struct tasks *tasks, tm_task_id id)
{
    return id >= 1 && id <= tasks->all->len ? tasks->all->pdata[id - 1] : NULL;
}

struct tasks *tasks_create(const struct run *run)
{
    struct tasks *tasks = g_new(struct tasks, 1);

    *tasks = (struct tasks){ run, g_ptr_array_new(), g_hash_table_new(NULL, NULL),
                             g_hash_table_new(NULL, NULL), 0 };
    for (u_int rank = 0; rank < run->job->parts.parts_len; rank++)
        add_task(tasks, TM_NULL_TASK, (struct task_place){ .rank = rank });
    return tasks;
}

static void note_start(struct tasks *tasks, struct task *task, pid_t pid)
{
    task->pid = pid;
    g_hash_table_insert(tasks->by_pid, GINT_TO_POINTER(pid), task);
}

void tasks_note_script(struct tasks *tasks, u_int rank, pid_t pid)
{
    note_start(tasks, tasks->all->pdata[rank], pid);
}

static void end_task(struct tasks *tasks, struct task *task, int32_t status)
{
    task->status = status;
    for (const GSList *link = task->waits; link; link = link->next) {
        const struct wait *wait = link->data;

        task_reply_put(&wait->client->replies, TASK_OBIT,
                       &(struct task_reply){ .event = wait->event, .number = task->status });
    }
    g_clear_slist(&task->waits, g_free);
    g_hash_table_remove(tasks->awaited, task);
}

bool tasks_note_end(struct tasks *tasks, pid_t pid, int status)
{
    struct task *task = g_hash_table_lookup(tasks->by_pid, GINT_TO_POINTER(pid));

    if (!task)
        return false;
    end_task(tasks, task, task_status_of(status));
    g_hash_table_remove(tasks->by_pid, GINT_TO_POINTER(pid));
    return true;
}

bool tasks_note_far_end(struct tasks *tasks, u_int machine, const mom_task_number *ended)
{
    struct task *task = find_task(tasks, ended->task);

    if (!task || task->machine != machine || task->status != RUNNING)
        return false;
    end_task(tasks, task, MAX(ended->number, 0));
    return true;
}

void tasks_forget_client(struct tasks *tasks, struct task_client *client)
{
    GHashTableIter iter;
    void *key;

    g_hash_table_iter_init(&iter, tasks->awaited);
    while (g_hash_table_iter_next(&iter, &key, NULL)) {
        for (GSList **link = &((struct task *)key)->waits; *link;) {
            struct wait *wait = (*link)->data;

            if (wait->client == client) {
                *link = g_slist_delete_link(*link, *link);
                g_free(wait);
            } else {
                link = &(*link)->next;
            }
        }
    }
    for (int i = 0; i < STREAM_COUNT; i++)
        if (client->streams[i] >= 0)
            close(client->streams[i]);
    dis_buffer_clear(&client->replies);
    g_free(client->folder);
}

/* ---- Requests. Each gives TM_SUCCESS or the error of its reply. ---- */

static const mom_part *part_of(const struct question *question)
{
    return &question->tasks->run->job->parts.parts_val[question->caller->place.rank];
}

/* Of the request's node. False if the caller's part has no such slot. */
static bool find_place(const struct question *question, struct task_place *place)
{
    const mom_part *part = part_of(question);
    int64_t left = question->request->node;

    *place = (struct task_place){ question->caller->place.rank, 0, question->request->node };
    for (u_int i = 0; left >= 0 && i < part->lines.lines_len; i++) {
        place->host = part->lines.lines_val[i].host;
        left -= part->lines.lines_val[i].count;
        if (left < 0)
            return true;
    }
    return false;
}

static struct dis_bytes scratch_of(const struct question *question)
{
    return (struct dis_bytes){ question->scratch.data, question->scratch.length };
}

static int32_t answer_init(struct question *question)
{
    const mom_part *part = part_of(question);
    const struct task *parent = find_task(question->tasks, question->caller->parent);
    struct task_reply *reply = &question->reply;

    for (u_int i = 0; i < part->lines.lines_len; i++)
        for (int slot = 0; slot < part->lines.lines_val[i].count; slot++)
            dis_put_signed(&question->scratch, reply->number++);
    reply->ids = scratch_of(question);
    reply->data = question->request->job;
    reply->parent = question->caller->parent;
    reply->parent_node = parent ? parent->place.slot : TM_ERROR_NODE;
    return TM_SUCCESS;
}

static int32_t answer_list(struct question *question)
{
    const GPtrArray *all = question->tasks->all;
    struct task_place place;

    if (!find_place(question, &place))
        return TM_ENOTFOUND;
    for (guint i = 0; i < all->len; i++) {
        const struct task *task = all->pdata[i];

        if (task->place.rank == place.rank && task->place.host == place.host)
            dis_put_unsigned(&question->scratch, i + 1);
    }
    dis_put_unsigned(&question->scratch, TM_NULL_TASK);
    question->reply.ids = scratch_of(question);
    return TM_SUCCESS;
}

/* That many strings, or with -1 those before an empty one. */
static GStrv read_words(struct dis_reader *in, int32_t count)
{
    GPtrArray *words = g_ptr_array_new();

    for (int32_t i = 0; i != count; i++) {
        const struct dis_bytes word = dis_get_bytes(in, TASK_REQUEST_MAX);

        if (count < 0 && word.length == 0)
            break;
        g_ptr_array_add(words, g_strndup(word.data, word.length));
    }
    g_ptr_array_add(words, NULL);
    return (GStrv)g_ptr_array_free(words, false);
}

static int32_t spawn_far(struct question *question, u_int machine, const struct task_order *order)
{
    struct task *task = add_task(question->tasks, question->request->caller, order->place);

    task->machine = machine;
    if (far_task_order(question->tasks->run, machine, order) < 0)
        task->status = EXIT_NO_SHELL;
    question->reply.number = (int32_t)order->id;
    return TM_SUCCESS;
}

static int32_t answer_spawn(struct question *question)
{
    const struct task_request *request = question->request;
    const struct task_client *client = question->client;
    struct tasks *tasks = question->tasks;
    struct dis_reader in = { .data = request->words.data, .length = request->words.length };
    g_auto(GStrv) words = read_words(&in, request->number);
    g_auto(GStrv) variables = read_words(&in, -1);
    struct task_order order = { .id = tasks->all->len + 1,
                                .words = words,
                                .variables = variables,
                                .folder = client->folder,
                                .streams = client->streams };

    if (!find_place(question, &order.place))
        return TM_ENOTFOUND;

    const u_int machine = team_machine_of(tasks->run, order.place.rank, order.place.host);
    order.is_foreign = machine != client->machine;
    if (machine != MOTHER_SUPERIOR)
        return spawn_far(question, machine, &order);

    const pid_t pid = task_start(tasks->run, &order);
    if (pid < 0) {
        dprintf(tasks->run->streams[STREAM_ERROR], "PBS: cannot start a task: %s\n",
                g_strerror(errno));
        return TM_ESYSTEM;
    }
    note_start(tasks, add_task(tasks, request->caller, order.place), pid);
    question->reply.number = (int32_t)order.id;
    return TM_SUCCESS;
}

static int32_t answer_signal(struct question *question)
{
    const struct task *task = find_task(question->tasks, question->request->task);
    const int32_t number = question->request->number;

    if (!task || (!task->pid && !task->machine))
        return TM_ENOTFOUND;
    if (number < 0 || number >= NSIG)
        return TM_ESYSTEM;
    if (task->machine) {
        const mom_errand errand = { ERRAND_SIGNAL,
                                    { .signal = { question->request->task, number } } };

        flows_send_errand(question->tasks->run->team->flows, task->machine, &errand);
        return TM_SUCCESS;
    }
    /* Its process id may have gone to a later task. */
    if (task->status == RUNNING ||
        !g_hash_table_contains(question->tasks->by_pid, GINT_TO_POINTER(task->pid)))
        task_signal(task->pid, task->status == RUNNING, number);
    return TM_SUCCESS;
}

static int32_t answer_obit(struct question *question)
{
    struct task *task = find_task(question->tasks, question->request->task);
    const struct wait wait = { question->client, question->request->event };
    siginfo_t unused;

    if (!task || (!task->pid && !task->machine))
        return TM_ENOTFOUND;
    /* An epilogue may ask about one that the sweep after the script has reaped. */
    if (task->status == RUNNING && task->pid &&
        waitid(P_PID, (id_t)task->pid, &unused, WEXITED | WNOHANG | WNOWAIT) < 0)
        tasks_note_end(question->tasks, task->pid, W_EXITCODE(0, SIGKILL));
    question->reply.number = task->status;
    question->deferred = task->status == RUNNING;
    if (question->deferred) {
        task->waits = g_slist_prepend(task->waits, g_memdup2(&wait, sizeof wait));
        g_hash_table_add(question->tasks->awaited, task);
    }
    return TM_SUCCESS;
}

static int32_t answer_resources(struct question *question)
{
    struct task_place place;
    struct utsname system;

    if (!find_place(question, &place) || uname(&system) < 0)
        return TM_ENOTFOUND;

    g_autofree char *text = g_strdup_printf(
        "%s %s %s %s %s:%s", system.sysname, part_of(question)->hosts.hosts_val[place.host].name,
        system.release, system.version, system.machine, question->tasks->run->job->resources);
    dis_buffer_append(&question->scratch, text, strlen(text));
    question->reply.data = scratch_of(question);
    return TM_SUCCESS;
}

static GBytes *find_published(const struct task *task, struct dis_bytes name)
{
    g_autoptr(GBytes) key = g_bytes_new_static(name.data, name.length);

    return task && task->published ? g_hash_table_lookup(task->published, key) : NULL;
}

static int32_t answer_publish(struct question *question)
{
    const struct dis_bytes name = question->request->name;
    const struct dis_bytes data = question->request->data;
    struct task *task = question->caller;
    GBytes *earlier = find_published(task, name);
    const size_t others = earlier ? question->tasks->published - g_bytes_get_size(earlier)
                                  : question->tasks->published + PUBLISHED_OVERHEAD + name.length;

    if (others + data.length > PUBLISHED_MAX)
        return TM_ESYSTEM;
    if (!task->published)
        task->published =
            g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref,
                                  (GDestroyNotify)g_bytes_unref);
    g_hash_table_insert(task->published, g_bytes_new(name.data, name.length),
                        g_bytes_new(data.data, data.length));
    question->tasks->published = others + data.length;
    return TM_SUCCESS;
}

static int32_t answer_subscribe(struct question *question)
{
    GBytes *data = find_published(find_task(question->tasks, question->request->task),
                                  question->request->name);

    if (!data)
        return TM_ENOTFOUND;
    question->reply.data.data = g_bytes_get_data(data, &question->reply.data.length);
    return TM_SUCCESS;
}

static int32_t answer_share(struct question *question, int *descriptor)
{
    const struct task_request *request = question->request;
    struct task_client *client = question->client;
    const int stream = request->number == STDOUT_FILENO ? STREAM_OUTPUT : STREAM_ERROR;

    if (*descriptor < 0 || client->streams[stream] >= 0)
        return TM_ESYSTEM;
    client->streams[stream] = *descriptor;
    *descriptor = -1;
    g_free(client->folder);
    client->folder = g_strndup(request->name.data, request->name.length);
    return TM_SUCCESS;
}

static bool is_text(struct dis_bytes bytes, const char *text)
{
    return bytes.length == strlen(text) && memcmp(bytes.data, text, bytes.length) == 0;
}

static int32_t answer(struct question *question, int *descriptor)
{
    static int32_t (*const handlers[])(
        struct question *) = { answer_init, answer_list,      answer_spawn,   answer_signal,
                               answer_obit, answer_resources, answer_publish, answer_subscribe };
    const struct task_request *request = question->request;
    const struct run *run = question->tasks->run;

    if (!is_text(request->job, run->job->id) || !is_text(request->cookie, run->cookie))
        return TM_EPERM;
    if (request->command != TASK_SHARE &&
        (request->command < TASK_INIT || request->command > TASK_SUBSCRIBE))
        return TM_EUNKNOWNCMD;
    if (!question->caller)
        return TM_ENOTFOUND;
    return request->command == TASK_SHARE ? answer_share(question, descriptor)
                                          : handlers[request->command - TASK_INIT](question);
}

bool tasks_answer(struct tasks *tasks, struct task_client *client,
                  const struct task_request *request, int *descriptor)
{
    struct question question = { tasks, client, request, find_task(tasks, request->caller),
                                 .reply = { .event = request->event } };
    const int32_t error = answer(&question, descriptor);

    question.reply.error = question.scratch.failed ? TM_ESYSTEM : error;
    if (!question.deferred)
        task_reply_put(&client->replies, request->command, &question.reply);
    dis_buffer_clear(&question.scratch);
    return error != TM_EPERM && error != TM_EUNKNOWNCMD;
}
