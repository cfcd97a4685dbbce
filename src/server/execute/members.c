#include "server/execute/members.h"

#include "lib/base/units.h"
#include "live/folder.h"
#include "server/execute/real_runs.h"
#include "server/state/logs.h"

#include <inttypes.h>
#include <pwd.h>
#include <string.h>
#include <unistd.h>

#define USUAL_CHECK_RATE 150
/* So a node is called again at least once before it is given up. */
#define BEATS_PER_CHECK (2 * MOM_BEATS_MISSED)
#define MESSAGE_MAX (16U << 20)

struct member {
    struct contact contact; /* first, for that is what the table of contacts frees */
    int64_t instance;       /* of its mom */
    int64_t unheard;
    bool admitted; /* in this turn, so it has no channel yet */
    bool leaving, gone;
};

struct members {
    struct contacts *contacts;
    struct event *timer;
    int64_t interval; /* 0 until there is a member */
    bool listed;      /* every joined node of the system is a member */
};

static int64_t check_rate(const struct system *system)
{
    const int64_t seconds =
        list_number(&system->batch->config->server, "node_check_rate", USUAL_CHECK_RATE);

    return CLAMP(seconds, 1, INT32_MAX) * SECOND;
}

static struct member *member_for(const struct members *members, const char *node)
{
    struct member *member = g_hash_table_lookup(members->contacts->nodes, node);

    if (member)
        return member;
    member = g_new(struct member, 1);
    *member = (struct member){ .contact = { members->contacts, .mom = { node, NONE } } };
    g_hash_table_insert(members->contacts->nodes, (void *)node, member);
    return member;
}

/* ---- Connections ---- */

static void take_load(const struct member *member, const mom_load *load)
{
    g_hash_table_insert(member->contact.all->system->loads, (void *)member->contact.mom.node,
                        g_strdup_printf("totmem=%" PRIu64 "kb,availmem=%" PRIu64
                                        "kb,physmem=%" PRIu64 "kb,ncpus=%u,loadave=%u.%02u",
                                        (uint64_t)load->total_kb, (uint64_t)load->available_kb,
                                        (uint64_t)load->physical_kb, load->cores,
                                        load->hundredths / 100, load->hundredths % 100));
}

static void take_message(void *context, mom_message *message)
{
    struct member *member = context;

    member->unheard = 0;
    if (message->body.kind == MOM_LOAD) {
        take_load(member, &message->body.mom_body_u.load);
    } else if (message->body.kind == MOM_LEAVE) {
        member->leaving = true;
        member->gone |= message->body.mom_body_u.is_gone;
        *member->contact.all->due = true;
    } else {
        contact_take(&member->contact, message);
    }
}

static void hang_up(void *context)
{
    struct member *member = context;

    g_clear_pointer(&member->contact.channel, channel_close);
    g_hash_table_remove(member->contact.all->system->loads, member->contact.mom.node);
    *member->contact.all->due = true;
}

static void send_beat(const struct members *members, const struct member *member)
{
    channel_send(member->contact.channel,
                 &(mom_message){ .body = { MOM_BEAT, { .interval = members->interval } } });
}

static void beat(evutil_socket_t fd, short what, void *context)
{
    const struct members *members = context;
    const struct system *system = members->contacts->system;
    GHashTableIter iter;
    void *value;

    (void)fd;
    (void)what;
    g_hash_table_iter_init(&iter, members->contacts->nodes);
    while (g_hash_table_iter_next(&iter, NULL, &value)) {
        struct member *member = value;

        member->unheard += members->interval;
        member->contact.cut_off = member->unheard > MOM_BEATS_MISSED * members->interval;
        if (member->contact.channel && member->contact.cut_off)
            hang_up(member);
        send_beat(members, member);
        *members->contacts->due |= members->contacts->going_down;
        *members->contacts->due |=
            member->unheard > check_rate(system) &&
            nodes_reach(system->nodes, member->contact.mom.node) == REACH_SILENT;
    }
}

/* The moms hear of a new interval at once, and are not held to it before that. */
static void keep_time(struct members *members)
{
    const int64_t interval =
        MIN(check_rate(members->contacts->system) / BEATS_PER_CHECK, MOM_BEAT_SECONDS * SECOND);
    GHashTableIter iter;
    void *value;

    if (interval == members->interval || g_hash_table_size(members->contacts->nodes) == 0)
        return;
    members->interval = interval;
    event_add(members->timer, &(struct timeval){ interval / SECOND, interval % SECOND });
    g_hash_table_iter_init(&iter, members->contacts->nodes);
    while (g_hash_table_iter_next(&iter, NULL, &value)) {
        struct member *member = value;

        if (member->contact.channel)
            member->unheard = 0;
        send_beat(members, member);
    }
}

