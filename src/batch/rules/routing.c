#include "batch/rules/routing.h"

#include "batch/rules/caller.h"
#include "lib/base/pbs_error.h"

#include <string.h>

static uint64_t bit(guint position)
{
    return UINT64_C(1) << position;
}

struct queue *routing_find(const struct batch *batch, const char *destination)
{
    const struct local_hosts hosts = local_hosts(batch);
    g_autofree char *text = g_strdup(destination);
    char *server = text;
    const char *name = strsep(&server, "@");

    if (server && !g_strv_contains(hosts.names, strsep(&server, ":")))
        return NULL;
    return config_find_queue(batch->config, name);
}

static bool is_routing(const struct queue *queue)
{
    return queue_routes(&queue->attributes) && list_flag(&queue->attributes, "started");
}

/* Tries the destinations that are not yet in refused, and adds those that never will take the job.
 * Returns NULL if none takes it now, with err's code 0 if one may yet. */
static admission_t *take_hop(struct batch *batch, const struct applicant *applicant,
                             const struct queue *from, uint64_t *refused, struct error *err)
{
    g_auto(GStrv) names = list_items(&from->attributes, "route_destinations");
    bool hopeful = false;

    for (guint i = 0; names[i]; i++) {
        struct queue *queue = *refused & bit(i) ? NULL : routing_find(batch, names[i]);
        admission_t *admission = queue ? admission_enter(batch, applicant, queue, true, err) : NULL;

        if (admission)
            return admission;
        if (queue && queue_refusal_passes(err))
            hopeful = true;
        else
            *refused |= bit(i);
    }
    error_set_pbs(err, hopeful ? PBSE_NONE : PBSE_ROUTEREJ, "%s", "");
    return NULL;
}

admission_t *routing_follow(struct batch *batch, const struct applicant *applicant,
                            admission_t *admission, struct error *err)
{
    while (admission && is_routing(admission->queue)) {
        struct applicant onward = *applicant;
        uint64_t refused = 0;
        admission_t *next = NULL;

        onward.attributes = &admission->attributes;
        if (admission->entered_count > ROUTE_HOPS_MAX)
            error_set_pbs(err, PBSE_HOPCOUNT, "%s", "");
        else
            next = take_hop(batch, &onward, admission->queue, &refused, err);
        if (!next && !err->pbs_code)
            break;
        if (next) {
            memcpy(next->entered, admission->entered, sizeof next->entered);
            next->entered[admission->entered_count] = next->queue;
            next->entered_count = admission->entered_count + 1;
        }
        admission_destroy(admission);
        admission = next;
    }
    return admission;
}

/* Returns whether the job has left its queue. */
static bool retry_job(struct batch *batch, struct live_job *job)
{
    g_auto(attribute_list_t) attributes = { 0 };
    struct error err = { 0 };

    packed_to_list(job->attributes, &attributes);

    const struct applicant applicant = applicant_of(job, &attributes, 1);
    g_autoptr(admission_t) admission =
        routing_follow(batch, &applicant,
                       take_hop(batch, &applicant, job->queue, &job->refused_routes, &err), &err);

    job->hops += admission ? admission->entered_count : 0;
    if (admission && job->hops > ROUTE_HOPS_MAX && queue_routes(&admission->queue->attributes)) {
        g_clear_pointer(&admission, admission_destroy);
        err.pbs_code = PBSE_HOPCOUNT;
    }
    if (admission) {
        g_autoptr(GBytes) packed = packed_from_list(&admission->attributes);

        admission_apply(batch, admission, packed, job);
    } else if (err.pbs_code) {
        engine_abort(batch->engine, live_job_id(job), pbs_error_text(err.pbs_code), NULL);
    }
    return admission || err.pbs_code;
}

/* The destinations worth trying for a job of that user, or with NONE of any. One that does not
 * exist is among them, so that a job with nowhere to go is found out. */
static uint64_t with_room(const struct batch *batch, char *const *names, int64_t uid)
{
    uint64_t room = 0;

    for (guint i = 0; names[i]; i++) {
        const struct queue *queue = routing_find(batch, names[i]);
        struct queue_view view = { 0 };

        if (queue)
            view = config_view(batch->config, queue, uid);
        if (!queue || queue_has_room(&view, 1))
            room |= bit(i);
    }
    return room;
}

static bool retry_queue(struct batch *batch, const struct queue *queue)
{
    g_auto(GStrv) names = list_items(&queue->attributes, "route_destinations");
    uint64_t room = with_room(batch, names, NONE);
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
            own_room = with_room(batch, names, user);
            if (!own_room && g_hash_table_add(stuck, GUINT_TO_POINTER(user)))
                stuck_jobs += census_unfinished_of(&queue->census, user);
        }
        if (!(own_room & ~job->refused_routes) || !retry_job(batch, job))
            continue;
        moved = true;
        room = with_room(batch, names, NONE);
        user = NONE;
    }
    return moved;
}

/* Aborts the jobs that have waited for route_lifetime, and has the engine wake it for the next.
 * They are held, so each leaves its queue only at a later event. */
static void expire(struct batch *batch, struct queue *queue)
{
    const int64_t now = batch_now(batch);
    int64_t next = NEVER;

    if (queue->unrouted.length == 0 || now < queue->next_expiry)
        return;

    const int64_t lifetime = list_number(&queue->attributes, "route_lifetime", 0) * SECOND;
    for (const GList *link = queue->unrouted.head; lifetime > 0 && link;) {
        const struct live_job *job = link->data;

        link = link->next;
        if (job->queued + lifetime > now)
            next = MIN(next, job->queued + lifetime);
        else
            engine_abort(batch->engine, live_job_id(job), "its route_lifetime is over", NULL);
    }
    if (next != NEVER) {
        queue->next_expiry = next;
        engine_set_alarm(batch->engine, next, NONE);
    }
}

bool routing_retry(struct batch *batch)
{
    const GPtrArray *queues = batch->config->queues;
    const bool due = batch->jobs->room_made && batch->jobs->unrouted > 0;
    bool moved = false;

    batch->jobs->room_made = false;
    for (guint i = 0; due && i < queues->len; i++) {
        const struct queue *queue = queues->pdata[i];

        if (queue->unrouted.length > 0 && is_routing(queue))
            moved |= retry_queue(batch, queue);
    }
    for (guint i = 0; batch->jobs->unrouted > 0 && i < queues->len; i++)
        expire(batch, queues->pdata[i]);
    return moved;
}

void routing_start_over(struct batch *batch)
{
    for (guint i = 0; i < batch->config->queues->len; i++) {
        struct queue *queue = batch->config->queues->pdata[i];

        queue->next_expiry = 0;
        for (const GList *link = queue->unrouted.head; link; link = link->next)
            ((struct live_job *)link->data)->refused_routes = 0;
    }
    batch->jobs->room_made = true;
}
