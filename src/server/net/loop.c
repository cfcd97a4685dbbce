#include "server/net/loop.h"
#include "daemon/callbacks.h"
#include "server/turn/turn.h"

#include "daemon/folder_watch.h"
#include "daemon/listener.h"
#include "live/folder.h"
#include "server/execute/moms.h"
#include "server/net/connection.h"
#include "server/net/forks.h"
#include "server/net/gate_keeper.h"
#include "server/net/scheduler_call.h"
#include "server/requests/refused.h"
#include "server/routing/router.h"

#include <signal.h>
#include <unistd.h>

/* How long to leave the disk alone after it was full. */
#define RETRY_WAIT SECOND
/* The clock follows the real time, which may be stepped while the timer runs. */
#define LONGEST_WAIT MINUTE
#define GATHER_WAIT (SECOND / 1000)

static const int stop_signals[] = { SIGTERM, SIGINT };

struct loop {
    struct system *system;
    struct connections connections;
    GSList *listeners;
    struct gate_keeper *gate;
    struct moms *moms;
    struct router *router;
    struct scheduler_call *scheduler;
    struct forks forks;
    struct folder_watch *watch;
    struct event *timer, *gather_timer, *down_signal, *signals[G_N_ELEMENTS(stop_signals)];
    bool due, gathered, stopping;
    bool going_down, lingering; /* it is to end the runs on joined nodes, and awaits that */
};

static void start_timer(struct event *timer, int64_t wait)
{
    const struct timeval interval = { .tv_sec = wait / SECOND, .tv_usec = wait % SECOND };

    evtimer_add(timer, &interval);
}

static void stop(void *loop)
{
    ((struct loop *)loop)->stopping = true;
}

static bool add_events(struct loop *loop)
{
    struct event_base *base = loop->connections.base;

    loop->timer = evtimer_new(base, callback_set_flag, &loop->due);
    loop->gather_timer = evtimer_new(base, callback_set_flag, &loop->gathered);
    for (size_t i = 0; i < G_N_ELEMENTS(stop_signals); i++) {
        loop->signals[i] = evsignal_new(base, stop_signals[i], callback_set_flag, &loop->stopping);
        if (!loop->signals[i] || evsignal_add(loop->signals[i], NULL) < 0)
            return false;
    }
    loop->down_signal =
        evsignal_new(base, FOLDER_DOWN_SIGNAL, callback_set_flag, &loop->going_down);
    if (!loop->down_signal || evsignal_add(loop->down_signal, NULL) < 0)
        return false;
    loop->watch = folder_watch_create(base, FOLDER_LOCK, stop, loop);
    loop->scheduler = scheduler_call_create(base);
    return loop->timer && loop->gather_timer && loop->watch && loop->scheduler;
}

static int equip(struct loop *loop, struct error *err)
{
    if (!loop->connections.base || !add_events(loop))
        return error_set(err, ERR_SYSTEM, "cannot set up the event loop");
    if (!loop->system->setup.execute)
        return 0;
    if (loop->connections.shared && geteuid() != 0)
        return error_set(err, ERR_USAGE,
                         "the system was made with --execute, so --shared needs root");
    loop->moms = moms_create(loop->system, loop->connections.base, &loop->due,
                             loop->connections.shared, err);
    return loop->moms ? 0 : -1;
}

struct loop *loop_create(struct system *system, bool shared, struct error *err)
{
    struct loop *loop = g_new0(struct loop, 1);

    loop->system = system;
    loop->forks = (struct forks){ .system = system, .due = &loop->due };
    loop->connections.shared = shared;
    loop->connections.base = event_base_new();
    if (equip(loop, err) == 0)
        return loop;
    loop_destroy(loop);
    return NULL;
}

int loop_listen(struct loop *loop, int fd, struct error *err)
{
    struct listener *listener =
        listener_create(loop->connections.base, fd, connection_open, &loop->connections);

    if (!listener)
        return error_set(err, ERR_SYSTEM, "cannot set up the event loop");
    loop->listeners = g_slist_prepend(loop->listeners, listener);
    return 0;
}

int loop_open_gate(struct loop *loop, const char *program, int fd, struct error *err)
{
    loop->gate = gate_keeper_create(&loop->connections, loop->moms, program, fd, &loop->due, err);
    return loop->gate ? 0 : -1;
}

int loop_reach_partners(struct loop *loop, const char *program, struct error *err)
{
    loop->router = router_create(loop->system, loop->connections.base, program, &loop->due, err);
    return loop->router ? 0 : -1;
}

void loop_destroy(struct loop *loop)
{
    if (!loop)
        return;
    g_slist_free_full(loop->listeners, (GDestroyNotify)listener_destroy);
    moms_destroy(loop->moms);
    router_destroy(loop->router);
    scheduler_call_destroy(loop->scheduler);
    forks_clear(&loop->forks);
    connections_close_all(&loop->connections);
    gate_keeper_destroy(loop->gate);
    folder_watch_destroy(loop->watch);
    for (size_t i = 0; i < G_N_ELEMENTS(stop_signals); i++)
        g_clear_pointer(&loop->signals[i], event_free);
    g_clear_pointer(&loop->down_signal, event_free);
    g_clear_pointer(&loop->timer, event_free);
    g_clear_pointer(&loop->gather_timer, event_free);
    g_clear_pointer(&loop->connections.base, event_base_free);
    g_free(loop);
}