void members_connect(struct members *members, const char *node, int fd)
{
    static const struct channel_handlers handlers = { take_message, hang_up };
    struct member *member = member_for(members, node);

    member->admitted = false;
    member->contact.channel = channel_open(members->contacts->base, fd, &handlers, member);
    if (!member->contact.channel) {
        hang_up(member);
        return;
    }
    channel_set_limit(member->contact.channel, MESSAGE_MAX);
    send_beat(members, member);
    contact_synchronise(&member->contact);
}

/* ---- Nodes ---- */

/* --max-running bounds each of them apart. */
static void name_joined_nodes(const struct system *system)
{
    const struct topology *topology = system->nodes->topology;
    struct run_rules rules = *engine_rules(system->batch->engine);
    g_autoptr(GString) names = g_string_new(NULL);

    for (int32_t i = 0; i < topology->node_count; i++)
        if (machine_of_host(system, topology->nodes[i].name))
            g_string_append_printf(names, "%s%s", names->len ? " " : "", topology->nodes[i].name);
    if (strcmp(names->str, rules.joined_nodes ? rules.joined_nodes : "") == 0)
        return;
    rules.joined_nodes = names->len ? names->str : NULL;
    engine_set_rules(system->batch->engine, &rules);
}

static int change_node(struct system *system, const char *node, enum reach reach,
                       const mom_load *new_machine, struct error *err)
{
    g_auto(attribute_list_t) changes = { 0 };
    const struct attribute_edit edit = { node_attributes, &changes, .rank = RANK_SERVER };
    const struct node_change change = { system->store, system->batch->engine, node, &edit,
                                        &system->batch->config->server };

    list_add(&changes, NODE_JOINED, NULL, reach_words[reach]);
    if (new_machine) {
        g_autofree char *memory =
            g_strdup_printf("%" PRIu64 "kb", (uint64_t)new_machine->physical_kb);

        list_add_number(&changes, "np", NULL, new_machine->cores);
        list_add(&changes, "resources_available", "mem", memory);
    }
    if ((new_machine ? nodes_create : nodes_edit)(system->nodes, &change, err) < 0)
        return -1;
    system->changed = true;
    name_joined_nodes(system);
    batch_settle(system->batch);
    return 0;
}

/* A node that could run none of the system's jobs would only draw them and put them off. */
static int check_account(const struct members *members, const mom_arrival *arrival,
                         struct error *err)
{
    const struct passwd *owner = getpwuid(geteuid());
    g_autofree char *name = owner ? g_strdup(owner->pw_name) : g_strdup_printf("%u", geteuid());

    if (arrival->is_root || members->contacts->shared || strcmp(arrival->account, name) == 0)
        return 0;
    return error_set(err, ERR_INVALID,
                     "its jobs are all the account %s's, and a mom takes only the jobs of its own "
                     "account; join as %s",
                     name, name);
}

static int check_vacancy(const struct members *members, const char *node,
                         const mom_arrival *arrival, struct error *err)
{
    const struct system *system = members->contacts->system;
    const struct member *member = g_hash_table_lookup(members->contacts->nodes, node);
    const bool joined = nodes_reach(system->nodes, node) != REACH_NOT_JOINED;
    g_autoptr(GArray) runs = runs_on_node(system, node);

    if (!joined && arrival->is_returning)
        return error_set(err, ERR_INVALID, "the node %s has been deleted", node);
    if (!joined && runs->len > 0)
        return error_set(err, ERR_STATE, "%s still has jobs that run on the server's machine",
                         node);
    if (member &&
        (member->admitted || (member->contact.channel && member->instance != arrival->instance)))
        return error_set(err, arrival->is_returning && !member->admitted ? ERR_INVALID : ERR_STATE,
                         "%s has another mom", node);
    return 0;
}

int members_admit(struct members *members, const char *node, const mom_arrival *arrival,
                  struct error *err)
{
    struct system *system = members->contacts->system;
    const bool is_new = topology_find_node(system->nodes->topology, node) == NONE;

