#include "mom/mom.h"

#include "contract/record.h"
#include "daemon/folder_watch.h"
#include "lib/wire/locate.h"
#include "live/folder.h"
#include "mom/monitor.h"
#include "mom/processes.h"
#include "mom/shepherd.h"
#include "mom/staging.h"
#include "mom/streams.h"
#include "mom/temporary_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pwd.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* What a shepherd keeps open. */
#define SHEPHERD_LOCK_FD 3
#define SHEPHERD_CHANNEL_FD 4

/* For an account that has none. Others may be able to write the system's folder itself. */
#define SPARE_HOME FOLDER_MOM_PRIVATE "/home"

struct mom {
    struct setting setting;
    char *runs_folder, *lock_path;
    int lock;
    struct event_base *base;
    struct channel *server; /* or NULL */
    GHashTable *charges;    /* by name */
    GHashTable *shepherds;  /* the set of their pids */
};

/* A run that the mom knows of. */
struct charge {
    struct mom *mom;
    char *name, *folder;
    char *id; /* the job's */
    mom_key key;
    pid_t shepherd;
    struct channel *channel; /* NULL once the shepherd has exited */
    mom_message latest;      /* its last MOM_PROGRESS or its MOM_END, if it has made one */
    bool wanted;             /* the present server has named it */
};

static char *name_of(mom_key key)
{
    return g_strdup_printf(MOM_RUN_NAME, (int64_t)key.job, key.run);
}

static void free_charge(void *data)
{
    struct charge *charge = data;

    channel_close(charge->channel);
    message_clear(&charge->latest);
    g_free(charge->name);
    g_free(charge->id);
    g_free(charge->folder);
    g_free(charge);
}

static void forget(struct mom *mom, const char *name)
{
    g_autofree char *path = g_build_filename(mom->runs_folder, name, NULL);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);

    for (const char *entry; folder && (entry = g_dir_read_name(folder));) {
        g_autofree char *file = g_build_filename(path, entry, NULL);

        unlink(file);
    }
    rmdir(path);
    g_hash_table_remove(mom->charges, name);
}

static void leave_if_idle(const struct mom *mom)
{
    if (!mom->server && g_hash_table_size(mom->shepherds) == 0)
        event_base_loopbreak(mom->base);
}

/* ---- Shepherds ---- */

/* Takes the end's texts. */
static void declare_end(struct charge *charge, mom_end end)
{
    message_clear(&charge->latest);
    charge->latest = (mom_message){ charge->key, { MOM_END, { .end = end } } };
}

/* For a run whose shepherd has gone without clearing up. */
static void declare_lost(struct charge *charge, const char *trouble)
{
    const struct setting *setting = &charge->mom->setting;
    GString *kept = g_string_new(NULL);

    staging_salvage(setting, charge->id, charge->folder, kept);
    streams_salvage(setting, charge->id, charge->folder, kept);
    temporary_folder_remove(charge->folder);
    declare_end(charge, (mom_end){ MOM_LOST, EXIT_NODE_LOST, .trouble = g_strdup(trouble),
                                   .undelivered = g_strchomp(g_string_free(kept, false)) });
}

/* An end is told only once no process of the run is left. */
static void report(const struct charge *charge)
{
    if (charge->latest.body.kind == (charge->channel ? MOM_PROGRESS : MOM_END))
        channel_send(charge->mom->server, &charge->latest);
}

static void hear_shepherd(void *context, mom_message *message)
{
    struct charge *charge = context;

    message_clear(&charge->latest);
    charge->latest = *message;
    *message = (mom_message){ 0 };
    report(charge);
}

static void shepherd_ended(void *context)
{
    struct charge *charge = context;
    struct mom *mom = charge->mom;

    g_clear_pointer(&charge->channel, channel_close);
    waitpid(charge->shepherd, NULL, 0);
    g_hash_table_remove(mom->shepherds, GINT_TO_POINTER(charge->shepherd));
    if (charge->latest.body.kind != MOM_END) {
        processes_sweep(mom->shepherds);
        declare_lost(charge, "its shepherd was killed");
    }
    report(charge);
    leave_if_idle(mom);
}

