#include "server/execute/moms.h"

#include "lib/base/descriptors.h"
#include "lib/wire/locate.h"
#include "server/execute/real_runs.h"
#include "server/execute/run_orders.h"
#include "server/state/logs.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define MOM_SOCKET "socket"
/* In the folder of a mom that knows today's orders. Rename it when their meaning changes. */
#define MOM_MARK "protocol-2"
/* Between two tries at one mom. */
#define RETRY_WAIT (SECOND / 10)
#define WAIT_AFTER_FAILURE SECOND

struct contact {
    struct moms *moms;
    int32_t site;
    struct channel *channel; /* or NULL */
    bool outdated;    /* an earlier release's mom, which only finishes the runs that it has */
    int64_t next_try; /* on the monotonic clock */
};

struct report {
    int32_t site;
    mom_message message;
};

struct moms {
    struct system *system;
    struct event_base *base;
    bool *due;
    char *program;
    GPtrArray *contacts; /* by site */
    GArray *reports;
    struct event *retry;
};

/* ---- Processes ---- */

/* The process gets input (-1: this one's) and, from descriptor 3 on, count sockets, which must have
 * higher numbers than they are to get. Nobody waits for it: SIGCHLD is ignored. */
static int spawn(char *const *words, int input, const int *sockets, int count, struct error *err)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t defaults;
    pid_t pid;

    posix_spawn_file_actions_init(&actions);
    if (input >= 0)
        posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    for (int i = 0; i < count; i++)
        posix_spawn_file_actions_adddup2(&actions, sockets[i], MOM_SERVER_FD + i);
    posix_spawn_file_actions_addclosefrom_np(&actions, MOM_SERVER_FD + count);
    sigemptyset(&defaults);
    sigaddset(&defaults, SIGCHLD);
    sigaddset(&defaults, SIGTERM);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &defaults);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF);

    const int cause = posix_spawnp(&pid, words[0], &actions, &attributes, words, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return cause ? error_set(err, ERR_SYSTEM, "cannot run %s: %s", words[0], g_strerror(cause)) : 0;
}

static void complain(const struct moms *moms, const struct error *err)
{
    log_event(moms->system, LOG_SYSTEM, "Svr", "PBS_Server", "%s", err->message);
}

static void send_mail(const struct moms *moms, const struct outgoing *outgoing)
{
    const int letter = memfd_create("mail", MFD_CLOEXEC);
    struct error err;

    if (letter < 0 || !write_fully(letter, outgoing->letter, strlen(outgoing->letter)) ||
        lseek(letter, 0, SEEK_SET) < 0) {
        error_set(&err, ERR_SYSTEM, "cannot write a mail: %s", g_strerror(errno));
        complain(moms, &err);
    } else if (spawn(outgoing->mailer, letter, NULL, 0, &err) < 0) {
        complain(moms, &err);
    }
    if (letter >= 0)
        close(letter);
}

static int listen_high(const char *folder, const char *name, struct error *err)
{
    const int low = locate_listen_at(folder, name, err);

    if (low < 0)
        return -1;

    const int high = fcntl(low, F_DUPFD_CLOEXEC, MOM_MONITOR_FD + 1);
    if (high < 0)
        error_set(err, ERR_SYSTEM, "cannot listen in %s: %s", folder, g_strerror(errno));
    close(low);
    return high;
}

/* The sockets listen before the mom exists, so nobody has to wait for it. Returns a connection. */
static int start_mom(const struct moms *moms, char *folder, struct error *err)
{
    if (g_mkdir_with_parents(folder, S_IRWXU) < 0 || chmod(LOCATE_MOMS, S_IRWXU) < 0)
        return error_set(err, ERR_SYSTEM, "cannot make %s: %s", folder, g_strerror(errno));

    const int sockets[] = { listen_high(folder, MOM_SOCKET, err),
                            listen_high(folder, LOCATE_MONITOR, err) };
    int fd = sockets[0] < 0 || sockets[1] < 0 ? -1 : locate_connect_at(folder, MOM_SOCKET, err);

    if (fd >= 0 && spawn((char *[]){ moms->program, folder, NULL }, -1, sockets, 2, err) < 0) {
        close(fd);
        fd = -1;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(sockets); i++)
        if (sockets[i] >= 0)
            close(sockets[i]);
    return fd;
}

