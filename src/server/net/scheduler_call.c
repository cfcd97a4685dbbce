#include "server/net/scheduler_call.h"

#include "batch/attributes/attribute_list.h"
#include "lib/wire/locate.h"

#include <errno.h>
#include <unistd.h>

#define DEFAULT_ITERATION 600
#define CONNECT_SECONDS 10

/* Torque's numbers. */
enum cause { NO_CAUSE, JOB_QUEUED_CAUSE, JOB_ENDED_CAUSE, TIME_CAUSE, FIRST_CAUSE = 10 };

struct scheduler_call {
    struct event_base *base;
    struct event *timer;
    struct event *connecting; /* NULL unless a call is under way */
    uint16_t port;            /* 0 for none */
    int64_t iteration;        /* in seconds; 0 for no timer */
    enum cause due;           /* what comes during a call's set-up shares that call */
};

static void hang_up(struct scheduler_call *call)
{
    const int fd = call->connecting ? event_get_fd(call->connecting) : -1;

    g_clear_pointer(&call->connecting, event_free);
    if (fd >= 0)
        close(fd);
}

static void speak(evutil_socket_t fd, short what, void *context)
{
    struct scheduler_call *call = context;
    const uint32_t message = htonl(call->due);

    if (what & EV_WRITE)
        send(fd, &message, sizeof message, MSG_NOSIGNAL);
    hang_up(call);
}

static void start_timer(const struct scheduler_call *call)
{
    if (call->port && call->iteration > 0)
        evtimer_add(call->timer, &(struct timeval){ .tv_sec = call->iteration });
    else
        evtimer_del(call->timer);
}

static void dial(struct scheduler_call *call, enum cause cause)
{
    const struct sockaddr_in address = loopback_address(call->port);

    start_timer(call);
    if (call->connecting || !call->port)
        return;

    const int fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return;
    /* Torque's pbs_sched trusts only a port below 1024, which only root can have. */
    if (geteuid() == 0)
        bindresvport(fd, NULL);
    call->due = cause;
    if (connect(fd, (const struct sockaddr *)&address, sizeof address) == 0 || errno == EINPROGRESS)
        call->connecting = event_new(call->base, fd, EV_WRITE, speak, call);
    if (!call->connecting)
        close(fd);
    else if (event_add(call->connecting, &(struct timeval){ .tv_sec = CONNECT_SECONDS }) < 0)
        hang_up(call);
}

static void dial_on_time(evutil_socket_t fd, short what, void *call)
{
    (void)fd;
    (void)what;
    dial(call, TIME_CAUSE);
}

struct scheduler_call *scheduler_call_create(struct event_base *base)
{
    struct scheduler_call *call = g_new0(struct scheduler_call, 1);

    call->base = base;
    call->timer = evtimer_new(base, dial_on_time, call);
    if (!call->timer)
        g_clear_pointer(&call, g_free);
    return call;
}

void scheduler_call_destroy(struct scheduler_call *call)
{
    if (!call)
        return;
    hang_up(call);
    event_free(call->timer);
    g_free(call);
}

void scheduler_call_after_turn(struct scheduler_call *call, struct system *system)
{
    const struct attribute_list *server = &system->batch->config->server;
    struct jobs *jobs = system->batch->jobs;
    const uint16_t port = (uint16_t)list_number(server, "scheduler_port", 0);
    const int64_t iteration =
        MIN(list_number(server, "scheduler_iteration", DEFAULT_ITERATION), INT32_MAX);
    const enum cause cause = port != call->port ? FIRST_CAUSE
                             : jobs->one_left   ? JOB_ENDED_CAUSE
                             : jobs->one_queued ? JOB_QUEUED_CAUSE
                                                : NO_CAUSE;
    const bool retimed = iteration != call->iteration;

    jobs->one_queued = jobs->one_left = false;
    if (port != call->port)
        hang_up(call);
    call->port = port;
    call->iteration = iteration;
    if (cause != NO_CAUSE)
        dial(call, cause);
    else if (retimed)
        start_timer(call);
}