static G_NORETURN void become_shepherd(const struct charge *charge, const mom_message *start,
                                       int channel)
{
    /* These two numbers were the listening sockets, so neither source is overwritten. */
    dup2(charge->mom->lock, SHEPHERD_LOCK_FD);
    dup2(channel, SHEPHERD_CHANNEL_FD);
    closefrom(SHEPHERD_CHANNEL_FD + 1);
    shepherd_run(&charge->mom->setting, start, charge->folder, SHEPHERD_CHANNEL_FD);
}

static bool start_shepherd(struct charge *charge, const mom_message *start)
{
    static const struct channel_handlers handlers = { hear_shepherd, shepherd_ended };
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return false;
    charge->channel = channel_open(charge->mom->base, ends[0], &handlers, charge);
    charge->shepherd = charge->channel ? fork() : -1;
    if (charge->shepherd == 0)
        become_shepherd(charge, start, ends[1]);

    const int cause = errno;
    close(ends[1]);
    if (charge->shepherd < 0)
        g_clear_pointer(&charge->channel, channel_close);
    else
        g_hash_table_add(charge->mom->shepherds, GINT_TO_POINTER(charge->shepherd));
    errno = cause;
    return charge->shepherd > 0;
}

/* What became of a run that an earlier mom started. */
static void recover(struct charge *charge)
{
    g_autofree char *path = g_build_filename(charge->folder, RUN_END, NULL);
    const int fd = open(path, O_RDONLY | O_CLOEXEC);

    if (fd < 0 || !message_read(fd, &charge->latest) || charge->latest.body.kind != MOM_END)
        declare_lost(charge, "its mom was stopped while it ran");
    if (fd >= 0)
        close(fd);
}

static struct charge *take_charge(struct mom *mom, const mom_message *start)
{
    struct charge *charge = g_new(struct charge, 1);

    *charge = (struct charge){ .mom = mom, .name = name_of(start->key), .key = start->key };
    charge->id = g_strdup(start->body.mom_body_u.start.job.id);
    charge->folder = g_build_filename(mom->runs_folder, charge->name, NULL);
    g_hash_table_insert(mom->charges, charge->name, charge);
    if (start->body.mom_body_u.start.begun || g_file_test(charge->folder, G_FILE_TEST_EXISTS))
        recover(charge);
    else if (mkdir(charge->folder, S_IRWXU) < 0 || !start_shepherd(charge, start))
        declare_end(charge, (mom_end){ MOM_TRY_LATER,
                                       .trouble = g_strconcat(
                                           "its mom cannot start it: ", g_strerror(errno), NULL),
                                       .undelivered = g_strdup("") });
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

static void hear_server(void *context, mom_message *message)
{
    struct mom *mom = context;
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
    }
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
    GHashTableIter iter;
    void *charge;

    (void)family;
    channel_close(mom->server);
    mom->server = channel_open(mom->base, fd, &handlers, mom);
    g_hash_table_iter_init(&iter, mom->charges);
    while (g_hash_table_iter_next(&iter, NULL, &charge))
        ((struct charge *)charge)->wanted = false;
    leave_if_idle(mom);
}

/* ---- Setting up ---- */

/* An account in a container may have no entry, or no home. */
static void find_setting(struct setting *setting)
{
    const struct passwd *account = getpwuid(geteuid());
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    const char *home = g_get_home_dir();

    setting->system = g_get_current_dir();
    setting->programs = g_path_get_dirname(program ? program : "/usr/bin/pbs_mom");
    setting->shell = g_strdup(account ? account->pw_shell : "");
    if (g_file_test(home, G_FILE_TEST_IS_DIR)) {
        setting->home = g_strdup(home);
    } else {
        setting->home = g_build_filename(setting->system, SPARE_HOME, NULL);
        setting->homeless = true;
        mkdir(setting->home, S_IRWXU);
    }
}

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

int mom_serve(const char *folder, struct error *err)
{
    struct mom mom = { .base = event_base_new(),
                       .charges = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_charge),
                       .shepherds = g_hash_table_new(NULL, NULL) };

    find_setting(&mom.setting);

    const int result = settle_in(&mom, folder, err) < 0 ? -1 : run_loop(&mom, err);
    channel_close(mom.server);
    g_hash_table_destroy(mom.charges);
    g_hash_table_destroy(mom.shepherds);
    g_clear_pointer(&mom.base, event_base_free);
    g_free(mom.runs_folder);
    g_free(mom.lock_path);
    g_free(mom.setting.system);
    g_free(mom.setting.programs);
    g_free(mom.setting.home);
    g_free(mom.setting.shell);
    return result;
}
