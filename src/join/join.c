#include "join/join.h"

#include "daemon/folder_watch.h"
#include "join/uplink.h"
#include "lib/base/units.h"
#include "lib/wire/locate.h"
#include "live/folder.h"
#include "mom/machine.h"
#include "mom/mom.h"

#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

/* The least time that a call is given to get through. */
#define CALL_PATIENCE (5 * SECOND)
#define FAREWELL_SECONDS 1

static const int stop_signals[] = { SIGTERM, SIGINT, SIGHUP };

struct join {
    const struct join_orders *orders;
    struct event_base *base;
    struct dialer uplink;
    struct mom *mom;
    struct channel *server; /* NULL between two calls */
    struct event *timer;    /* for the next call, or while it is taken for the next report */
    struct event *signals[G_N_ELEMENTS(stop_signals)];
    int64_t instance, interval;
    bool taken, was_taken, leaving;
    char *trouble; /* the last that was told, or NULL */
    struct error *err;
};

static void start_timer(const struct join *join, int64_t wait)
{
    event_add(join->timer, &(struct timeval){ wait / SECOND, wait % SECOND });
}

static void tell_trouble(struct join *join, const char *trouble)
{
    if (g_strcmp0(join->trouble, trouble) == 0 || join->leaving)
        return;
    g_free(join->trouble);
    join->trouble = g_strdup(trouble);
    join->orders->tell(join->orders->context, trouble);
}

/* ---- Leaving ---- */

static void say_leaving(const struct join *join, bool gone)
{
    if (join->taken)
        channel_send(join->server, &(mom_message){ .body = { MOM_LEAVE, { .is_gone = gone } } });
}

/* The server hangs up once it has had the last word, and all before it. */
static void on_idle(void *context)
{
    struct join *join = context;

    if (!join->leaving)
        return;
    say_leaving(join, true);
    event_base_loopexit(join->base, &(struct timeval){ join->taken ? FAREWELL_SECONDS : 0, 0 });
}

static void leave(void *context)
{
    struct join *join = context;

    if (join->leaving)
        return;
    join->leaving = true;
    say_leaving(join, false);
    mom_dismiss(join->mom);
}

static void on_signal(evutil_socket_t number, short what, void *context)
{
    struct join *join = context;

    (void)what;
    if (join->leaving && number != SIGHUP)
        event_base_loopbreak(join->base);
    leave(join);
}

/* ---- The server ---- */

static void ask_to_join(const struct join *join)
{
    g_autofree char *account = machine_account();
    const mom_arrival arrival = { join->instance, join->was_taken, account, geteuid() == 0,
                                  machine_load() };

    channel_send(join->server, &(mom_message){ .body = { MOM_ARRIVE, { .arrival = arrival } } });
}

static void take_beat(struct join *join, int64_t interval)
{
    interval = CLAMP(interval, SECOND / 10, MINUTE);
    if (join->taken && interval == join->interval)
        return;
    if (!join->taken) {
        mom_attach(join->mom, join->server);
        g_clear_pointer(&join->trouble, g_free);
        join->orders->tell(join->orders->context, NULL);
    }
    join->taken = join->was_taken = true;
    join->interval = interval;
    channel_set_patience(join->server, (MOM_BEATS_MISSED + 1) * interval);
    start_timer(join, interval);
}

static void take_refusal(struct join *join, const mom_refusal *refusal)
{
    if (!refusal->is_final) {
        tell_trouble(join, refusal->text);
    } else if (!join->leaving) {
        error_set(join->err, ERR_STATE, "%s", refusal->text);
        leave(join);
    }
}

static void hear(void *context, mom_message *message)
{
    struct join *join = context;
    const mom_body *body = &message->body;

    if (body->kind == MOM_REFUSAL)
        take_refusal(join, &body->mom_body_u.refusal);
    else if (body->kind == MOM_GREETING && !join->leaving)
        ask_to_join(join);
    else if (body->kind == MOM_BEAT)
        take_beat(join, body->mom_body_u.interval);
    else if (join->taken)
        mom_hear(join->mom, message);
}

