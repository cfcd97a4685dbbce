#include "mom/mom.h"

#include "batch/rules/account.h"
#include "daemon/folder_watch.h"
#include "lib/base/descriptors.h"
#include "lib/wire/locate.h"
#include "live/removal.h"
#include "mom/machine.h"
#include "mom/monitor.h"
#include "mom/processes.h"
#include "mom/shepherd.h"
#include "mom/undelivered.h"
#include "mom/warden.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* What a shepherd keeps open. */
enum { SHEPHERD_LOCK_FD = 3, SHEPHERD_CHANNEL_FD, SHEPHERD_HATCH_FD, SHEPHERD_FD_LIMIT };

struct mom {
    struct setting setting;
    char *runs_folder, *lock_path;
    int lock;
    struct event_base *base;
    const struct mom_keeper *keeper; /* a joined node's, which owns server; else NULL */
    struct channel *server;          /* or NULL */
    GHashTable *charges;             /* by name */
    GHashTable *shepherds;           /* the set of their pids */
    bool dismissed;
};

/* A run that the mom knows of. */
struct charge {
    struct mom *mom;
    char *name, *folder;
    char *id; /* the job's */
    mom_key key;
    pid_t shepherd;
    struct channel *channel; /* NULL once the shepherd has exited */
    int hatch;               /* the other end of the shepherd's, or -1 */
    mom_message latest;      /* its last MOM_PROGRESS or its MOM_END, if it has made one */
    bool wanted;             /* the present server has named it */
};

static char *name_of(mom_key key)
{
    return g_strdup_printf(MOM_RUN_NAME, (int64_t)key.job, key.run);
}

static void close_to_shepherd(struct charge *charge)
{
    g_clear_pointer(&charge->channel, channel_close);
    if (charge->hatch >= 0)
        close(charge->hatch);
    charge->hatch = -1;
}

static void free_charge(void *data)
{
    struct charge *charge = data;

    close_to_shepherd(charge);
    message_clear(&charge->latest);
    g_free(charge->name);
    g_free(charge->id);
    g_free(charge->folder);
    g_free(charge);
}

static void forget(struct mom *mom, const char *name)
{
    g_autofree char *path = g_build_filename(mom->runs_folder, name, NULL);

    remove_tree(path, NULL, NULL);
    g_hash_table_remove(mom->charges, name);
}

static void leave_if_idle(const struct mom *mom)
{
    if (g_hash_table_size(mom->shepherds) > 0)
        return;
    if (mom->keeper)
        mom->keeper->idle(mom->keeper->context);
    else if (!mom->server)
        event_base_loopbreak(mom->base);
}

/* ---- Shepherds ---- */

/* Takes the end's texts. */
static void declare_end(struct charge *charge, mom_end end)
{
    message_clear(&charge->latest);
    charge->latest = (mom_message){ charge->key, { MOM_END, { .end = end } } };
}

/* Another user's files are left where they are if their warden has gone too. */
static void declare_lost(struct charge *charge, const char *trouble)
{
    g_autofree char *work = warden_work_folder(charge->folder);
    mom_end end = shepherd_salvage(&charge->mom->setting, charge->id, charge->folder, trouble);

    if (work) {
        g_free(end.undelivered);
        end.undelivered = g_strconcat(UNDELIVERED_KEPT, work, NULL);
    }
    declare_end(charge, end);
}

/* What became of a run whose shepherd has gone without telling. */
static void recover(struct charge *charge, const char *trouble)
{
    g_autofree char *path = g_build_filename(charge->folder, RUN_END, NULL);
    const int fd = open(path, O_RDONLY | O_CLOEXEC);

    message_clear(&charge->latest);
    if (fd < 0 || !message_read(fd, &charge->latest) || charge->latest.body.kind != MOM_END)
        declare_lost(charge, trouble);
    if (fd >= 0)
        close(fd);
}

