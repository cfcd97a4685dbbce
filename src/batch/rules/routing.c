#include "batch/rules/routing.h"

#include "batch/rules/caller.h"
#include "batch/rules/departure.h"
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
    g_autofree char *elsewhere = NULL;

    if (routing_find_partner(batch, destination, &elsewhere) ||
        (server && !g_strv_contains(hosts.names, strsep(&server, ":"))))
        return NULL;
    return config_find_queue(batch->config, name);
}

struct partner *routing_find_partner(const struct batch *batch, const char *destination,
                                     char **queue)
{
    const char *at = batch->config->partners->len > 0 ? strchr(destination, '@') : NULL;
    g_autofree char *server = at ? g_strndup(at + 1, strcspn(at + 1, ":")) : NULL;
    struct partner *partner = server && !handover_names(server, batch->terms.name)
                                  ? partners_find(batch->config->partners, server)
                                  : NULL;

    *queue = partner ? g_strndup(destination, (gsize)(at - destination)) : NULL;
    return partner;
}

static bool is_routing(const struct queue *queue)
{
    return queue_routes(&queue->attributes) && list_flag(&queue->attributes, "started");
}

/* Whether that queue is to be asked before any later destination. A job that is being submitted has
 * no family yet. Another becomes the partner's next offer, if that is free. */
static bool awaits_partner(struct partner *partner, const char *queue, int64_t uid,
                           struct family *family)
{
    if (partner->trouble || partner_pause(partner, queue, uid, family ? family->number : NONE) ||
        (family && departure_obstacle(family)))
        return false;
    if (family && !partner_is_busy(partner)) {
        partner->chosen = family->number;
        g_free(partner->chosen_queue);
        partner->chosen_queue = g_strdup(queue);
    }
    return true;
}

/* Tries the destinations that are not yet in refused, and adds those that never will take the job.
 * Returns NULL if none takes it now, with err's code 0 if one may yet. */
static admission_t *take_hop(struct batch *batch, const struct applicant *applicant,
                             struct family *family, const struct queue *from, uint64_t *refused,
                             struct error *err)
{
    g_auto(GStrv) names = list_items(&from->attributes, "route_destinations");
    bool hopeful = false;

