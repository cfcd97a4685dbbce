/* A child waits for the server's answer, so that this process is free to hear a signal. */
#include "cmd/qsub/blocking.h"

#include "lib/wire/block_request.h"
#include "lib/wire/client.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define EXIT_INTERRUPTED 2
#define RETRY_MICROSECONDS 100000
#define RETRIES 3000

static sigset_t awaited_signals(void)
{
    static const int numbers[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM };
    struct sigaction action;
    sigset_t set;

    sigemptyset(&set);
    sigaddset(&set, SIGCHLD);
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        if (sigaction(numbers[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&set, numbers[i]);
    return set;
}

void blocking_prepare(void)
{
    const sigset_t set = awaited_signals();

    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &set, NULL);
}

static int ask(const struct location *location, const char *id, struct batch_reply *reply,
               struct error *err)
{
    struct client *client = client_connect_at(location, err);
    struct attribute_list arguments = { 0 };

    if (!client)
        return -1;
    need_memory(attributes_append(&arguments, BLOCK_JOB, NULL, id));
    client_set_timeout(client, 0);

    const int result = client_control(client, BLOCK_COMMAND, &arguments, reply, err);

    attributes_clear(&arguments);
    client_disconnect(client);
    return result;
}

static bool may_come_back(const struct location *location, const struct error *err)
{
    return (err->pbs_code < PBSE_FLOOR || err->pbs_code == PBSE_EOF ||
            err->pbs_code == PBSE_SYSTEM) &&
           (location->port || access(location->folder, F_OK) == 0);
}

static int report(struct command *command, const char *id, const struct attribute_list *answer)
{
    const char *status = attributes_value(answer, BLOCK_STATUS, NULL);
    const char *news = attributes_value(answer, BLOCK_NEWS, NULL);

    if (news)
        command_say(command, command_is_openpbs() ? "qsub: %s %s" : "qsub: job %s: %s", id, news);
    return status ? (int)strtol(status, NULL, 10) : EXIT_FAILURE;
}

static int await_end(struct command *command, const char *id)
{
    struct location location;
    struct batch_reply reply;
    struct error err = { 0 };
    int tries = locate_system(command->server, &location, &err) == 0 ? RETRIES : 0;

    for (; tries > 0; tries--) {
        if (ask(&location, id, &reply, &err) == 0 && reply.objects.count > 0)
            return report(command, id, &reply.objects.items[0].attributes);
        if (!may_come_back(&location, &err))
            break;
        usleep(RETRY_MICROSECONDS);
    }
    command_fail(command, err.pbs_code, "cannot wait for job %s: %s", id, err.message);
    return command->status;
}

static void delete_job(struct command *command, char *id, int signal_number)
{
    /* The first connection is gone if the server has been restarted. */
    const int connection = pbs_connect(command->server);

    command_say(command, "qsub: wait for job %s interrupted by signal %d", id, signal_number);
    if (connection > 0 && pbs_deljob(connection, id, NULL) == 0)
        printf("Job %s is being deleted\n", id);
    if (connection > 0)
        pbs_disconnect(connection);
    command->status = EXIT_INTERRUPTED;
}

void blocking_attend(struct command *command, char *id)
{
    const sigset_t set = awaited_signals();
    const pid_t child = fork();
    int status = 0;

    if (child < 0) {
        command_fail(command, 0, "cannot wait for job %s: %s", id, strerror(errno));
        return;
    }
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        _exit(await_end(command, id));
    }
    while (waitpid(child, &status, WNOHANG) == 0) {
        const int received = sigwaitinfo(&set, NULL);

        if (received > 0 && received != SIGCHLD) {
            kill(child, SIGKILL);
            waitpid(child, NULL, 0);
            delete_job(command, id, received);
            return;
        }
    }
    command->status = WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE;
}