/* False if the answer is not due yet. */
static bool answer(struct loop *loop, struct connection *connection)
{
    struct exchange exchange = { .system = loop->system,
                                 .peer = &connection->peer,
                                 .request = &connection->request,
                                 .out = &connection->reply };

    request_answer(&exchange);
    connection->hang_up = exchange.hang_up;
    loop->stopping |= exchange.shut_down;
    exchange.parked |= exchange.needs_copy && !forks_claim(&loop->forks, connection);
    if (exchange.parked || exchange.needs_copy)
        dis_buffer_clear(&connection->reply);
    return !exchange.parked;
}

/* Those that wait look last, at all that the turn has done. */
static void answer_ready(struct loop *loop)
{
    struct connections *connections = &loop->connections;

    for (GList *link = connections->ready.head, *next; link; link = next) {
        next = link->next;
        if (!answer(loop, link->data)) {
            connection_park(link->data);
            g_queue_delete_link(&connections->ready, link);
        }
    }
    for (GList *link = connections->parked.head, *next; link; link = next) {
        next = link->next;
        if (answer(loop, link->data))
            connection_unpark(link->data);
    }
}

/* Any reply of the turn may tell of something that has now not happened. */
static void retract_replies(const struct loop *loop, const struct error *cause)
{
    for (const GList *link = loop->connections.ready.head; link; link = link->next) {
        struct connection *connection = link->data;

        g_clear_pointer(&connection->peer.draft, draft_destroy);
        connection->peer.draft_implied = false;
        if (connection->hang_up)
            continue;
        refused_note(&connection->request, loop->system, cause);
        reply_error(&connection->reply, connection->request.version, cause);
    }
}

bool loop_lost_folder(const struct loop *loop)
{
    return folder_watch_is_lost(loop->watch);
}

static int take_turn(struct loop *loop, struct error *err)
{
    struct system *system = loop->system;
    struct error cause = { 0 };

    if (loop_lost_folder(loop))
        return error_set(err, ERR_STATE, "its folder has been removed, moved or replaced");
    loop->due = false;
    system_begin_turn(system, g_get_real_time());
    moms_hear(loop->moms);
    router_hear(loop->router);
    gate_keeper_hear(loop->gate, system);
    answer_ready(loop);
    system->changed |= loop->stopping || loop->lingering; /* keeps the clock's reading */

    const bool committed = system_commit(system, &cause) == 0;
    if (!committed)
        retract_replies(loop, &cause);
    (committed ? forks_start : forks_cancel)(&loop->forks);
    connections_respond(&loop->connections);
    if (!committed && system_reload(system, err) < 0)
        return -1;
    (committed ? moms_act : moms_start_over)(loop->moms);
    (committed ? router_act : router_start_over)(loop->router);
    if (committed)
        scheduler_call_after_turn(loop->scheduler, system);

    const int64_t wait = system_wait(system, g_get_real_time());
    if (wait == NEVER)
        evtimer_del(loop->timer);
    else
        start_timer(loop->timer, CLAMP(wait, committed ? 0 : RETRY_WAIT, LONGEST_WAIT));
    return 0;
}

/* A sync costs as much for one job as for many, so a turn waits a moment for the clients that the
 * last one answered. */
static int await_turn(struct loop *loop, struct error *err)
{
    const struct connections *connections = &loop->connections;

    loop->gathered = false;
    start_timer(loop->gather_timer, GATHER_WAIT);
    while (!loop->due && !loop->stopping &&
           (connections->ready.length == 0 || (connections->expected > 0 && !loop->gathered)))
        if (event_base_loop(connections->base, EVLOOP_ONCE) < 0)
            return error_set(err, ERR_SYSTEM, "the event loop failed");
    return 0;
}

/* The first request of a submission needs no sync. Those go ahead in a turn of their own, so that
 * their jobs share the sync of the others. */
static int take_opening_turn(struct loop *loop, struct error *err)
{
    GQueue *ready = &loop->connections.ready;
    GQueue others = G_QUEUE_INIT;

    for (GList *link = ready->head, *next; link; link = next) {
        next = link->next;
        if (((const struct connection *)link->data)->request.type != BATCH_QUEUE_JOB2) {
            g_queue_unlink(ready, link);
            g_queue_push_tail_link(&others, link);
        }
    }

    const bool mixed = ready->length > 0 && others.length > 0;
    const int result = mixed ? take_turn(loop, err) : 0;

    for (GList *link; (link = g_queue_pop_head_link(&others));)
        g_queue_push_tail_link(ready, link);
    return mixed && result == 0 ? await_turn(loop, err) : result;
}

void loop_go_down(struct loop *loop)
{
    loop->stopping = loop->going_down = true;
}

int loop_run(struct loop *loop, struct error *err)
{
    for (;;) {
        if (take_turn(loop, err) < 0)
            return -1;
        if (loop->stopping || loop->lingering) {
            loop->stopping = false;
            loop->lingering = loop->going_down && moms_dismiss_far_runs(loop->moms);
            if (!loop->lingering)
                return 0;
        }
        if (await_turn(loop, err) < 0 || take_opening_turn(loop, err) < 0)
            return -1;
    }
}
