#include "mom/task_start.h"

#include "lib/base/units.h"
#include "lib/wire/locate.h"
#include "mom/launch.h"
#include "mom/mpi.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static GStrv set_number(GStrv environment, const char *name, int64_t number)
{
    g_autofree char *text = g_strdup_printf("%" PRId64, number);

    return g_environ_setenv(environment, name, text, true);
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
    environment = set_number(environment, "PBS_TASKNUM", order->id);
    environment = set_number(environment, "PBS_NODENUM", order->place.host);
    environment = set_number(environment, "PBS_VNODENUM", order->place.slot);
    return mpi_separate_host(environment, run, order->place.rank, order->place.host);
}

/* Launchers collect a task's stream by naming a port on which they listen. */
static int redirect(const struct run *run, GStrv environment, const char *stream, int otherwise)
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

        const int fd = parse_integer(text, 1, UINT16_MAX, &port, NULL) < 0
                           ? -1
                           : loopback_connect((uint16_t)port, &own_port);
        if (fd >= 0)
            return fd;
        dprintf(run->streams[STREAM_ERROR], "PBS: cannot connect a task to %s=%s: %s\n", name, text,
                g_strerror(errno));
        _exit(EXIT_NO_SHELL);
    }
    return otherwise;
}

pid_t task_start(const struct run *run, const struct task_order *order)
{
    static const char *const names[STREAM_COUNT] = { "STDOUT", "STDERR" };
    const pid_t pid = fork();

    if (pid != 0)
        return pid;

    GStrv environment = environment_of(run, order);
    struct run own = *run;
    own.input = redirect(run, environment, "STDIN", open("/dev/null", O_RDONLY));
    for (int i = 0; i < STREAM_COUNT; i++)
        own.streams[i] = order->streams[i] >= 0
                             ? order->streams[i]
                             : redirect(run, environment, names[i], run->streams[i]);
    launch_become_task(&own, order->words, environment,
                       order->folder && *order->folder ? order->folder : NULL);
}
