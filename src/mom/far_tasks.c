#include "mom/far_tasks.h"

#include "mom/launch.h"
#include "mom/team.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

struct far_task {
    tm_task_id id;
    pid_t pid;
    bool running;
    int32_t status;
    struct flow_name flows[STREAM_COUNT];
    uint64_t marks[STREAM_COUNT];
};

int far_task_order(const struct run *run, u_int machine, const struct task_order *order)
{
    struct flows *flows = run->team->flows;
    struct task_streams streams;
    mom_spawn spawn = { order->id,
                        order->place.rank,
                        order->place.host,
                        order->place.slot,
                        { g_strv_length(order->words), order->words },
                        { g_strv_length(order->variables), order->variables },
                        .is_shared = order->folder != NULL,
                        .folder = (char *)(order->folder ? order->folder : ""),
                        .is_foreign = order->is_foreign };

    if (task_open_streams(run, order, order->variables, &streams) < 0)
        return -1;
    for (int i = 0; i < STREAM_COUNT; i++) {
        const struct flow_name name = flows_new_name(flows, machine);

        flows_add_sink(flows, name, streams.outputs[i]);
        spawn.outputs[i] = name.number;
    }
    if (streams.input >= 0) {
        const struct flow_name name = flows_new_name(flows, machine);

        flows_add_source(flows, name, streams.input, true);
        spawn.input = name.number;
    }
    flows_send_errand(flows, machine, &(mom_errand){ ERRAND_SPAWN, { .spawn = spawn } });
    return 0;
}

/* The strings stay the list's. */
static char **with_null(char *const *strings, u_int count)
{
    char **all = g_new0(char *, (gsize)count + 1);

    for (u_int i = 0; i < count; i++)
        all[i] = strings[i];
    return all;
}

static bool is_here(const struct run *run, const mom_spawn *spawn)
{
    const mom_job *job = run->job;

    return spawn->words.words_len > 0 && spawn->rank < job->parts.parts_len &&
           spawn->host < job->parts.parts_val[spawn->rank].hosts.hosts_len &&
           team_machine_of(run, spawn->rank, spawn->host) == run->placing->machine;
}

static int open_input(const struct run *run, u_int flow)
{
    int ends[2];

    if (!flow || pipe2(ends, O_CLOEXEC) < 0)
        return -1;
    flows_add_sink(run->team->flows, (struct flow_name){ MOTHER_SUPERIOR, flow }, ends[1]);
    return ends[0];
}

static void note_end(const struct run *run, struct far_task *task, int32_t status)
{
    task->running = false;
    task->status = status;
    for (int i = 0; i < STREAM_COUNT; i++)
        task->marks[i] = flows_mark(run->team->flows, task->flows[i]);
    run->team->ended = g_list_prepend(run->team->ended, task);
}

void far_task_start(const struct run *run, const mom_spawn *spawn)
{
    g_autofree char **words = with_null(spawn->words.words_val, spawn->words.words_len);
    g_autofree char **variables =
        with_null(spawn->variables.variables_val, spawn->variables.variables_len);
    struct far_task *task = g_new(struct far_task, 1);
    struct task_streams streams = { .input = open_input(run, spawn->input) };
    const struct task_order order = { .id = spawn->task,
                                      .place = { spawn->rank, spawn->host, spawn->slot },
                                      .words = words,
                                      .variables = variables,
                                      .folder = spawn->is_shared ? spawn->folder : NULL,
                                      .is_foreign = spawn->is_foreign,
                                      .opened = &streams };

    *task = (struct far_task){ .id = spawn->task, .running = true };
    for (int i = 0; i < STREAM_COUNT; i++) {
        task->flows[i] = (struct flow_name){ MOTHER_SUPERIOR, spawn->outputs[i] };
        streams.outputs[i] = flows_add_pipe(run->team->flows, task->flows[i]);
    }
    errno = EINVAL;
    task->pid = is_here(run, spawn) ? task_start(run, &order) : -1;
    if (task->pid < 0) {
        dprintf(streams.outputs[STREAM_ERROR], "PBS: cannot start a task: %s\n", g_strerror(errno));
        note_end(run, task, EXIT_NO_SHELL);
    }
    task_close_streams(&streams);
    g_hash_table_insert(run->team->tasks, GUINT_TO_POINTER(task->id), task);
}

static gboolean runs_as(void *id, void *task, void *pid)
{
    const struct far_task *own = task;

    (void)id;
    return own->running && (!pid || own->pid == GPOINTER_TO_INT(pid));
}

/* With 0, any that runs. */
static struct far_task *find_running(const struct run *run, pid_t pid)
{
    return g_hash_table_find(run->team->tasks, runs_as, GINT_TO_POINTER(pid));
}

void far_task_signal(const struct run *run, tm_task_id id, int number)
{
    const struct far_task *task = g_hash_table_lookup(run->team->tasks, GUINT_TO_POINTER(id));

    /* Its process id may have gone to a later task. */
    if (task && task->pid > 0 && (task->running || !find_running(run, task->pid)))
        task_signal(task->pid, task->running, number);
}

void far_tasks_note_end(const struct run *run, pid_t pid, int status)
{
    struct far_task *task = find_running(run, pid);

    if (task)
        note_end(run, task, task_status_of(status));
    far_tasks_tell_ends(run);
}

void far_tasks_note_sweep(const struct run *run)
{
    for (struct far_task *task; (task = find_running(run, 0));)
        note_end(run, task, task_status_of(W_EXITCODE(0, SIGKILL)));
    far_tasks_tell_ends(run);
}

void far_tasks_tell_ends(const struct run *run)
{
    struct team *team = run->team;

    for (GList *link = team->ended, *next; link; link = next) {
        const struct far_task *task = link->data;
        bool arrived = true;

        next = link->next;
        for (int i = 0; i < STREAM_COUNT; i++)
            arrived &= flows_have_passed(team->flows, task->flows[i], task->marks[i]);
        if (!arrived)
            continue;
        flows_send_errand(team->flows, MOTHER_SUPERIOR,
                          &(mom_errand){ ERRAND_ENDED, { .ended = { task->id, task->status } } });
        team->ended = g_list_delete_link(team->ended, link);
    }
}
