#include "mom/root_hooks.h"

#include "contract/record.h"
#include "lib/base/descriptors.h"
#include "lib/base/units.h"
#include "mom/environment.h"
#include "mom/hook_copies.h"
#include "mom/hook_orders.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define PORTER_NAME "pbs_porter"
#define SIGNALLED 128

struct porter {
    const struct lodging *lodging;
    struct run run; /* as root would have it */
    bool has_run_epilogue;
};

static int32_t await_hook(pid_t hook, int64_t limit)
{
    const int64_t deadline = g_get_monotonic_time() + limit;
    sigset_t ended;
    int status = 0;

    sigemptyset(&ended);
    sigaddset(&ended, SIGCHLD);
    while (waitpid(hook, &status, WNOHANG) == 0) {
        const int64_t left = deadline - g_get_monotonic_time();

        if (left <= 0)
            kill(-hook, SIGKILL);
        sigtimedwait(&ended, NULL, &(struct timespec){ .tv_sec = MAX(left, 0) / SECOND + 1 });
    }
    return WIFEXITED(status) ? WEXITSTATUS(status) : SIGNALLED + WTERMSIG(status);
}

static int32_t run_hook(struct porter *porter, const char *path, const struct hook_order *order)
{
    const mom_job *job = porter->run.job;
    const struct hook hook = { path,        order->is_epilogue, order->silent,   order->status,
                               order->part, order->host,        .is_jobs = false };
    g_autofree char *epilogue = hook_find(&porter->run, "epilogue");
    struct error err;

    if (!path || hook.part >= job->parts.parts_len ||
        hook.host >= job->parts.parts_val[hook.part].hosts.hosts_len)
        return HOOK_ABORTS_JOB;
    porter->has_run_epilogue |= g_strcmp0(path, epilogue) == 0;
    porter->run.usage = order->usage;

    const pid_t pid = hook_start(&porter->run, &hook, &err);
    if (pid <= 0)
        return pid == 0 ? HOOK_ABORTS_JOB : -1;
    return await_hook(pid, order->limit > 0 ? order->limit : HOOK_USUAL_LIMIT);
}

static void obey(struct porter *porter, struct hook_order *order, int line)
{
    int *streams = porter->run.streams;
    char unused;

    order->name[sizeof order->name - 1] = '\0';
    for (int i = 0; i < STREAM_COUNT; i++)
        receive_with_descriptor(line, &unused, 1, &streams[i], MSG_DONTWAIT);

    const int32_t status =
        run_hook(porter, hook_copies_original(porter->lodging, order->name), order);

    send(line, &status, sizeof status, MSG_NOSIGNAL | MSG_DONTWAIT);
    close(line);
    for (int i = 0; i < STREAM_COUNT; i++)
        if (streams[i] >= 0)
            close(streams[i]);
}

static void run_last_epilogue(struct porter *porter)
{
    g_autofree char *path =
        hook_find(&porter->run, run_is_sister(&porter->run) ? "epilogue.parallel" : "epilogue");

    porter->run.streams[STREAM_OUTPUT] = porter->run.streams[STREAM_ERROR] = -1;
    if (!porter->has_run_epilogue)
        run_hook(
            porter, path,
            &(struct hook_order){ .is_epilogue = true, .silent = true, .status = EXIT_NODE_LOST });
}

/* The warden's own order has no socket. */
static void serve(struct porter *porter, int office)
{
    struct hook_order order;
    int line = -1;

    while (receive_with_descriptor(office, &order, sizeof order, &line, 0) == sizeof order) {
        if (line >= 0)
            obey(porter, &order, line);
        else
            run_last_epilogue(porter);
    }
}

static G_NORETURN void become_porter(const struct lodging *lodging, const struct setting *setting,
                                     const mom_message *start, const char *folder, int office)
{
    const mom_start *order = &start->body.mom_body_u.start;
    mom_job job = order->job;
    struct porter porter = { lodging,
                             { .setting = setting,
                               .key = start->key,
                               .job = &job,
                               .placing = &order->placing,
                               .steering = order->steering,
                               .folder = folder,
                               .cookie = "",
                               .input = STDIN_FILENO },
                             .has_run_epilogue = false };
    const char *const own[][2] = { { "USER", g_get_user_name() },
                                   { "LOGNAME", g_get_user_name() },
                                   { "PBS_O_WORKDIR", job.work_folder } };
    sigset_t ended;
    struct error err;

    prctl(PR_SET_NAME, PORTER_NAME);
    close(lodging->claims);
    sigemptyset(&ended);
    sigaddset(&ended, SIGCHLD);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &ended, NULL);
    job.variables = job.shell = "";
    job.umask = -1;
    porter.run.environment = environment_for(&porter.run, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(own); i++)
        porter.run.environment =
            g_environ_setenv(porter.run.environment, own[i][0], own[i][1], true);
    if (environment_write_files(&porter.run, &err) == 0)
        serve(&porter, office);
    _exit(EXIT_SUCCESS);
}

pid_t root_hooks_open(struct lodging *lodging, const struct setting *setting,
                      const mom_message *start, const char *folder, struct error *err)
{
    int ends[2];

    if (!hook_copies_need_root(lodging))
        return 0;
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return error_set(err, ERR_SYSTEM, "%s", g_strerror(errno));

    const pid_t porter = fork();
    const int cause = errno;

    if (porter == 0) {
        close(ends[0]);
        become_porter(lodging, setting, start, folder, ends[1]);
    }
    close(ends[1]);
    lodging->porter = ends[0];
    return porter < 0 ? error_set(err, ERR_SYSTEM, "%s", g_strerror(cause)) : porter;
}

void root_hooks_close(struct lodging *lodging, pid_t porter, bool shepherd_killed)
{
    if (porter <= 0)
        return;
    if (shepherd_killed)
        send(lodging->porter, &(struct hook_order){ 0 }, sizeof(struct hook_order), MSG_NOSIGNAL);
    shutdown(lodging->porter, SHUT_WR);
    lodging_await(porter);
}
