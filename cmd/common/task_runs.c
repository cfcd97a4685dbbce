#include "cmd/common/task_runs.h"

#include "lib/torque/tasks.h"
#include "lib/wire/parts.h"
#include "lib/wire/task_protocol.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <unistd.h>

#define EXIT_NOT_RUN 254
#define EXIT_SIGNAL_BASE 128

static struct node_file read_node_file(struct command *command, const char *path)
{
    struct node_file nodes = { 0 };
    FILE *file = path ? fopen(path, "re") : NULL;
    char host[256];

    while (file && fscanf(file, "%255s", host) == 1) {
        nodes.hosts =
            need_memory(reallocarray(nodes.hosts, (size_t)nodes.count + 1, sizeof *nodes.hosts));
        nodes.hosts[nodes.count++] = need_memory(strdup(host));
    }
    if (file)
        fclose(file);
    if (nodes.count == 0)
        command_fail(command, 0, "not executing under PBS");
    return nodes;
}

struct node_file node_file_of_job(struct command *command)
{
    const char *folder = getenv(PART_FOLDER);
    const char *rank = getenv(PART_RANK);
    char *path = folder && rank
                     ? format_text("%s/" PART_NODE_FILE, folder, (unsigned)strtoul(rank, NULL, 10))
                     : NULL;
    const struct node_file nodes = read_node_file(command, path);

    free(path);
    return nodes;
}

struct node_file node_file_named(struct command *command)
{
    return read_node_file(command, getenv("PBS_NODEFILE"));
}

void node_file_clear(struct node_file *file)
{
    for (int i = 0; i < file->count; i++)
        free(file->hosts[i]);
    free(file->hosts);
    *file = (struct node_file){ 0 };
}

int node_file_find(const struct node_file *file, const char *host)
{
    const size_t length = strlen(host);
    int shortened = -1;

    for (int i = 0; i < file->count; i++) {
        if (strncmp(file->hosts[i], host, length) != 0)
            continue;
        if (file->hosts[i][length] == '\0')
            return i;
        if (file->hosts[i][length] == '.' && shortened < 0)
            shortened = i;
    }
    return shortened;
}

struct task {
    tm_task_id id;
    int status;
    tm_event_t obit;
    bool ended;
};

struct runner {
    struct command *command;
    const struct task_run *run;
    struct task *tasks;
    int started;
    int signals;     /* a signalfd */
    int interrupted; /* the last signal that came */
};

static bool succeeds(const struct runner *runner, int code)
{
    if (code != TM_SUCCESS)
        command_fail(runner->command, 0, "the job's task manager failed with error %d", code);
    return code == TM_SUCCESS;
}

/* What the shepherd sends has reached every process of the job already. */
static void pass_signal_on(struct runner *runner)
{
    struct signalfd_siginfo received;
    struct ucred shepherd = { 0 };
    tm_event_t unused;

    if (read(runner->signals, &received, sizeof received) <= 0)
        return;
    runner->interrupted = (int)received.ssi_signo;
    getsockopt(tasks_connection(), SOL_SOCKET, SO_PEERCRED, &shepherd,
               &(socklen_t){ sizeof shepherd });
    for (int i = 0; i < runner->started && (pid_t)received.ssi_pid != shepherd.pid; i++)
        if (!runner->tasks[i].ended)
            tm_kill(runner->tasks[i].id, runner->interrupted, &unused);
}

/* The events of a run's obits rise, as its tasks are started. */
static int compare_obit(const void *event, const void *task)
{
    return *(const tm_event_t *)event - ((const struct task *)task)->obit;
}

/* Gives the event's error, or that of the wait for it. A spawn's wait leaves signals for later, so
 * that the new task gets them too. */
static int await_event(struct runner *runner, tm_event_t awaited, bool takes_signals)
{
    for (tm_event_t event;;) {
        struct pollfd sources[] = { { tasks_connection(), POLLIN, 0 },
                                    { runner->signals, POLLIN, 0 } };
        int error;
        const int code = tm_poll(TM_NULL_EVENT, &event, TM_POLL_NOWAIT, &error);

        if (code != TM_SUCCESS)
            return code;

        struct task *ended = bsearch(&event, runner->tasks, (size_t)runner->started,
                                     sizeof *runner->tasks, compare_obit);
        if (ended)
            ended->ended = true;
        if (event == awaited)
            return error;
        if (event == TM_NULL_EVENT && poll(sources, 1U + takes_signals, -1) > 0 &&
            sources[1].revents)
            pass_signal_on(runner);
    }
}

static bool start_next(struct runner *runner)
{
    const struct task_run *run = runner->run;
    const int slot = run->slots[runner->started];
    struct task *task = &runner->tasks[runner->started];
    int words = 0;
    tm_event_t spawn;

    while (run->program[words])
        words++;
    if (run->verbose)
        command_say(runner->command, "%s: spawned task %d on %s", runner->command->name,
                    runner->started, run->job->hosts[slot]);
    task->status = EXIT_NOT_RUN;
    if (!succeeds(runner, tm_spawn(words, run->program, environ, slot, &task->id, &spawn)) ||
        !succeeds(runner, await_event(runner, spawn, false)) ||
        !succeeds(runner, tm_obit(task->id, &task->status, &task->obit)))
        return false;
    runner->started++;
    pass_signal_on(runner);
    return true;
}

static bool await_task(struct runner *runner, int index)
{
    const struct task *task = &runner->tasks[index];
    struct command *command = runner->command;

    if (!task->ended && !succeeds(runner, await_event(runner, task->obit, true)))
        return false;

    const int code = task->status < TASK_SIGNALLED
                         ? task->status
                         : task->status - TASK_SIGNALLED + EXIT_SIGNAL_BASE;
    if (runner->run->verbose || (code != 0 && runner->run->tells_failures))
        command_say(command, "%s: task %d exit status %d", command->name, index, code);
    if (command->status == 0)
        command->status = code;
    return true;
}

/* One that is ignored, as under nohup, stays so. */
static int take_signals(void)
{
    static const int numbers[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2 };
    struct sigaction action;
    sigset_t set;

    sigemptyset(&set);
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        if (sigaction(numbers[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&set, numbers[i]);
    sigprocmask(SIG_BLOCK, &set, NULL);
    return signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
}

void task_run(struct command *command, const struct task_run *run)
{
    struct runner runner = { command, run,
                             need_memory(calloc((size_t)run->count, sizeof *runner.tasks)),
                             .signals = -1 };
    struct tm_roots roots;
    bool sound = succeeds(&runner, tasks_init_sharing(&roots));

    runner.signals = take_signals();
    while (sound && runner.started < run->count && !runner.interrupted)
        sound = start_next(&runner) && (!run->serial || await_task(&runner, runner.started - 1));
    for (int i = 0; i < runner.started && !run->serial && await_task(&runner, i); i++)
        continue;
    if (runner.started < run->count && command->status == 0)
        command->status = EXIT_SIGNAL_BASE + runner.interrupted;
    close(runner.signals);
    tm_finalize();
    free(runner.tasks);
}