    for (guint i = 0; names[i]; i++) {
        g_autofree char *theirs = NULL;
        struct partner *partner = routing_find_partner(batch, names[i], &theirs);

        if (partner && !(*refused & bit(i)) &&
            !attributes_find(applicant->attributes, "interactive", NULL)) {
            hopeful = true;
            if (awaits_partner(partner, theirs, applicant->uid, family))
                break;
            continue;
        }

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
            next = take_hop(batch, &onward, NULL, admission->queue, &refused, err);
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

static bool is_chosen(const struct batch *batch, const struct family *family)
{
    const GPtrArray *partners = batch->config->partners;

    for (guint i = 0; i < partners->len; i++)
        if (((const struct partner *)partners->pdata[i])->chosen == family->number)
            return true;
    return false;
}

/* Returns whether the job has left its queue. */
static bool retry_job(struct batch *batch, struct live_job *job)
{
    g_auto(attribute_list_t) attributes = { 0 };
    struct error err = { 0 };

    packed_to_list(job->attributes, &attributes);

    const struct applicant applicant = applicant_of(job, &attributes, 1);
    g_autoptr(admission_t) admission = routing_follow(
        batch, &applicant,
        take_hop(batch, &applicant, job->family, job->queue, &job->refused_routes, &err), &err);

    job->hops += admission ? admission->entered_count : 0;
    if (admission && job->hops > ROUTE_HOPS_MAX && queue_routes(&admission->queue->attributes)) {
        g_clear_pointer(&admission, admission_destroy);
        err.pbs_code = PBSE_HOPCOUNT;
    }
    if (admission) {
        g_autoptr(GBytes) packed = packed_from_list(&admission->attributes);

        admission_apply(batch, admission, packed, job);
    } else if (err.pbs_code) {
        const char *refusal = job->family->refusal;
        g_autofree char *reason =
            refusal ? g_strconcat("no destination takes it; ", refusal, NULL) : NULL;

        engine_abort(batch->engine, live_job_id(job),
                     reason ? reason : pbs_error_text(err.pbs_code), NULL);
    }
    return admission || err.pbs_code;
}

/* The destinations worth trying for a job of that user, or with NONE of any. One that does not
 * exist is among them, so that a job with nowhere to go is found out. None comes after a partner
 * that is busy, for its answer may be yes. */
static uint64_t with_room(const struct batch *batch, char *const *names, int64_t uid)
{
    uint64_t room = 0;

    for (guint i = 0; names[i]; i++) {
        const struct queue *queue = routing_find(batch, names[i]);
        struct queue_view view = { 0 };
        g_autofree char *theirs = NULL;
        const struct partner *partner = routing_find_partner(batch, names[i], &theirs);

        if (partner && (partner->trouble || partner_pause(partner, theirs, uid, NONE)))
            continue;
        if (partner && partner_is_busy(partner))
            break;
        if (queue)
            view = config_view(batch->config, queue, uid);
        if (!queue || queue_has_room(&view, 1))
            room |= bit(i);
    }
    return room;
}

/* The destinations that are that queue of that partner, or with NULL any of any. */
static uint64_t at_partners(const struct batch *batch, char *const *names,
                            const struct partner *wanted, const char *queue)
{
    uint64_t found = 0;

    for (guint i = 0; names[i]; i++) {
        g_autofree char *theirs = NULL;
        const struct partner *partner = routing_find_partner(batch, names[i], &theirs);

        if (partner && (!wanted || (partner == wanted && strcmp(theirs, queue) == 0)))
            found |= bit(i);
    }
    return found;
}

const char *routing_entrance(const struct batch *batch, const char *destination, struct error *err)
{
    g_autofree char *theirs = NULL;
    const struct partner *partner = routing_find_partner(batch, destination, &theirs);

    if (!partner)
        return destination;
    for (guint i = 0; i < batch->config->queues->len; i++) {
        const struct queue *queue = batch->config->queues->pdata[i];
        g_auto(GStrv) names = list_items(&queue->attributes, "route_destinations");

        if (queue_routes(&queue->attributes) && g_strv_length(names) == 1 &&
            at_partners(batch, names, partner, theirs))
            return queue->name;
    }
    error_set_pbs(err, PBSE_ROUTEREJ,
                  "no routing queue has %.100s as its only destination; create one, or submit "
                  "with -h and use qmove",
                  destination);
    return NULL;
}

static bool retry_queue(struct batch *batch, const struct queue *queue)
{
    g_auto(GStrv) names = list_items(&queue->attributes, "route_destinations");
    uint64_t room = with_room(batch, names, NONE);
    const uint64_t abroad = at_partners(batch, names, NULL, NULL);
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
        if (!(own_room & ~job->refused_routes) || is_chosen(batch, job->family) ||
            (!(own_room & ~job->refused_routes & ~abroad) && departure_obstacle(job->family)) ||
            !(retry_job(batch, job) || is_chosen(batch, job->family)))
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

static uint64_t ways_to(const struct batch *batch, const struct family *family,
                        const struct partner *partner, const char *queue)
{
    const struct queue *from = departure_leader(family)->queue;
    g_auto(GStrv) names = list_items(&from->attributes, "route_destinations");

    return is_routing(from) ? at_partners(batch, names, partner, queue) : 0;
}

bool routing_leads_to(const struct batch *batch, const struct family *family,
                      const struct partner *partner, const char *queue)
{
    return ways_to(batch, family, partner, queue) != 0;
}

void routing_take_refusal(struct batch *batch, struct family *family, const struct partner *partner,
                          const char *queue, const char *cause)
{
    const uint64_t ways = ways_to(batch, family, partner, queue);

    g_free(family->refusal);
    family->refusal = g_strdup_printf("%s@%s: %s", queue, partner->name, cause);
    for (int64_t i = 0; i < family->size; i++)
        family->members[i].refused_routes |= ways;
    for (int64_t i = 0; ways && i < family->size && !is_chosen(batch, family); i++)
        if (family->members[i].counted.unrouted)
            retry_job(batch, &family->members[i]);
}

char *routing_hindrance(const struct batch *batch, const struct live_job *job)
{
    g_auto(GStrv) names = list_items(&job->queue->attributes, "route_destinations");

    for (guint i = 0; names[i]; i++) {
        g_autofree char *theirs = NULL;
        const struct partner *partner = routing_find_partner(batch, names[i], &theirs);

        if (!partner || job->refused_routes & bit(i))
            continue;

        const struct pause *pause =
            partner_pause(partner, theirs, job->family->uid, job->family->number);
        const char *cause = pause ? pause->cause : partner->trouble;

        cause = cause ? cause : departure_obstacle(job->family);
        if (cause)
            return g_strconcat(names[i], ": ", cause, NULL);
    }
    return NULL;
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