/* ---- Connections ---- */

static void keep_report(struct moms *moms, int32_t site, mom_message message)
{
    const struct report report = { site, message };

    g_array_append_val(moms->reports, report);
    *moms->due = true;
}

static void take_message(void *context, mom_message *message)
{
    const struct contact *contact = context;

    keep_report(contact->moms, contact->site, *message);
    *message = (mom_message){ 0 };
}

static void lose_contact(void *context)
{
    struct contact *contact = context;

    g_clear_pointer(&contact->channel, channel_close);
    *contact->moms->due = true;
}

static char *mom_path(const struct contact *contact, const char *name)
{
    char folder[PATH_MAX];

    locate_mom(".", contact->moms->system->nodes->topology->sites[contact->site].name, folder);
    return g_build_filename(folder, name, NULL);
}

static bool has_run(const struct contact *contact, const struct live_job *job)
{
    const mom_key key = run_key(job);
    g_autofree char *name = g_strdup_printf(MOM_RUNS "/" MOM_RUN_NAME, (int64_t)key.job, key.run);
    g_autofree char *path = mom_path(contact, name);

    return g_file_test(path, G_FILE_TEST_EXISTS);
}

static void send_start(const struct contact *contact, const struct live_job *job)
{
    g_auto(mom_message) start = { 0 };
    struct error err;

    if (contact->outdated && !has_run(contact, job)) {
        error_set(&err, ERR_STATE,
                  "its site's mom is of an earlier release, and first finishes "
                  "the jobs that it has");
    } else if (run_describe(contact->moms->system, job, &start, &err) == 0) {
        channel_send(contact->channel, &start);
        return;
    }

    const mom_end end = { MOM_TRY_LATER, .trouble = g_strdup(err.message),
                          .undelivered = g_strdup("") };
    keep_report(contact->moms, contact->site,
                (mom_message){ run_key(job), { MOM_END, { .end = end } } });
}

static gboolean runs_at(void *key, void *value, void *contact)
{
    const struct live_job *job = value;

    (void)key;
    return job->state == JOB_RUNNING && job->site == ((struct contact *)contact)->site && job->real;
}

static void synchronise(struct contact *contact)
{
    GHashTableIter iter;
    void *value;

    g_hash_table_iter_init(&iter, contact->moms->system->batch->jobs->by_id);
    while (g_hash_table_iter_next(&iter, NULL, &value))
        if (runs_at(NULL, value, contact))
            send_start(contact, value);
    channel_send(contact->channel, &(mom_message){ .body.kind = MOM_SYNCED });
}

static void make_contact(struct contact *contact, const char *site)
{
    static const struct channel_handlers handlers = { take_message, lose_contact };
    const struct moms *moms = contact->moms;
    char folder[PATH_MAX];
    struct error err;

    locate_mom(".", site, folder);

    int fd = locate_connect_at(folder, MOM_SOCKET, NULL);
    g_autofree char *mark = mom_path(contact, MOM_MARK);

    contact->outdated = fd >= 0 && !g_file_test(mark, G_FILE_TEST_EXISTS);
    if (fd < 0 && (fd = start_mom(moms, folder, &err)) >= 0)
        mknod(mark, S_IFREG | S_IRUSR | S_IWUSR, 0);
    contact->next_try = g_get_monotonic_time() + (fd < 0 ? WAIT_AFTER_FAILURE : RETRY_WAIT);
    if (fd < 0)
        complain(moms, &err);
    else
        contact->channel = channel_open(moms->base, fd, &handlers, contact);
    if (contact->channel)
        synchronise(contact);
}

