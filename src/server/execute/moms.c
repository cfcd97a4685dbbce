#include "server/execute/moms.h"

#include "daemon/callbacks.h"
#include "lib/base/descriptors.h"
#include "lib/wire/locate.h"
#include "server/execute/callers.h"
#include "server/execute/real_runs.h"
#include "server/execute/spawn.h"
#include "server/state/logs.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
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

G_STATIC_ASSERT(MOM_SERVER_FD == SPAWN_FIRST_SOCKET);

struct site_contact {
    struct contact contact; /* first, for that is what the list of contacts frees */
    int64_t next_try;       /* on the monotonic clock */
};

struct moms {
    struct system *system;
    struct contacts contacts;
    struct callers callers;
    struct event *retry;
};

/* ---- Processes ---- */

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
    } else if (spawn_as(outgoing->sender, outgoing->mailer, letter, &err) < 0) {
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

    if (fd >= 0 &&
        spawn((char *[]){ moms->contacts.program, folder, NULL }, -1, sockets, 2, err) < 0) {
        close(fd);
        fd = -1;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(sockets); i++)
        if (sockets[i] >= 0)
            close(sockets[i]);
    return fd;
}

/* ---- The sites' moms ---- */

static void take_message(void *contact, mom_message *message)
{
    contact_take(contact, message);
}

static void lose_contact(void *context)
{
    struct contact *contact = context;

    g_clear_pointer(&contact->channel, channel_close);
    *contact->all->due = true;
}

static void make_contact(const struct moms *moms, struct site_contact *own, const char *site)
{
    static const struct channel_handlers handlers = { take_message, lose_contact };
    struct contact *contact = &own->contact;
    char folder[PATH_MAX];
    struct error err;

    locate_mom(".", site, folder);

    int fd = locate_connect_at(folder, MOM_SOCKET, NULL);
    g_autofree char *mark = contact_path(contact, MOM_MARK);

    contact->outdated = fd >= 0 && !g_file_test(mark, G_FILE_TEST_EXISTS);
    if (fd < 0 && (fd = start_mom(moms, folder, &err)) >= 0)
        mknod(mark, S_IFREG | S_IRUSR | S_IWUSR, 0);
    own->next_try = g_get_monotonic_time() + (fd < 0 ? WAIT_AFTER_FAILURE : RETRY_WAIT);
    if (fd < 0)
        complain(moms, &err);
    else
        contact->channel = channel_open(moms->contacts.base, fd, &handlers, contact);
    if (contact->channel)
        contact_synchronise(contact);
}

/* Sites, and their first nodes, may come at any time. */
static void make_contacts(struct moms *moms)
{
    const struct topology *topology = moms->system->nodes->topology;
    const int64_t now = g_get_monotonic_time();
    GPtrArray *sites = moms->contacts.sites;

    for (int32_t site = 0; site < topology->site_count; site++) {
        const struct site_contact fresh = { .contact = { &moms->contacts, { NULL, site } } };

        if ((guint)site == sites->len)
            g_ptr_array_add(sites, g_memdup2(&fresh, sizeof fresh));

        struct site_contact *own = sites->pdata[site];
        struct contact *contact = &own->contact;
        /* With neither a server nor a job it exits, and makes way for a new one. */
        if (contact->channel && contact->outdated && !contact_has_runs(contact)) {
            g_clear_pointer(&contact->channel, channel_close);
            own->next_try = now + RETRY_WAIT;
        }
        if (contact->channel || topology->sites[site].nodes.count == 0)
            continue;
        if (now >= own->next_try)
            make_contact(moms, own, topology->sites[site].name);
        if (!contact->channel && !evtimer_pending(moms->retry, NULL))
            evtimer_add(moms->retry, &(struct timeval){ .tv_usec = RETRY_WAIT });
    }
}

/* ---- Turns ---- */

void moms_adopt(struct moms *moms, int fd, const char *node)
{
    if (moms) {
        callers_add(&moms->callers, fd, node);
        return;
    }
    message_refuse(fd, true, "it only simulates its jobs, for it was made without --execute");
    close(fd);
}

void moms_hear(struct moms *moms)
{
    if (!moms)
        return;
    contacts_hear(&moms->contacts);
    callers_hear(&moms->callers);
    members_review(moms->callers.members);
}

static void send_outgoing(const struct moms *moms, const struct outgoing *outgoing)
{
    const struct contact *contact = contacts_find(&moms->contacts, outgoing->mom);

    if (outgoing->mailer)
        send_mail(moms, outgoing);
    else if (outgoing->message.body.kind == MOM_START)
        contacts_start_run(&moms->contacts, outgoing->message.key);
    else if (contact)
        channel_send(contact->channel, &outgoing->message);
}

void moms_act(struct moms *moms)
{
    if (!moms)
        return;

    GPtrArray *outbox = moms->system->outbox;
    couriers_review(moms->callers.couriers);
    make_contacts(moms);
    callers_act(&moms->callers);
    for (guint i = 0; i < outbox->len; i++)
        send_outgoing(moms, outbox->pdata[i]);
    g_ptr_array_set_size(outbox, 0);
}

bool moms_dismiss_far_runs(struct moms *moms)
{
    return moms && contacts_dismiss_far_runs(&moms->contacts);
}

void moms_start_over(struct moms *moms)
{
    if (!moms)
        return;
    for (guint i = 0; i < moms->contacts.sites->len; i++) {
        struct site_contact *own = moms->contacts.sites->pdata[i];

        g_clear_pointer(&own->contact.channel, channel_close);
        own->next_try = g_get_monotonic_time() + WAIT_AFTER_FAILURE;
    }
    callers_clear(&moms->callers);
    members_start_over(moms->callers.members);
    evtimer_add(moms->retry, &(struct timeval){ .tv_sec = WAIT_AFTER_FAILURE / SECOND });
}

struct moms *moms_create(struct system *system, struct event_base *base, bool *due, bool shared,
                         struct error *err)
{
    struct moms *moms = g_new(struct moms, 1);
    struct contacts *contacts = &moms->contacts;
    g_autofree char *own = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(own ? own : "");

    *moms =
        (struct moms){ system,
                       { system, base, due, .program = g_build_filename(folder, "pbs_mom", NULL) },
                       .retry = evtimer_new(base, callback_set_flag, due) };
    contacts->shared = shared;
    contacts_open(contacts);
    moms->callers = (struct callers){ contacts, members_create(contacts), couriers_create(contacts),
                                      G_QUEUE_INIT };
    signal(SIGCHLD, SIG_IGN);
    if (access(contacts->program, X_OK) == 0 && moms->retry && moms->callers.members)
        return moms;
    error_set(err, ERR_SYSTEM, "cannot run %s: %s", contacts->program, g_strerror(errno));
    moms_destroy(moms);
    return NULL;
}

void moms_destroy(struct moms *moms)
{
    if (!moms)
        return;
    g_clear_pointer(&moms->retry, event_free);
    callers_clear(&moms->callers);
    members_destroy(moms->callers.members);
    couriers_destroy(moms->callers.couriers);
    contacts_clear(&moms->contacts);
    g_free(moms);
}
