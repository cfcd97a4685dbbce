#include "server/execute/contacts.h"

#include "lib/wire/locate.h"
#include "live/folder.h"
#include "server/execute/real_runs.h"
#include "server/execute/run_machines.h"
#include "server/execute/run_orders.h"

#include <inttypes.h>
#include <unistd.h>

struct report {
    struct mom_address mom;
    mom_message message;
};

static void destroy_contact(void *contact)
{
    channel_close(((struct contact *)contact)->channel);
    g_free(contact);
}

static void clear_report(void *report)
{
    message_clear(&((struct report *)report)->message);
}

void contacts_open(struct contacts *all)
{
    all->sites = g_ptr_array_new_with_free_func(destroy_contact);
    all->nodes = g_hash_table_new_full(NULL, NULL, NULL, destroy_contact);
    all->ended = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    all->reports = g_array_new(false, false, sizeof(struct report));
    g_array_set_clear_func(all->reports, clear_report);
}

void contacts_clear(struct contacts *all)
{
    g_array_unref(all->reports);
    g_hash_table_destroy(all->ended);
    g_ptr_array_unref(all->sites);
    g_hash_table_destroy(all->nodes);
    g_free(all->program);
}

struct contact *contacts_find(const struct contacts *all, struct mom_address mom)
{
    struct contact *contact = mom.node ? g_hash_table_lookup(all->nodes, mom.node)
                              : (guint)mom.site < all->sites->len ? all->sites->pdata[mom.site]
                                                                  : NULL;

    return contact && contact->channel ? contact : NULL;
}

char *contact_path(const struct contact *contact, const char *name)
{
    char folder[PATH_MAX];

    locate_mom(".", contact->all->system->nodes->topology->sites[contact->mom.site].name, folder);
    return g_build_filename(folder, name, NULL);
}

/* ---- Hearing ---- */

static void keep_report(const struct contact *contact, mom_message message)
{
    const struct report report = { contact->mom, message };

    g_array_append_val(contact->all->reports, report);
    *contact->all->due = true;
}

/* Only between a present run's mother superior and a sister. It then names its sender. */
static void pass_on(const struct contact *contact, mom_message *message)
{
    const struct system *system = contact->all->system;
    const struct live_job *job = run_find(system, message->key);
    g_autoptr(GPtrArray) machines = job ? run_machines(system, job) : NULL;
    const int32_t from = job ? run_machine_number(job, machines, contact->mom) : NONE;
    mom_parcel *parcel = &message->body.mom_body_u.parcel;

    if (from == NONE || parcel->machine >= machines->len || (from == 0) == (parcel->machine == 0))
        return;

    const struct contact *to = contacts_find(contact->all, run_mom(job, machines, parcel->machine));
    parcel->machine = (u_int)from;
    if (to)
        channel_send(to->channel, message);
}

void contact_take(const struct contact *contact, mom_message *message)
{
    if (message->body.kind == MOM_PARCEL) {
        pass_on(contact, message);
    } else if (message->body.kind == MOM_PROGRESS || message->body.kind == MOM_END) {
        keep_report(contact, *message);
        *message = (mom_message){ 0 };
    }
}

static char *part_name(mom_key key, guint machine)
{
    return g_strdup_printf(MOM_RUN_NAME " %u", (int64_t)key.job, key.run, machine);
}

/* Returns whether the mom is to keep that end for the next server, so that nothing starts in the
 * run's place while this one goes down. */
static bool note_end(const struct contacts *all, const struct report *report)
{
    const struct live_job *job =
        report->message.body.kind == MOM_END ? run_find(all->system, report->message.key) : NULL;
    g_autoptr(GPtrArray) machines = job ? run_machines(all->system, job) : NULL;
    const int32_t number = job ? run_machine_number(job, machines, report->mom) : NONE;
    const bool kept = number == 0 && all->going_down;

    if (kept || number > 0)
        g_hash_table_add(all->ended, part_name(report->message.key, (guint)number));
    return kept;
}

void contacts_hear(struct contacts *all)
{
    for (guint i = 0; i < all->reports->len; i++) {
        const struct report *report = &g_array_index(all->reports, struct report, i);

        if (!note_end(all, report))
            real_run_hear(all->system, report->mom, &report->message);
    }
    g_array_set_size(all->reports, 0);
}

/* ---- Starting ---- */

static bool has_run(const struct contact *contact, const struct live_job *job)
{
    const mom_key key = run_key(job);
    g_autofree char *name = g_strdup_printf(MOM_RUNS "/" MOM_RUN_NAME, (int64_t)key.job, key.run);
    g_autofree char *path = contact_path(contact, name);

    return g_file_test(path, G_FILE_TEST_EXISTS);
}

static void send_start(const struct contact *contact, const struct live_job *job, guint machine)
{
    const char *node = contact->mom.node;
    const char *account =
        node ? g_tree_lookup(contact->all->system->batch->node_accounts, node) : NULL;
    g_auto(mom_message) start = { 0 };
    struct error err;

    /* Such a mom would refuse it too, but would have seen its script and variables. */
    if (account && g_strcmp0(account, packed_value(job->attributes, "euser", NULL)) != 0) {
        error_set(&err, ERR_STATE, "the mom of %s takes only the jobs of the account %s", node,
                  account);
    } else if (contact->outdated && !has_run(contact, job)) {
        error_set(&err, ERR_STATE,
                  "its site's mom is of an earlier release, and first finishes "
                  "the jobs that it has");
    } else if (run_describe(contact->all->system, job, machine, &start, &err) == 0) {
        channel_send(contact->channel, &start);
        return;
    }

    const mom_end end = { MOM_TRY_LATER, .trouble = g_strdup(err.message),
                          .undelivered = g_strdup("") };
    keep_report(contact, (mom_message){ run_key(job), { MOM_END, { .end = end } } });
}