    if (check_account(members, arrival, err) < 0 || check_vacancy(members, node, arrival, err) < 0)
        return -1;
    if (folder_note_far_runs(folder_access(".").tls, "", err) < 0) {
        err->code = ERR_STATE;
        return -1;
    }
    if (arrival->is_root)
        g_tree_remove(system->batch->node_accounts, node);
    else
        g_tree_insert(system->batch->node_accounts, (void *)node,
                      (void *)g_intern_string(arrival->account));
    if (change_node(system, node, REACH_CONNECTED, is_new ? &arrival->load : NULL, err) < 0) {
        err->code = ERR_INVALID;
        return error_prefix(err, "cannot make the node %s: ", node);
    }

    struct member *member = member_for(members, node);
    channel_close(member->contact.channel);
    *member = (struct member){ { members->contacts, .mom = { node, NONE } },
                               arrival->instance,
                               .admitted = true };
    take_load(member, &arrival->load);
    log_event(system, LOG_ADMIN, "node", node, "its mom has joined");
    return 0;
}

static void give_up_runs(const struct member *member, const char *cause)
{
    struct system *system = member->contact.all->system;
    const char *node = member->contact.mom.node;
    g_autoptr(GArray) keys = runs_on_node(system, node);
    g_autofree char *trouble = g_strdup_printf("node %s is down: %s", node, cause);
    const mom_end end = { MOM_LOST, EXIT_NODE_LOST, .trouble = trouble, .undelivered = "" };

    for (guint i = 0; i < keys->len; i++)
        real_run_hear(
            system, member->contact.mom,
            &(mom_message){ g_array_index(keys, mom_key, i), { MOM_END, { .end = end } } });
}

static enum reach reach_of(const struct member *member, enum reach before)
{
    if (member->gone || member->unheard > check_rate(member->contact.all->system))
        return REACH_LOST;
    if (member->admitted || member->contact.channel)
        return member->leaving ? REACH_SILENT : REACH_CONNECTED;
    return before == REACH_LOST ? REACH_LOST : REACH_SILENT;
}

/* Returns whether its node has been deleted. */
static gboolean review(void *node, void *value, void *context)
{
    struct member *member = value;
    struct system *system = context;
    const enum reach before = nodes_reach(system->nodes, node);
    const enum reach reach = reach_of(member, before);
    const char *cause = member->leaving       ? "its mom was stopped"
                        : reach == REACH_LOST ? "its mom was not heard from for node_check_rate"
                                              : "its mom is cut off";
    struct error err;

    if (before == REACH_NOT_JOINED || (reach == REACH_LOST && member->contact.channel))
        hang_up(member);
    if (before == REACH_NOT_JOINED) {
        g_tree_remove(system->batch->node_accounts, node);
        return true;
    }
    if (reach != before && change_node(system, node, reach, NULL, &err) == 0)
        log_event(system, LOG_ADMIN, "node", node, "%s: %s", reach_words[reach], cause);
    /* The grid's timeline may have brought it up, and a job onto it. */
    if (reach == REACH_LOST && (reach != before || jobs_on_host(system->batch->jobs, node)))
        give_up_runs(member, cause);
    return false;
}

void members_review(struct members *members)
{
    struct system *system = members->contacts->system;
    const struct topology *topology = system->nodes->topology;

    for (int32_t i = 0; !members->listed && i < topology->node_count; i++) {
        const char *node = machine_of_host(system, topology->nodes[i].name);

        if (node)
            member_for(members, node);
    }
    members->listed = true;
    if (g_hash_table_foreach_remove(members->contacts->nodes, review, system) > 0) {
        name_joined_nodes(system);
        batch_settle(system->batch);
    }
    keep_time(members);
}

void members_start_over(struct members *members)
{
    GHashTableIter iter;
    void *value;

    members->listed = false;
    g_hash_table_iter_init(&iter, members->contacts->nodes);
    while (g_hash_table_iter_next(&iter, NULL, &value)) {
        struct member *member = value;

        member->admitted = false;
        g_clear_pointer(&member->contact.channel, channel_close);
    }
}

struct members *members_create(struct contacts *contacts)
{
    struct members *members = g_new(struct members, 1);

    *members = (struct members){ contacts, .timer = event_new(contacts->base, -1, EV_PERSIST, beat,
                                                              members) };
    if (!members->timer)
        g_clear_pointer(&members, g_free);
    return members;
}

void members_destroy(struct members *members)
{
    if (members)
        event_free(members->timer);
    g_free(members);
}