/* An end is told only once no process of the run is left. */
static void report(const struct charge *charge)
{
    if (charge->latest.body.kind == (charge->channel ? MOM_PROGRESS : MOM_END))
        channel_send(charge->mom->server, &charge->latest);
}

/* The shepherd waits for this answer, which has no socket while the server is out of reach. */
static void pass_courier(const struct charge *charge)
{
    const struct mom_keeper *keeper = charge->mom->keeper;
    const int fd =
        keeper && charge->mom->server ? keeper->call_courier(keeper->context, charge->key) : -1;

    if (fd < 0 || !send_with_descriptor(charge->hatch, "", 1, fd))
        send(charge->hatch, "", 1, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (fd >= 0)
        close(fd);
}

static void hear_shepherd(void *context, mom_message *message)
{
    struct charge *charge = context;

    message->key = charge->key;
    if (message->body.kind == MOM_PARCEL)
        channel_send(charge->mom->server, message);
    if (message->body.kind == MOM_FILES)
        pass_courier(charge);
    if (message->body.kind != MOM_PROGRESS && message->body.kind != MOM_END)
        return;
    message_clear(&charge->latest);
    charge->latest = *message;
    *message = (mom_message){ 0 };
    report(charge);
}

static void shepherd_ended(void *context)
{
    struct charge *charge = context;
    struct mom *mom = charge->mom;

    close_to_shepherd(charge);
    waitpid(charge->shepherd, NULL, 0);
    g_hash_table_remove(mom->shepherds, GINT_TO_POINTER(charge->shepherd));
    if (charge->latest.body.kind != MOM_END) {
        processes_sweep(mom->shepherds);
        recover(charge, SHEPHERD_KILLED);
    }
    report(charge);
    leave_if_idle(mom);
}

static G_NORETURN void become_shepherd(const struct charge *charge, const mom_message *start,
                                       int channel, int hatch)
{
    int kept[] = { charge->mom->lock, channel, hatch };

    /* First out of the way, so that none overwrites another. */
    for (size_t i = 0; i < G_N_ELEMENTS(kept); i++)
        kept[i] = fcntl(kept[i], F_DUPFD, SHEPHERD_FD_LIMIT);
    for (int fd = SHEPHERD_LOCK_FD; fd < SHEPHERD_FD_LIMIT; fd++)
        if (dup2(kept[fd - SHEPHERD_LOCK_FD], fd) < 0)
            close(fd);
    closefrom(SHEPHERD_FD_LIMIT);
    hatch = hatch < 0 ? -1 : SHEPHERD_HATCH_FD;
    if (account_is_other(start->body.mom_body_u.start.job.user))
        warden_run(&charge->mom->setting, start, charge->folder, SHEPHERD_CHANNEL_FD, hatch);
    shepherd_run(&charge->mom->setting, start, charge->folder, SHEPHERD_CHANNEL_FD, hatch);
}

static bool start_shepherd(struct charge *charge, const mom_message *start)
{
    static const struct channel_handlers handlers = { hear_shepherd, shepherd_ended };
    int ends[2] = { -1, -1 };
    int hatch[2] = { -1, -1 };

    if ((!charge->mom->keeper ||
         socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, hatch) == 0) &&
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0)
        charge->channel = channel_open(charge->mom->base, ends[0], &handlers, charge);
    charge->hatch = hatch[0];
    charge->shepherd = charge->channel ? fork() : -1;
    if (charge->shepherd == 0)
        become_shepherd(charge, start, ends[1], hatch[1]);

    const int cause = errno;
    if (ends[1] >= 0)
        close(ends[1]);
    if (hatch[1] >= 0)
        close(hatch[1]);
    if (charge->shepherd < 0)
        close_to_shepherd(charge);
    else
        g_hash_table_add(charge->mom->shepherds, GINT_TO_POINTER(charge->shepherd));
    errno = cause;
    return charge->shepherd > 0;
}

