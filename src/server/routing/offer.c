#include "server/routing/offer.h"

#include "batch/rules/departure.h"
#include "batch/rules/routing.h"
#include "lib/base/pbs_error.h"
#include "server/routing/collection.h"
#include "server/state/logs.h"

#define USUAL_RETRY_SECONDS 5

struct offer *offer_create(int64_t number, const char *queue, bool routed)
{
    struct offer *offer = g_new(struct offer, 1);

    *offer = (struct offer){ number, g_strdup(queue), routed, g_uuid_string_random(), NULL };
    return offer;
}

void offer_destroy(struct offer *offer)
{
    if (!offer)
        return;
    g_free(offer->queue);
    g_free(offer->token);
    g_bytes_unref(offer->attributes);
    g_free(offer);
}

/* NULL unless it can still leave that way. */
static struct family *family_of(const struct offer *offer, const struct batch *batch,
                                const struct partner *partner, struct error *err)
{
    struct family *family = g_tree_lookup(batch->jobs->families, &offer->number);
    const char *obstacle = family ? departure_obstacle(family) : "it is complete";

    if (!obstacle && offer->routed && !routing_leads_to(batch, family, partner, offer->queue))
        obstacle = "its route has changed";
    if (obstacle)
        error_set_pbs(err, PBSE_BADSTATE, "the job cannot leave this server: %s", obstacle);
    return obstacle ? NULL : family;
}

static int take_script(const struct store_row *row, void *script, struct error *err)
{
    (void)err;
    g_string_append_len(script, row->value, (gssize)row->length);
    return 0;
}

int offer_write(struct offer *offer, const struct system *system, const struct partner *partner,
                struct dis_buffer *out, struct error *err)
{
    const struct family *family = family_of(offer, system->batch, partner, err);

    if (!family)
        return -1;

    const struct job_name id = departure_name(system->batch, family, JOB_ID_NO_INDEX);
    g_autofree char *route = departure_route(system->batch, family);
    g_auto(handover_request_t) request = {
        HANDOVER_OFFER,          .token = offer->token,
        .id = id.text,           .owner = packed_value(family->attributes, "euser", NULL),
        .queue = offer->queue,   .route = route,
        .routed = offer->routed, .script = g_string_new(NULL)
    };

    request.wants_output = collection_is_possible(system->batch, family);
    offer->attributes = departure_attributes(family);
    packed_to_list(offer->attributes, &request.job);
    if (store_find(system->store, "script", family->number, take_script, request.script, err) < 0)
        return -1;
    return handover_request_write(out, &request, err);
}

bool offer_accepted(const struct offer *offer, struct system *system, struct partner *partner)
{
    struct family *family = family_of(offer, system->batch, partner, NULL);
    g_autoptr(GBytes) present = family ? departure_attributes(family) : NULL;

    if (!present || !g_bytes_equal(present, offer->attributes))
        return false;
    departure_begin(system->batch, family, partner, offer->token);
    return true;
}

void offer_decided(struct system *system, struct partner *partner, bool taken)
{
    const struct family *family = partner->undecided;

    for (int64_t i = 0; taken && i < family->size; i++)
        if (family->members[i].away)
            log_job(system, LOG_JOB, &family->members[i], "Job handed over to server %s",
                    partner->name);
    departure_decide(system->batch, partner, taken);
}

/* What keeps an array out may leave room for smaller jobs. */
static void pause_queue(const struct offer *offer, struct partner *partner,
                        const struct family *family, const struct handover_reply *reply)
{
    const int64_t seconds = list_number(&departure_leader(family)->queue->attributes,
                                        "route_retry_time", USUAL_RETRY_SECONDS);
    const struct pause pause = {
        .queue = g_strdup(offer->queue),
        .cause = g_strdup(reply->text),
        .uid = reply->code == PBSE_MAXUSERQUED ? family->uid : NONE,
        .number = family->size > 1 && reply->code != PBSE_QUNOENB ? family->number : NONE,
        .until = g_get_monotonic_time() + CLAMP(seconds, 1, INT32_MAX) * SECOND,
    };

    g_array_append_val(partner->pauses, pause);
}

void offer_refused(const struct offer *offer, struct system *system, struct partner *partner,
                   const struct handover_reply *reply)
{
    struct family *family = family_of(offer, system->batch, partner, NULL);

    if (family && reply->verdict == HANDOVER_LATER)
        pause_queue(offer, partner, family, reply);
    if (!family || reply->verdict != HANDOVER_NO)
        return;
    log_job(system, LOG_JOB, departure_leader(family), "Job refused by %s@%s: %s", offer->queue,
            partner->name, reply->text);
    routing_take_refusal(system->batch, family, partner, offer->queue, reply->text);
}
