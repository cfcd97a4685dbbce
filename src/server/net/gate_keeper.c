#include "server/net/gate_keeper.h"

#include "lib/base/descriptors.h"
#include "live/folder.h"
#include "live/gate_protocol.h"
#include "server/state/logs.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define RESTART_WAIT_SECONDS 1
#define PATIENCE_SECONDS 30

struct gate_keeper {
    struct connections *connections;
    struct moms *moms;
    char *program;
    int listener; /* it outlives a gate, so clients wait for the next one */
    int channel;  /* -1 between two gates */
    struct event *news, *restart;
    bool greeted; /* this gate has sent its first message */
    bool *due;
    GPtrArray *refusals; /* for the next turn */
};

static void lose_gate(struct gate_keeper *keeper)
{
    g_clear_pointer(&keeper->news, event_free);
    if (keeper->channel >= 0)
        close(keeper->channel);
    keeper->channel = -1;
}

static void restart_later(struct gate_keeper *keeper)
{
    lose_gate(keeper);
    evtimer_add(keeper->restart, &(struct timeval){ .tv_sec = RESTART_WAIT_SECONDS });
}

static void admit(const struct gate_keeper *keeper, int fd, const struct identity *who)
{
    if (who->role == IDENTITY_USER)
        connection_adopt(keeper->connections, fd, who->uid);
    else if (who->role == IDENTITY_SERVER)
        connection_adopt_server(keeper->connections, fd, who->name);
    else
        moms_adopt(keeper->moms, fd, who->name);
}

/* A client has no socket if we had no descriptor left for it. */
static void take_clients(evutil_socket_t channel, short what, void *context)
{
    struct gate_keeper *keeper = context;
    ssize_t size;
    struct gate_news news;
    int fd;

    (void)what;
    while ((size = receive_with_descriptor(channel, &news, sizeof news, &fd, MSG_DONTWAIT)) > 0) {
        if (fd >= 0) {
            admit(keeper, fd, &news.who);
        } else if (keeper->greeted && *news.refusal) {
            g_ptr_array_add(keeper->refusals, g_strndup(news.refusal, sizeof news.refusal));
            *keeper->due = true;
        }
        keeper->greeted = true;
    }
    if (size == 0 || errno != EAGAIN)
        restart_later(keeper);
}

static int spawn_gate(const struct gate_keeper *keeper, int channel, struct error *err)
{
    const char *const words[] = { keeper->program, GATE_VERB, NULL };
    const int sources[] = { channel, keeper->listener };
    const int targets[] = { GATE_CHANNEL_FD, GATE_LISTENER_FD };
    const int messages =
        open(FOLDER_MESSAGES, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, S_IRUSR | S_IWUSR);
    g_autoptr(GError) failure = NULL;

    if (messages < 0)
        return error_set(err, ERR_SYSTEM, "cannot open " FOLDER_MESSAGES ": %s", g_strerror(errno));
    g_spawn_async_with_pipes_and_fds(NULL, words, NULL, G_SPAWN_STDOUT_TO_DEV_NULL, NULL, NULL, -1,
                                     -1, messages, sources, targets, G_N_ELEMENTS(sources), NULL,
                                     NULL, NULL, NULL, &failure);
    close(messages);
    return failure ? error_set(err, ERR_SYSTEM, "%s", failure->message) : 0;
}

static int start_gate(struct gate_keeper *keeper, struct error *err)
{
    const struct timeval patience = { .tv_sec = PATIENCE_SECONDS };
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return error_set(err, ERR_SYSTEM, "cannot start the gate: %s", g_strerror(errno));

    const int spawned = spawn_gate(keeper, ends[1], err);
    close(ends[1]);
    keeper->channel = ends[0];
    keeper->greeted = false;
    if (spawned < 0)
        return -1;
    setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    keeper->news =
        event_new(keeper->connections->base, ends[0], EV_READ | EV_PERSIST, take_clients, keeper);
    if (!keeper->restart || !keeper->news || event_add(keeper->news, NULL) < 0)
        return error_set(err, ERR_SYSTEM, "cannot set up the event loop");
    return 0;
}

static void restart(evutil_socket_t fd, short what, void *keeper)
{
    (void)fd;
    (void)what;
    if (start_gate(keeper, NULL) < 0)
        restart_later(keeper);
}

static int await_gate(struct gate_keeper *keeper, struct error *err)
{
    keeper->greeted = true;
    if (!read_fully(keeper->channel, err, sizeof *err))
        return error_set(err, ERR_SYSTEM, TLS_PROGRAM " did not start; see " FOLDER_MESSAGES);
    return err->code == ERR_NONE ? 0 : -1;
}

struct gate_keeper *gate_keeper_create(struct connections *connections, struct moms *moms,
                                       const char *program, int listener, bool *due,
                                       struct error *err)
{
    struct gate_keeper *keeper = g_new(struct gate_keeper, 1);

    *keeper = (struct gate_keeper){ .connections = connections,
                                    .moms = moms,
                                    .program = g_strdup(program),
                                    .listener = listener,
                                    .channel = -1,
                                    .due = due,
                                    .refusals = g_ptr_array_new_with_free_func(g_free),
                                    .restart = evtimer_new(connections->base, restart, keeper) };
    if (start_gate(keeper, err) == 0 && await_gate(keeper, err) == 0)
        return keeper;
    gate_keeper_destroy(keeper);
    return NULL;
}

void gate_keeper_hear(struct gate_keeper *keeper, struct system *system)
{
    if (!keeper)
        return;
    for (guint i = 0; i < keeper->refusals->len; i++)
        log_event(system, LOG_SECURITY, "Svr", "PBS_Server", "%s",
                  (const char *)keeper->refusals->pdata[i]);
    g_ptr_array_set_size(keeper->refusals, 0);
}

void gate_keeper_destroy(struct gate_keeper *keeper)
{
    char unwanted;

    if (!keeper)
        return;
    if (keeper->channel >= 0 && shutdown(keeper->channel, SHUT_WR) == 0)
        while (read_fully(keeper->channel, &unwanted, 1))
            continue;
    lose_gate(keeper);
    g_clear_pointer(&keeper->restart, event_free);
    g_ptr_array_unref(keeper->refusals);
    g_free(keeper->program);
    g_free(keeper);
}
