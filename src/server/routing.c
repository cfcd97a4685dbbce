#include "server/routing.h"

#include "lib/base/pbs_error.h"
#include "server/caller.h"

#include <string.h>

static uint64_t bit(guint position)
{
    return UINT64_C(1) << position;
}

struct queue *routing_find(const struct system *system, const char *destination)
{
    const struct local_hosts hosts = local_hosts(system);
    g_autofree char *text = g_strdup(destination);
    char *server = text;
    const char *name = strsep(&server, "@");

    if (server && !g_strv_contains(hosts.names, strsep(&server, ":")))
        return NULL;
    return config_find_queue(system->config, name);
}

static bool is_routing(const struct queue *queue)
{
    return queue_routes(&queue->attributes) && list_flag(&queue->attributes, "started");
}

/* Tries the destinations that are not yet in refused, and adds those that never will take the job.
 * Returns NULL if none takes it now, with err's code 0 if one may yet. */
static plan_t *take_hop(struct system *system, const struct applicant *applicant,
                        const struct queue *from, uint64_t *refused, struct error *err)
{
    g_auto(GStrv) names = list_items(&from->attributes, "route_destinations");
    bool hopeful = false;

    for (guint i = 0; names[i]; i++) {
        struct queue *queue = *refused & bit(i) ? NULL : routing_find(system, names[i]);
        plan_t *plan = queue ? plan_entry(system, applicant, queue, true, err) : NULL;

        if (plan)
            return plan;
        if (queue && queue_refusal_passes(err))
            hopeful = true;
        else
            *refused |= bit(i);
    }
    error_set_pbs(err, hopeful ? PBSE_NONE : PBSE_ROUTEREJ, "%s", "");
    return NULL;
}

plan_t *routing_follow(struct system *system, const struct applicant *applicant, plan_t *plan,
                       struct error *err)
{
    while (plan && is_routing(plan->queue)) {
        struct applicant onward = *applicant;
        uint64_t refused = 0;
        plan_t *next = NULL;

        onward.attributes = &plan->attributes;
        if (plan->entered_count > ROUTE_HOPS_MAX)
            error_set_pbs(err, PBSE_HOPCOUNT, "%s", "");
        else
            next = take_hop(system, &onward, plan->queue, &refused, err);
        if (!next && !err->pbs_code)
            break;
        if (next) {
            memcpy(next->entered, plan->entered, sizeof next->entered);
            next->entered[plan->entered_count] = next->queue;
            next->entered_count = plan->entered_count + 1;
        }
        plan_destroy(plan);
        plan = next;
    }
    return plan;
}

/* Returns whether the job has left its queue. */
static bool retry_job(struct system *system, struct live_job *job)
{
    g_auto(attribute_list_t) attributes = { 0 };
    struct error err = { 0 };

    packed_to_list(job->attributes, &attributes);

    const struct applicant applicant = applicant_of(job, &attributes, 1);
    g_autoptr(plan_t) plan =
        routing_follow(system, &applicant,
                       take_hop(system, &applicant, job->queue, &job->refused_routes, &err), &err);

    job->hops += plan ? plan->entered_count : 0;
    if (plan && job->hops > ROUTE_HOPS_MAX && queue_routes(&plan->queue->attributes)) {
        g_clear_pointer(&plan, plan_destroy);
        err.pbs_code = PBSE_HOPCOUNT;
    }
    if (plan) {
        g_autoptr(GBytes) packed = packed_from_list(&plan->attributes);

        plan_apply(system, plan, packed, job);
    } else if (err.pbs_code) {
        engine_abort(system->engine, live_job_id(job), pbs_error_text(err.pbs_code), NULL);
    }
    return plan || err.pbs_code;
}

/* The destinations worth trying for a job of that user, or with NONE of any. One that does not
 * exist is among them, so that a job with nowhere to go is found out. */
static uint64_t with_room(const struct system *system, char *const *names, int64_t uid)
{
    uint64_t room = 0;

    for (guint i = 0; names[i]; i++) {
        const struct queue *queue = routing_find(system, names[i]);
        struct queue_view view = { 0 };

        if (queue)
            view = config_view(system->config, queue, uid);
        if (!queue || queue_has_room(&view, 1))
            room |= bit(i);
    }
    return room;
}

static bool retry_queue(struct system *system, const struct queue *queue)
{
    g_auto(GStrv) names = list_items(&queue->attributes, "route_destinations");
    uint64_t room = with_room(system, names, NONE);
    uint64_t own_room = 0;
    int64_t user = NONE;                                        /* whose own_room is */
    g_autoptr(GHashTable) stuck = g_hash_table_new(NULL, NULL); /* users with no room anywhere */
    int64_t stuck_jobs = 0;
    guint left = queue->unrouted.length;
    bool moved = false;

    for (const GList *link = queue->unrouted.head;
         room && left > 0 && stuck_jobs < queue->unrouted.length; left--) {
        struct live_job *job = link->data;

        link = link->next;
        if (job->family->uid != user) {
            user = job->family->uid;
            own_room = with_room(system, names, user);
            if (!own_room && g_hash_table_add(stuck, GUINT_TO_POINTER(user)))
                stuck_jobs += census_unfinished_of(&queue->census, user);
        }
        if (!(own_room & ~job->refused_routes) || !retry_job(system, job))
            continue;
        moved = true;
        room = with_room(system, names, NONE);
        user = NONE;
    }
    return moved;
}

bool routing_retry(struct system *system)
{
    const GPtrArray *queues = system->config->queues;
    const bool due = system->jobs->room_made && system->jobs->unrouted > 0;
    bool moved = false;

    system->jobs->room_made = false;
    for (guint i = 0; due && i < queues->len; i++) {
        const struct queue *queue = queues->pdata[i];

        if (queue->unrouted.length > 0 && is_routing(queue))
            moved |= retry_queue(system, queue);
    }
    return moved;
}

void routing_start_over(struct system *system)
{
    for (guint i = 0; i < system->config->queues->len; i++) {
        const struct queue *queue = system->config->queues->pdata[i];

        for (const GList *link = queue->unrouted.head; link; link = link->next)
            ((struct live_job *)link->data)->refused_routes = 0;
    }
    system->jobs->room_made = true;
}