/* No parcel is passed on meanwhile, so none reaches a mom before its start. */
void contacts_start_run(const struct contacts *all, mom_key key)
{
    const struct live_job *job = run_find(all->system, key);
    g_autoptr(GPtrArray) machines = job ? run_machines(all->system, job) : NULL;

    for (guint i = 0; job && i < machines->len; i++) {
        const struct contact *contact = contacts_find(all, run_mom(job, machines, i));

        if (contact)
            send_start(contact, job, i);
    }
}

static void synchronise_run(const struct contact *contact, const struct live_job *job)
{
    g_autoptr(GPtrArray) machines = run_machines(contact->all->system, job);
    const int32_t own = run_machine_number(job, machines, contact->mom);

    if (own == NONE)
        return;
    send_start(contact, job, (guint)own);
    for (guint i = 0; i < machines->len && machines->len > 1; i++) {
        const struct contact *other = contacts_find(contact->all, run_mom(job, machines, i));

        /* Sisters exchange nothing with each other. */
        if (other && (own == 0 || i == 0 || other == contact))
            channel_send(other->channel, &(mom_message){ run_key(job), { .kind = MOM_REPEAT } });
    }
}

static gboolean runs_at(void *key, void *value, void *contact)
{
    const struct live_job *job = value;

    (void)key;
    return job->state == JOB_RUNNING && job->site == ((struct contact *)contact)->mom.site &&
           job->real;
}

void contact_synchronise(const struct contact *contact)
{
    const struct jobs *jobs = contact->all->system->batch->jobs;
    GHashTableIter iter;
    void *job;

    if (contact->mom.node) {
        g_autoptr(GArray) keys = runs_on_node(contact->all->system, contact->mom.node);

        for (guint i = 0; i < keys->len; i++)
            if ((job = run_find(contact->all->system, g_array_index(keys, mom_key, i))))
                synchronise_run(contact, job);
    } else {
        g_hash_table_iter_init(&iter, jobs->by_id);
        while (g_hash_table_iter_next(&iter, NULL, &job))
            if (runs_at(NULL, job, (void *)contact))
                synchronise_run(contact, job);
    }
    channel_send(contact->channel, &(mom_message){ .body.kind = MOM_SYNCED });
}

bool contact_has_runs(const struct contact *contact)
{
    return g_hash_table_find(contact->all->system->batch->jobs->by_id, runs_at, (void *)contact);
}

/* ---- Going down ---- */

/* Returns whether that part of the run is to be waited for. The order is repeated, for a connection
 * may have changed. */
static bool dismiss_part(const struct contacts *all, const struct live_job *job,
                         const GPtrArray *machines, guint number, GHashTable *unreached)
{
    const struct mom_address mom = run_mom(job, machines, number);
    const struct contact *contact = contacts_find(all, mom);
    g_autofree char *name = part_name(run_key(job), number);

    if (g_hash_table_contains(all->ended, name) || (!mom.node && (number > 0 || !contact)))
        return false;
    if (contact) {
        channel_send(contact->channel, &(mom_message){ run_key(job), { .kind = MOM_LEAVE } });
        return true;
    }
    /* A node calls again within a second of a break, or of the server's start. */
    contact = g_hash_table_lookup(all->nodes, mom.node);
    if (contact && !contact->cut_off)
        return true;
    g_hash_table_add(unreached, (void *)mom.node);
    return false;
}

/* The mother superior ends her sisters' tasks in good order, so she goes first. */
static bool dismiss_if_far(const struct contacts *all, const struct live_job *job,
                           GHashTable *unreached)
{
    g_autoptr(GPtrArray) machines = run_machines(all->system, job);
    bool any = false;

    if (machines->len == 1 && !machines->pdata[0])
        return false;
    if (dismiss_part(all, job, machines, 0, unreached))
        return true;
    for (guint i = 1; i < machines->len; i++)
        any |= dismiss_part(all, job, machines, i, unreached);
    return any;
}

static void note_unreached(const char *address, GHashTable *unreached)
{
    g_autofree char **nodes = (char **)g_hash_table_get_keys_as_array(unreached, NULL);
    g_autofree char *names = g_strjoinv(", ", nodes);

    if (*names)
        folder_note_far_runs(address, names, NULL);
    else
        unlink(FOLDER_FAR_RUNS);
}

bool contacts_dismiss_far_runs(struct contacts *all)
{
    g_auto(GStrv) noted = folder_far_runs(".");
    g_autoptr(GHashTable) unreached = g_hash_table_new(g_str_hash, g_str_equal);
    GHashTableIter iter;
    void *value;
    bool any = false;

    /* No node can call a server that has no TLS. */
    if (!noted || !*folder_access(".").tls)
        return false;
    all->going_down = true;
    g_hash_table_iter_init(&iter, all->system->batch->jobs->by_id);
    while (g_hash_table_iter_next(&iter, NULL, &value)) {
        const struct live_job *job = value;

        if (job->state == JOB_RUNNING && job->real)
            any |= dismiss_if_far(all, job, unreached);
    }
    if (!any)
        note_unreached(noted[0], unreached);
    return any;
}