static void cut_off(void *context)
{
    struct join *join = context;

    if (join->taken || !join->trouble)
        tell_trouble(join, join->taken ? "the connection is lost" : "it does not answer");
    join->taken = false;
    g_clear_pointer(&join->server, channel_close);
    if (!join->leaving)
        start_timer(join, MIN(join->interval, SECOND));
    mom_attach(join->mom, NULL);
}

static void call(struct join *join)
{
    static const struct channel_handlers handlers = { hear, cut_off };
    const int fd = uplink_dial(&join->uplink);

    join->server = fd < 0 ? NULL : channel_open(join->base, fd, &handlers, join);
    if (join->server)
        channel_set_patience(join->server,
                             MAX((MOM_BEATS_MISSED + 1) * join->interval, CALL_PATIENCE));
    else
        start_timer(join, SECOND);
}

static void on_timer(evutil_socket_t fd, short what, void *context)
{
    struct join *join = context;

    (void)fd;
    (void)what;
    if (join->taken) {
        channel_send(join->server,
                     &(mom_message){ .body = { MOM_LOAD, { .load = machine_load() } } });
        start_timer(join, join->interval);
    } else if (!join->server && !join->leaving) {
        call(join);
    }
}

static int call_courier(void *context, mom_key key)
{
    struct join *join = context;
    const int fd = uplink_dial(&join->uplink);

    if (fd >= 0)
        message_write(fd, &(mom_message){ key, { .kind = MOM_FILES } });
    return fd;
}

/* ---- Setting up ---- */

/* Each system counts its jobs from the start, so each has its own folder of runs. */
static char *folder_for(const X509 *system)
{
    uint64_t serial = 0;

    ASN1_INTEGER_get_uint64(&serial, X509_get0_serialNumber(system));

    char *folder = g_strdup_printf(LOCATE_MOMS "/%016" PRIX64, serial);
    mkdir(folder, S_IRWXU);
    return folder;
}

/* A signal that is ignored, as under nohup, stays so. */
static bool add_events(struct join *join)
{
    struct sigaction action;

    join->timer = evtimer_new(join->base, on_timer, join);
    for (size_t i = 0; i < G_N_ELEMENTS(stop_signals); i++) {
        if (sigaction(stop_signals[i], NULL, &action) == 0 && action.sa_handler == SIG_IGN)
            continue;
        join->signals[i] = evsignal_new(join->base, stop_signals[i], on_signal, join);
        if (!join->signals[i] || evsignal_add(join->signals[i], NULL) < 0)
            return false;
    }
    return join->timer != NULL;
}

static void serve(struct join *join)
{
    struct folder_watch *watch = folder_watch_create(join->base, FOLDER_LOCK, leave, join);
    const bool ready = watch && add_events(join);

    if (ready)
        call(join);
    if (!ready || event_base_dispatch(join->base) < 0)
        error_set(join->err, ERR_SYSTEM, "the event loop failed");
    folder_watch_destroy(watch);
    channel_close(join->server);
    g_clear_pointer(&join->timer, event_free);
    for (size_t i = 0; i < G_N_ELEMENTS(stop_signals); i++)
        g_clear_pointer(&join->signals[i], event_free);
}

int join_run(const struct join_orders *orders, struct error *err)
{
    g_autoptr(SSL_CTX) context = credentials_context(orders->credentials, NULL, err);
    g_autofree char *folder = folder_for(orders->credentials->system);
    struct join join = { .orders = orders,
                         .base = context ? event_base_new() : NULL,
                         .instance = (int64_t)((uint64_t)g_random_int() << 32 | g_random_int()),
                         .interval = MOM_BEAT_SECONDS * SECOND,
                         .err = err };
    const struct mom_keeper keeper = { orders->commands, call_courier, on_idle, &join };

    if (!join.base)
        return context ? error_set(err, ERR_SYSTEM, "cannot set up the event loop") : -1;
    err->code = ERR_NONE;
    join.uplink = uplink_create(join.base, context, orders->addresses);
    join.mom = mom_create(join.base, folder, &keeper, err);
    if (join.mom)
        serve(&join);
    mom_destroy(join.mom);
    dialer_finish(&join.uplink, &(struct timeval){ 0 });
    event_base_free(join.base);
    g_free(join.trouble);
    return err->code == ERR_NONE ? 0 : -1;
}