/* Sites, and their first nodes, may come at any time. */
static void make_contacts(struct moms *moms)
{
    const struct topology *topology = moms->system->nodes->topology;
    const int64_t now = g_get_monotonic_time();

    for (int32_t site = 0; site < topology->site_count; site++) {
        if ((guint)site == moms->contacts->len)
            g_ptr_array_add(
                moms->contacts,
                g_memdup2(&(struct contact){ .moms = moms, .site = site }, sizeof(struct contact)));

        struct contact *contact = moms->contacts->pdata[site];
        /* With neither a server nor a job it exits, and makes way for a new one. */
        if (contact->channel && contact->outdated &&
            !g_hash_table_find(moms->system->batch->jobs->by_id, runs_at, contact)) {
            g_clear_pointer(&contact->channel, channel_close);
            contact->next_try = now + RETRY_WAIT;
        }
        if (contact->channel || topology->sites[site].nodes.count == 0)
            continue;
        if (now >= contact->next_try)
            make_contact(contact, topology->sites[site].name);
        if (!contact->channel && !evtimer_pending(moms->retry, NULL))
            evtimer_add(moms->retry, &(struct timeval){ .tv_usec = RETRY_WAIT });
    }
}

/* ---- Turns ---- */

void moms_hear(struct moms *moms)
{
    for (guint i = 0; moms && i < moms->reports->len; i++) {
        const struct report *report = &g_array_index(moms->reports, struct report, i);

        real_run_hear(moms->system, report->site, &report->message);
    }
    if (moms)
        g_array_set_size(moms->reports, 0);
}

/* What a mom that is out of reach misses, it gets when it is synchronised. */
static void send_outgoing(const struct moms *moms, const struct outgoing *outgoing)
{
    const struct contact *contact = moms->contacts->pdata[outgoing->site];
    const mom_message *message = &outgoing->message;
    const struct live_job *job = jobs_by_id(moms->system->batch->jobs, message->key.job);

    if (outgoing->mailer)
        send_mail(moms, outgoing);
    else if (message->body.kind != MOM_START)
        channel_send(contact->channel, message);
    else if (contact->channel && job && job->state == JOB_RUNNING)
        send_start(contact, job);
}

void moms_act(struct moms *moms)
{
    if (!moms)
        return;

    GPtrArray *outbox = moms->system->outbox;
    make_contacts(moms);
    for (guint i = 0; i < outbox->len; i++)
        send_outgoing(moms, outbox->pdata[i]);
    g_ptr_array_set_size(outbox, 0);
}

void moms_start_over(struct moms *moms)
{
    if (!moms)
        return;
    for (guint i = 0; i < moms->contacts->len; i++) {
        struct contact *contact = moms->contacts->pdata[i];

        g_clear_pointer(&contact->channel, channel_close);
        contact->next_try = g_get_monotonic_time() + WAIT_AFTER_FAILURE;
    }
    evtimer_add(moms->retry, &(struct timeval){ .tv_sec = WAIT_AFTER_FAILURE / SECOND });
}

static void want_turn(evutil_socket_t fd, short what, void *moms)
{
    (void)fd;
    (void)what;
    *((struct moms *)moms)->due = true;
}

static void destroy_contact(void *contact)
{
    channel_close(((struct contact *)contact)->channel);
    g_free(contact);
}

static void clear_report(void *report)
{
    message_clear(&((struct report *)report)->message);
}

struct moms *moms_create(struct system *system, struct event_base *base, bool *due,
                         struct error *err)
{
    struct moms *moms = g_new(struct moms, 1);
    g_autofree char *own = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(own ? own : "");

    *moms = (struct moms){ system,
                           base,
                           due,
                           g_build_filename(folder, "pbs_mom", NULL),
                           g_ptr_array_new_with_free_func(destroy_contact),
                           g_array_new(false, false, sizeof(struct report)),
                           evtimer_new(base, want_turn, moms) };
    g_array_set_clear_func(moms->reports, clear_report);
    signal(SIGCHLD, SIG_IGN);
    if (access(moms->program, X_OK) == 0 && moms->retry)
        return moms;
    error_set(err, ERR_SYSTEM, "cannot run %s: %s", moms->program, g_strerror(errno));
    moms_destroy(moms);
    return NULL;
}

void moms_destroy(struct moms *moms)
{
    if (!moms)
        return;
    g_clear_pointer(&moms->retry, event_free);
    g_array_unref(moms->reports);
    g_ptr_array_unref(moms->contacts);
    g_free(moms->program);
    g_free(moms);
}
