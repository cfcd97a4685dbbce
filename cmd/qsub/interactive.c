#include "cmd/qsub/interactive.h"

#include "lib/base/descriptors.h"
#include "lib/wire/terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

#define CHECK_INTERVAL_MS 1000
#define BLOCK_SIZE 4096

struct session {
    int signals;
    int master;
    int job; /* closes when the job is done */
    char typed[BLOCK_SIZE];
    size_t typed_count; /* that the job has not taken yet */
};

int interactive_prepare(struct job_request *request, struct error *err)
{
    struct attribute_list *attributes = &request->attributes;
    const bool runs_command = attributes_find(attributes, "inter_cmd", NULL) != NULL;
    const char *type = getenv("TERM");
    char name[TERMINAL_NAME_SIZE];

    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
        return error_set(err, ERR_INVALID,
                         "standard input and output must be a terminal for interactive job "
                         "submission");
    if (attributes_find(attributes, "job_array_request", NULL))
        return error_set(err, ERR_INVALID, "an interactive job (-I) cannot be an array");
    if (runs_command && !request->script)
        return error_set(err, ERR_INVALID, "-x needs a command, as in: qsub -I -x 'make test'");

    const int listener = terminal_listen(name);
    if (listener < 0)
        return error_set(err, ERR_SYSTEM, "cannot listen for the job: %s", strerror(errno));
    need_memory(attributes_set(attributes, "interactive", NULL, name));
    if (runs_command)
        need_memory(attributes_set(attributes, "inter_cmd", NULL, request->script));
    if (type && !attributes_find(&request->variables, "TERM", NULL))
        need_memory(attributes_set(&request->variables, "TERM", NULL, type));
    return listener;
}

static int catch_signals(void)
{
    static const int numbers[] = { SIGHUP, SIGINT, SIGTERM, SIGWINCH };
    sigset_t set;

    sigemptyset(&set);
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        sigaddset(&set, numbers[i]);
    sigprocmask(SIG_BLOCK, &set, NULL);
    return signalfd(-1, &set, SFD_CLOEXEC);
}

/* Passes a new window size on. True for any other signal. */
static bool take_signal(const struct session *session)
{
    struct signalfd_siginfo received;
    struct winsize size;

    if (!read_fully(session->signals, &received, sizeof received) || received.ssi_signo != SIGWINCH)
        return true;
    if (ioctl(STDIN_FILENO, TIOCGWINSZ, &size) == 0)
        ioctl(session->master, TIOCSWINSZ, &size);
    return false;
}

static bool may_still_start(int connection, char *id)
{
    struct attrl wanted = { .name = (char[]){ "job_state" } };
    struct batch_status *status = pbs_statjob(connection, id, &wanted, NULL);
    const bool alive = status && status->attribs && strcmp(status->attribs->value, "C") != 0;

    pbs_statfree(status);
    return alive;
}

static bool await_job(struct command *command, struct session *session, int listener, int terminal,
                      char *id)
{
    while (session->job < 0) {
        struct pollfd sources[] = { { listener, POLLIN, 0 }, { session->signals, POLLIN, 0 } };

        if (poll(sources, 2, CHECK_INTERVAL_MS) == 0 && !may_still_start(command->connection, id)) {
            command_fail(command, 0, "job %s apparently deleted", id);
            return false;
        }
        if (sources[1].revents && take_signal(session)) {
            pbs_deljob(command->connection, id, NULL);
            command_fail(command, 0, "job %s is being deleted", id);
            return false;
        }
        if (sources[0].revents)
            session->job = terminal_give(listener, terminal);
    }
    return true;
}

static bool show_output(const struct session *session)
{
    char block[BLOCK_SIZE];
    const ssize_t count = read(session->master, block, sizeof block);

    return count > 0 && write_fully(STDOUT_FILENO, block, (size_t)count);
}

/* It never blocks on a job that does not read, for that job may be waiting to write. */
static bool pass_input(struct session *session, bool readable)
{
    if (readable) {
        const ssize_t count = read(STDIN_FILENO, session->typed, sizeof session->typed);

        if (count <= 0)
            return false;
        session->typed_count = (size_t)count;
    }

    const ssize_t taken = write(session->master, session->typed, session->typed_count);
    if (taken > 0) {
        session->typed_count -= (size_t)taken;
        memmove(session->typed, session->typed + taken, session->typed_count);
    }
    return true;
}

/* False if it was cut short at this end. */
static bool relay(struct session *session)
{
    for (;;) {
        const bool pending = session->typed_count > 0;
        struct pollfd sources[] = { { pending ? -1 : STDIN_FILENO, POLLIN, 0 },
                                    { session->master, pending ? POLLIN | POLLOUT : POLLIN, 0 },
                                    { session->signals, POLLIN, 0 },
                                    { session->job, POLLIN, 0 } };

        poll(sources, sizeof sources / sizeof *sources, -1);
        if (sources[1].revents & POLLIN)
            show_output(session);
        if (((sources[0].revents || pending) && !pass_input(session, !pending)) ||
            (sources[2].revents && take_signal(session)))
            return false;
        if (sources[3].revents) {
            while (show_output(session))
                continue;
            return true;
        }
    }
}

void interactive_attend(struct command *command, int listener, char *id)
{
    struct session session = { .signals = catch_signals(), .job = -1 };
    struct winsize size = { 0 };
    struct termios usual;
    int terminal;

    ioctl(STDIN_FILENO, TIOCGWINSZ, &size);
    if (tcgetattr(STDIN_FILENO, &usual) < 0 ||
        openpty(&session.master, &terminal, NULL, &usual, &size) < 0 ||
        fcntl(session.master, F_SETFL, O_NONBLOCK) < 0) {
        command_fail(command, 0, "cannot make a terminal: %s", strerror(errno));
        pbs_deljob(command->connection, id, NULL);
        return;
    }
    printf("qsub: waiting for job %s to start\n", id);
    if (!await_job(command, &session, listener, terminal, id))
        return;
    printf("qsub: job %s ready\n\n", id);

    struct termios raw = usual;
    cfmakeraw(&raw);
    tcsetattr(STDIN_FILENO, TCSADRAIN, &raw);

    const bool completed = relay(&session);
    tcsetattr(STDIN_FILENO, TCSADRAIN, &usual);
    if (completed) {
        printf("\nqsub: job %s completed\n", id);
    } else {
        pbs_deljob(command->connection, id, NULL);
        command_fail(command, 0, "job %s is being deleted", id);
    }
}
