#include "server/net/forks.h"

#include <errno.h>
#include <event2/bufferevent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define COPIES_PER_USER 4
/* Also ends a copy whose client never reads. */
#define LIFE_SECONDS 600
#define NICENESS 10

struct copy {
    struct forks *owner;
    uid_t uid;
    pid_t pid;
    struct event *ended; /* on a pipe whose other end only the copy has */
};

bool forks_claim(struct forks *forks, struct connection *connection)
{
    const uid_t uid = connection->peer.uid;
    int left = COPIES_PER_USER;

    for (const GList *link = forks->claimed.head; link; link = link->next)
        left -= ((const struct connection *)link->data)->peer.uid == uid;
    for (const GList *link = forks->running.head; link; link = link->next)
        left -= ((const struct copy *)link->data)->uid == uid;
    if (left > 0)
        g_queue_push_tail(&forks->claimed, connection);
    return left > 0;
}

/* ---- In the copy ---- */

/* Leaves it without the store, the listeners and the other clients. */
static void close_all_but(int one, int other)
{
    const int high = MAX(one, other);

    /* close_range would need Linux 5.9, and a container's host is often older. */
    for (int fd = STDERR_FILENO + 1; fd < high; fd++)
        if (fd != one && fd != other)
            close(fd);
    closefrom(high + 1);
}

/* The server's handlers would pass a signal on to the server. */
static void take_own_signals(const sigset_t *mask)
{
    signal(SIGTERM, SIG_DFL);
    signal(SIGINT, SIG_DFL);
    signal(SIGALRM, SIG_DFL);
    sigprocmask(SIG_SETMASK, mask, NULL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    alarm(LIFE_SECONDS);
}

static bool answer_in_copy(struct system *system, struct connection *connection, int fd)
{
    struct dis_buffer reply = { 0 };
    struct exchange exchange = { .system = system,
                                 .peer = &connection->peer,
                                 .request = &connection->request,
                                 .out = &reply,
                                 .in_copy = true };
    FILE *client = fcntl(fd, F_SETFL, 0) == 0 ? fdopen(fd, "w") : NULL;

    if (!client)
        return false;
    setpriority(PRIO_PROCESS, 0, NICENESS);
    request_answer(&exchange);

    const bool written =
        !reply.failed && fwrite(reply.data, 1, reply.length, client) == reply.length;
    return fclose(client) == 0 && written;
}

/* ---- In the server ---- */

static pid_t fork_copy(struct system *system, struct connection *connection, int lifeline)
{
    const int fd = bufferevent_getfd(connection->stream);
    sigset_t all;
    sigset_t before;

    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);

    const pid_t pid = fork();
    if (pid != 0) {
        sigprocmask(SIG_SETMASK, &before, NULL);
        return pid;
    }
    close_all_but(fd, lifeline);
    take_own_signals(&before);
    _exit(answer_in_copy(system, connection, fd) ? EXIT_SUCCESS : EXIT_FAILURE);
}

/* Where SIGCHLD is ignored the kernel reaps it, and waitpid only waits. */
static void reap(struct copy *copy)
{
    const int fd = event_get_fd(copy->ended);

    waitpid(copy->pid, NULL, 0);
    event_free(copy->ended);
    close(fd);
    g_queue_remove(&copy->owner->running, copy);
    g_free(copy);
}

static void copy_ended(evutil_socket_t fd, short what, void *context)
{
    struct copy *copy = context;

    (void)fd;
    (void)what;
    *copy->owner->due = true;
    reap(copy);
}

static int start(struct forks *forks, struct connection *connection, struct error *err)
{
    int ends[2];

    if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) < 0)
        return error_set(err, ERR_SYSTEM, "cannot copy the system: %s", g_strerror(errno));

    struct copy *copy = g_new(struct copy, 1);
    struct event *ended = event_new(connection->owner->base, ends[0], EV_READ, copy_ended, copy);
    const pid_t pid =
        ended && event_add(ended, NULL) == 0 ? fork_copy(forks->system, connection, ends[1]) : -1;
    const int cause = errno;

    close(ends[1]);
    if (pid > 0) {
        *copy = (struct copy){ forks, connection->peer.uid, pid, ended };
        g_queue_push_tail(&forks->running, copy);
        return 0;
    }
    g_clear_pointer(&ended, event_free);
    close(ends[0]);
    g_free(copy);
    return error_set(err, ERR_SYSTEM, "cannot copy the system: %s", g_strerror(cause));
}

void forks_start(struct forks *forks)
{
    struct error err = { 0 };

    for (struct connection *connection; (connection = g_queue_pop_head(&forks->claimed));)
        if (start(forks, connection, &err) < 0)
            reply_error(&connection->reply, connection->request.version, &err);
}

void forks_cancel(struct forks *forks)
{
    g_queue_clear(&forks->claimed);
}

void forks_clear(struct forks *forks)
{
    for (struct copy *copy; (copy = g_queue_pop_head(&forks->running));) {
        char byte;

        /* The id of one that has ended may be another process's by now. */
        if (read(event_get_fd(copy->ended), &byte, 1) < 0)
            kill(copy->pid, SIGKILL);
        reap(copy);
    }
}
