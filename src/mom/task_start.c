#include "mom/task_start.h"

#include "daemon/loopback.h"
#include "lib/base/units.h"
#include "lib/wire/locate.h"
#include "lib/wire/parts.h"
#include "lib/wire/task_protocol.h"
#include "mom/environment.h"
#include "mom/launch.h"
#include "mom/mpi.h"
#include "mom/processes.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define ACCEPT_PATIENCE (5 * SECOND)
#define ACCEPT_INTERVAL (SECOND / 200)

static GStrv set_number(GStrv environment, const char *name, int64_t number)
{
    g_autofree char *text = g_strdup_printf("%" PRId64, number);

    return g_environ_setenv(environment, name, text, true);
}

/* What names the files and ports of its caller's machine is to name this one's. */
static GStrv naturalise(GStrv environment, const struct run *run, u_int rank)
{
    static const char *const names[] = {
        "HOME",
        "BASH_ENV",
        "PBS_NODEFILE",
        "PBS_GPUFILE",
        "PBS_MICFILE",
        "PBS_MOMPORT",
        "PBS_JOBDIR",
        "PBSGRID_DIR",
        "PBS_DEFAULT",
        PART_FOLDER,
        "OMPI_MCA_orte_default_hostfile",
        "OMPI_MCA_plm_rsh_agent",
        "PRTE_MCA_prte_default_hostfile",
    };
    g_auto(GStrv) own = launch_environment(run, rank);

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (g_environ_getenv(environment, names[i]) && g_environ_getenv(own, names[i]))
            environment =
                g_environ_setenv(environment, names[i], g_environ_getenv(own, names[i]), true);
    if (run->temporary_folder)
        environment = g_environ_setenv(environment, "TMPDIR", run->temporary_folder, true);
    return launch_find_commands(run, environment);
}

/* NULL for the job's. The home folder stands for another machine's, and for any that is not here.
 */
static const char *folder_of(const struct run *run, const struct task_order *order)
{
    const char *asked = order->folder && *order->folder ? order->folder : NULL;

    if (asked && order->is_foreign &&
        g_strcmp0(asked, g_environ_getenv(order->variables, "HOME")) == 0)
        return run->setting->home;
    if ((asked ? order->is_foreign : run_is_sister(run)) &&
        !g_file_test(asked ? asked : environment_start_folder(run), G_FILE_TEST_IS_DIR))
        return run->setting->home;
    return asked;
}

static GStrv environment_of(const struct run *run, const struct task_order *order)
{
    GStrv environment =
        order->folder ? g_new0(char *, 1) : launch_environment(run, order->place.rank);

    for (char **variable = order->variables; *variable; variable++) {
        const char *equals = strchr(*variable, '=');
        g_autofree char *name = equals ? g_strndup(*variable, (gsize)(equals - *variable)) : NULL;

        if (name && *name)
            environment = g_environ_setenv(environment, name, equals + 1, true);
    }
    if (order->is_foreign)
        environment = naturalise(environment, run, order->place.rank);
    environment = set_number(environment, "PBS_TASKNUM", order->id);
    environment = set_number(environment, "PBS_NODENUM", order->place.host);
    environment = set_number(environment, "PBS_VNODENUM", order->place.slot);
    return mpi_separate_host(environment, run, order->place.rank, order->place.host);
}

/* Launchers collect a task's stream by naming a port on which they listen. Without one, *fd gets a
 * copy of otherwise, if that is open. */
static bool redirect(const struct run *run, GStrv environment, const char *stream, int otherwise,
                     int *fd)
{
    static const char *const launchers[] = { "MPIEXEC", "TM" };

    for (size_t i = 0; i < G_N_ELEMENTS(launchers); i++) {
        g_autofree char *name = g_strdup_printf("%s_%s_PORT", launchers[i], stream);
        const char *text = g_environ_getenv(environment, name);
        int64_t port;
        uint16_t own_port;

        if (!text)
            continue;
        errno = EINVAL;
        *fd = parse_integer(text, 1, UINT16_MAX, &port, NULL) < 0
                  ? -1
                  : loopback_connect((uint16_t)port, &own_port);
        if (*fd >= 0)
            return true;
        dprintf(run->streams[STREAM_ERROR], "PBS: cannot connect a task to %s=%s: %s\n", name, text,
                g_strerror(errno));
        return false;
    }
    *fd = otherwise < 0 ? -1 : fcntl(otherwise, F_DUPFD_CLOEXEC, 0);
    return true;
}

int task_open_streams(const struct run *run, const struct task_order *order, GStrv variables,
                      struct task_streams *streams)
{
    static const char *const names[STREAM_COUNT] = { "STDOUT", "STDERR" };

    *streams = (struct task_streams){ -1, { -1, -1 } };

    bool opened = redirect(run, variables, "STDIN", -1, &streams->input);
    for (int i = 0; opened && i < STREAM_COUNT; i++) {
        const bool shared = order->streams[i] >= 0;

        opened = redirect(run, shared ? NULL : variables, names[i],
                          shared ? order->streams[i] : run->streams[i], &streams->outputs[i]);
    }
    if (!opened)
        task_close_streams(streams);
    return opened ? 0 : -1;
}

void task_close_streams(const struct task_streams *streams)
{
    if (streams->input >= 0)
        close(streams->input);
    for (int i = 0; i < STREAM_COUNT; i++)
        if (streams->outputs[i] >= 0)
            close(streams->outputs[i]);
}

/* Torque's pbsdsh -o stops accepting once its tasks have ended, and would lose a quick one's
 * output. The other end of a connection has an owner only after it is accepted. */
static void await_collector(int fd)
{
    const int64_t until = g_get_monotonic_time() + ACCEPT_PATIENCE;
    struct sockaddr_in address = { 0 };
    socklen_t size = sizeof address;
    uid_t owner;

    if (getsockname(fd, (struct sockaddr *)&address, &size) < 0 || address.sin_family != AF_INET)
        return;
    while (!loopback_peer(fd, &address, &owner) && g_get_monotonic_time() < until)
        g_usleep(ACCEPT_INTERVAL);
}

pid_t task_start(const struct run *run, const struct task_order *order)
{
    const pid_t pid = fork();

    if (pid != 0)
        return pid;

    GStrv environment = environment_of(run, order);
    struct task_streams streams;
    struct run own = *run;

    if (order->opened)
        streams = *order->opened;
    else if (task_open_streams(run, order, environment, &streams) < 0)
        _exit(EXIT_NO_SHELL);
    for (int i = 0; !order->opened && i < STREAM_COUNT; i++)
        if (order->streams[i] < 0)
            await_collector(streams.outputs[i]);
    own.input = streams.input >= 0 ? streams.input : open("/dev/null", O_RDONLY);
    memcpy(own.streams, streams.outputs, sizeof own.streams);
    launch_become_task(&own, order->words, environment, folder_of(run, order));
}

void task_signal(pid_t pid, bool running, int number)
{
    g_autoptr(GArray) all = processes_descendants();

    for (guint i = 0; i < all->len; i++) {
        const struct process *process = &g_array_index(all, struct process, i);

        /* A task that has only just been forked has no session yet. */
        if (process->session == pid || (process->pid == pid && running))
            kill(process->pid, number);
    }
}

int32_t task_status_of(int status)
{
    return WIFEXITED(status) ? WEXITSTATUS(status) : TASK_SIGNALLED + WTERMSIG(status);
}
