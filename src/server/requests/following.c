#include "server/requests/following.h"

#include "batch/rules/departure.h"
#include "batch/rules/privilege.h"
#include "batch/rules/routing.h"
#include "lib/base/pbs_error.h"
#include "server/routing/router.h"

#include <string.h>

/* Dependencies are among the jobs of one server. */
bool following_relays(const struct batch_request *request)
{
    switch (request->type) {
    case BATCH_MODIFY_JOB:
    case BATCH_ASYNC_MODIFY_JOB:
        for (size_t i = 0; i < request->attributes.count; i++)
            if (g_ascii_strcasecmp(request->attributes.items[i].name, "depend") == 0)
                return false;
        return true;
    case BATCH_HOLD_JOB:
    case BATCH_RELEASE_JOB:
    case BATCH_MOVE_JOB:
    case BATCH_SIGNAL_JOB:
    case BATCH_ASYNC_SIGNAL_JOB:
    case BATCH_MESSAGE_JOB:
        return true;
    default:
        return false;
    }
}

/* ---- Errands ---- */

static int send_on_errand(struct exchange *exchange, struct partner *partner, struct errand errand)
{
    exchange->peer->errand = g_memdup2(&errand, sizeof errand);
    dialogue_add_errand(router_dialogue(exchange->system->router, partner), exchange->peer->errand);
    exchange->parked = true;
    return 1;
}

static bool alters(const struct batch_request *request)
{
    return request->type == BATCH_MODIFY_JOB || request->type == BATCH_ASYNC_MODIFY_JOB;
}

/* The partner's word on a path is not taken, so this server keeps its own. */
static void follow_paths(const struct exchange *exchange)
{
    g_auto(targets_t) targets = { 0 };

    if (exchange_targets(&targets, exchange, exchange->request->id, NULL) < 0)
        return;
    for (guint i = 0; i < targets.members->len; i++) {
        struct live_job *job = targets.members->pdata[i];

        if (job->away && strchr("TQHW", live_job_letter(job)))
            departure_follow_paths(exchange->system->batch, job, &exchange->request->attributes,
                                   job->index >= 0 && !targets.whole && targets.members->len == 1);
    }
}

static int await_errand(struct exchange *exchange, struct error *err)
{
    const struct errand errand = *exchange->peer->errand;
    const struct batch_reply refusal = { .version = exchange->request->version,
                                         .code = errand.outcome.pbs_code,
                                         .choice = BATCH_REPLY_TEXT,
                                         .text = errand.outcome.message };

    exchange->parked = !errand.done;
    if (errand.done)
        g_clear_pointer(&exchange->peer->errand, errand_drop);
    if (errand.done && errand.outcome.code == ERR_NONE && alters(exchange->request))
        follow_paths(exchange);
    if (errand.outcome.code == ERR_NONE)
        return 1;
    if (errand.verbatim)
        return batch_reply_encode(exchange->out, &refusal, err) < 0 ? -1 : 1;
    *err = errand.outcome;
    return -1;
}

/* The partner obeys as if the job's owner had asked. */
static int check_privilege(const struct exchange *exchange, const struct family *family,
                           struct error *err)
{
    const struct attribute_list *changes = &exchange->request->attributes;

    for (size_t i = 0; alters(exchange->request) && i < changes->count; i++)
        if (privilege_to_alter(exchange->system->batch, &exchange->caller,
                               packed_value(family->attributes, "euser", NULL),
                               changes->items[i].name, changes->items[i].resource, err) < 0)
            return -1;
    return 0;
}

static int relay(struct exchange *exchange, struct partner *partner, struct job_span span,
                 struct error *err)
{
    const struct job_name id =
        departure_name(exchange->system->batch, span.family,
                       span.whole_array ? JOB_ID_WHOLE_ARRAY : span.first->index);
    struct batch_request request = *exchange->request;
    struct errand errand = { 0 };

    request.version = BATCH_VERSION;
    request.id = id.text;
    if (caller_require_job(&exchange->caller, span.family, err) == 0 &&
        check_privilege(exchange, span.family, err) == 0 &&
        batch_request_encode(&errand.request, &request, err) == 0)
        return send_on_errand(exchange, partner, errand);
    dis_buffer_clear(&errand.request);
    return -1;
}

static int move_away(struct exchange *exchange, struct error *err)
{
    g_autofree char *queue = NULL;
    struct partner *partner =
        routing_find_partner(exchange->system->batch, exchange->request->destination, &queue);
    g_auto(targets_t) targets = { 0 };

    if (!partner)
        return 0;
    if (exchange_targets(&targets, exchange, exchange->request->id, err) < 0 ||
        targets_keep(&targets, STATES_WAITING, err) < 0)
        return -1;

    const char *obstacle =
        targets.whole ? departure_obstacle(targets.family) : "an array leaves as a whole";
    if (obstacle)
        return error_set_pbs(err, PBSE_BADSTATE, "the job cannot leave this server: %s", obstacle);
    return send_on_errand(
        exchange, partner,
        (struct errand){ .number = targets.family->number, .queue = g_steal_pointer(&queue) });
}

/* ---- Status ---- */

/* With a NULL partner, for all. */
static int await_news(struct exchange *exchange, const struct partner *only)
{
    const GPtrArray *partners = exchange->system->batch->config->partners;
    struct peer *peer = exchange->peer;

    if (!peer->asked_at)
        peer->asked_at = g_get_monotonic_time();
    for (guint i = 0; i < partners->len; i++)
        if (!only || partners->pdata[i] == only)
            exchange->parked |= !dialogue_is_fresh(
                router_dialogue(exchange->system->router, partners->pdata[i]), peer->asked_at);
    return exchange->parked;
}

static bool lists_jobs(const struct batch_request *request)
{
    return request->type == BATCH_SELECT_JOBS || request->type == BATCH_SELECT_STATUS ||
           request->type == BATCH_SELECT_STATUS_ATTRIBUTES ||
           (request->type == BATCH_STATUS_JOB && !g_ascii_isdigit(*request->id));
}

static int screen(struct exchange *exchange, struct error *err)
{
    const struct batch *batch = exchange->system->batch;
    const struct batch_request *request = exchange->request;
    struct job_span span;

    if (lists_jobs(request))
        return await_news(exchange, NULL);
    if ((request->type != BATCH_STATUS_JOB && !following_relays(request)) ||
        jobs_find(batch->jobs, request->id, &span, NULL) < 0)
        return 0;

    struct partner *partner = departure_partner(batch, span.family);
    if (request->type == BATCH_STATUS_JOB)
        return partner ? await_news(exchange, partner) : 0;
    if (partner && span.family->taken)
        return relay(exchange, partner, span, err);
    return request->type == BATCH_MOVE_JOB ? move_away(exchange, err) : 0;
}

int following_screen(struct exchange *exchange, struct error *err)
{
    if (exchange->peer->errand)
        return await_errand(exchange, err);

    const int result = exchange->system->batch->config->partners->len ? screen(exchange, err) : 0;
    if (!exchange->parked)
        exchange->peer->asked_at = 0;
    return result;
}