/* Why a joined node does not take the job, or NULL. */
static char *objection_to(const struct mom *mom, const mom_job *job)
{
    g_autofree char *account = mom->keeper && geteuid() != 0 ? machine_account() : NULL;

    if (account && strcmp(account, job->user) != 0)
        return g_strdup_printf("its node's mom takes only the jobs of the account %s", account);
    return mom->dismissed ? g_strdup("its node's mom is being stopped") : NULL;
}

static void declare_unstarted(struct charge *charge, const char *trouble, const char *cause)
{
    declare_end(charge, (mom_end){ MOM_TRY_LATER, .trouble = g_strconcat(trouble, cause, NULL),
                                   .undelivered = g_strdup("") });
}

static struct charge *take_charge(struct mom *mom, const mom_message *start)
{
    struct charge *charge = g_new(struct charge, 1);
    g_autofree char *objection = objection_to(mom, &start->body.mom_body_u.start.job);

    *charge =
        (struct charge){ .mom = mom, .name = name_of(start->key), .key = start->key, .hatch = -1 };
    charge->id = g_strdup(start->body.mom_body_u.start.job.id);
    charge->folder = g_build_filename(mom->runs_folder, charge->name, NULL);
    g_hash_table_insert(mom->charges, charge->name, charge);
    if (start->body.mom_body_u.start.begun || g_file_test(charge->folder, G_FILE_TEST_EXISTS))
        recover(charge, "its mom was stopped while it ran");
    else if (objection)
        declare_unstarted(charge, objection, NULL);
    else if (mkdir(charge->folder, S_IRWXU) < 0 || !start_shepherd(charge, start))
        declare_unstarted(charge, "its mom cannot start it: ", g_strerror(errno));
    return charge;
}

/* ---- The server ---- */

static void steer(const struct charge *charge, mom_steering steering)
{
    channel_send(charge->channel,
                 &(mom_message){ charge->key, { MOM_STEER, { .steering = steering } } });
}

/* One that still runs is ended, and its folder goes at a later meeting. */
static void drop_unwanted(struct mom *mom)
{
    g_autoptr(GDir) folder = g_dir_open(mom->runs_folder, 0, NULL);

    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        const struct charge *charge = g_hash_table_lookup(mom->charges, name);

        if (charge && charge->wanted)
            continue;
        if (charge && charge->channel)
            steer(charge, (mom_steering){ .ending = true });
        else
            forget(mom, name);
    }
}

void mom_hear(struct mom *mom, const mom_message *message)
{
    g_autofree char *name = name_of(message->key);
    struct charge *charge = g_hash_table_lookup(mom->charges, name);
    const mom_kind kind = message->body.kind;

    if (kind == MOM_SYNCED) {
        drop_unwanted(mom);
    } else if (kind == MOM_START) {
        if (charge)
            steer(charge, message->body.mom_body_u.start.steering);
        else
            charge = take_charge(mom, message);
        charge->wanted = true;
        report(charge);
    } else if (charge && charge->channel) {
        channel_send(charge->channel, message);
    } else if (kind == MOM_FORGET) {
        forget(mom, name);
    } else if (charge && kind == MOM_REPEAT) {
        report(charge);
    }
}

static void tell_shepherds(const struct mom *mom, mom_kind kind)
{
    GHashTableIter iter;
    void *value;

    g_hash_table_iter_init(&iter, mom->charges);
    while (g_hash_table_iter_next(&iter, NULL, &value)) {
        const struct charge *charge = value;

        channel_send(charge->channel, &(mom_message){ charge->key, { .kind = kind } });
    }
}

void mom_attach(struct mom *mom, struct channel *server)
{
    GHashTableIter iter;
    void *charge;

    if (server != mom->server)
        tell_shepherds(mom, MOM_REPEAT);
    mom->server = server;
    g_hash_table_iter_init(&iter, mom->charges);
    while (g_hash_table_iter_next(&iter, NULL, &charge))
        ((struct charge *)charge)->wanted = false;
    leave_if_idle(mom);
}

void mom_dismiss(struct mom *mom)
{
    mom->dismissed = true;
    tell_shepherds(mom, MOM_LEAVE);
    leave_if_idle(mom);
}

static void hear_server(void *mom, mom_message *message)
{
    mom_hear(mom, message);
}

static void server_ended(void *context)
{
    struct mom *mom = context;

    g_clear_pointer(&mom->server, channel_close);
    leave_if_idle(mom);
}

/* Only one server holds the system's lock, so any earlier connection is a dead one's. */
static void server_came(void *context, int fd, int family)
{
    static const struct channel_handlers handlers = { hear_server, server_ended };
    struct mom *mom = context;

    (void)family;
    g_clear_pointer(&mom->server, channel_close);
    mom_attach(mom, channel_open(mom->base, fd, &handlers, mom));
}

/* ---- Setting up ---- */

static int settle_in(struct mom *mom, const char *own, struct error *err)
{
    g_autofree char *folder = g_canonicalize_filename(own, mom->setting.system);

    mom->lock_path = g_build_filename(folder, LOCATE_MOM_LOCK, NULL);
    mom->runs_folder = g_build_filename(folder, MOM_RUNS, NULL);
    mom->lock = open(mom->lock_path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (mom->lock < 0 || flock(mom->lock, LOCK_EX) < 0 || ftruncate(mom->lock, 0) < 0 ||
        prctl(PR_SET_CHILD_SUBREAPER, 1) < 0 ||
        (mkdir(mom->runs_folder, S_IRWXU) < 0 && errno != EEXIST))
        return error_set(err, ERR_SYSTEM, "cannot use %s: %s", folder, g_strerror(errno));
    dprintf(mom->lock, "%d\n", getpid());
    return 0;
}

static void leave(void *base)
{
    event_base_loopbreak(base);
}

static int run_loop(struct mom *mom, struct error *err)
{
    struct listener *servers = listener_create(mom->base, MOM_SERVER_FD, server_came, mom);
    struct listener *monitors =
        listener_create(mom->base, MOM_MONITOR_FD, monitor_serve, mom->base);
    struct folder_watch *watch = folder_watch_create(mom->base, mom->lock_path, leave, mom->base);
    const bool served = servers && monitors && watch && event_base_dispatch(mom->base) == 0;

    folder_watch_destroy(watch);
    listener_destroy(servers);
    listener_destroy(monitors);
    return served ? 0 : error_set(err, ERR_SYSTEM, "the event loop failed");
}

struct mom *mom_create(struct event_base *base, const char *folder, const struct mom_keeper *keeper,
                       struct error *err)
{
    struct mom *mom = g_new(struct mom, 1);

    *mom =
        (struct mom){ .base = base,
                      .keeper = keeper,
                      .charges = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_charge),
                      .shepherds = g_hash_table_new(NULL, NULL) };
    setting_find(&mom->setting);
    if (keeper) {
        g_free(mom->setting.commands);
        mom->setting.commands = g_strdup(keeper->commands);
        mom->setting.joined = true;
    }
    if (settle_in(mom, folder, err) < 0)
        g_clear_pointer(&mom, mom_destroy);
    return mom;
}

void mom_destroy(struct mom *mom)
{
    if (!mom)
        return;
    if (!mom->keeper)
        channel_close(mom->server);
    g_hash_table_destroy(mom->charges);
    g_hash_table_destroy(mom->shepherds);
    g_free(mom->runs_folder);
    g_free(mom->lock_path);
    setting_clear(&mom->setting);
    g_free(mom);
}

int mom_serve(const char *folder, struct error *err)
{
    struct event_base *base = event_base_new();
    struct mom *mom = mom_create(base, folder, NULL, err);
    const int result = mom ? run_loop(mom, err) : -1;

    mom_destroy(mom);
    g_clear_pointer(&base, event_base_free);
    return result;
}
