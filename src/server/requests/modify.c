/* modify.c - the requests that hold, alter, move and order jobs. */
#include "batch/rules/revise.h"
#include "lib/base/pbs_error.h"
#include "server/openpbs/accounting.h"
#include "server/openpbs/jobs.h"
#include "server/openpbs/remarks.h"
#include "server/requests/exchange.h"
#include "server/state/logs.h"

static int change_holds(struct exchange *exchange, bool set, struct error *err)
{
    const char *given = attributes_value(&exchange->request->attributes, "Hold_Types", NULL);
    const char *letters = given && *given ? given : "u";
    struct batch *batch = exchange->system->batch;
    g_auto(targets_t) targets = { 0 };

    if (exchange_targets(&targets, exchange, exchange->request->id, err) < 0 ||
        revise_holds(batch, &exchange->caller, &targets, letters, set, err) < 0)
        return -1;
    for (guint i = 0; i < targets.members->len; i++)
        log_job(exchange->system, LOG_JOB, targets.members->pdata[i],
                "Holds %.8s %s at request of %s", letters, set ? "set" : "released",
                exchange->caller.address);
    for (guint i = 0; system_is_openpbs(exchange->system) && i < targets.members->len; i++)
        remarks_note_hold(exchange->system, targets.members->pdata[i],
                          set ? exchange->caller.name : NULL);
    batch_settle(batch);
    return 0;
}

int answer_hold(struct exchange *exchange, struct error *err)
{
    return change_holds(exchange, true, err);
}

int answer_release(struct exchange *exchange, struct error *err)
{
    return change_holds(exchange, false, err);
}

int answer_modify(struct exchange *exchange, struct error *err)
{
    struct batch *batch = exchange->system->batch;
    const struct batch_request *request = exchange->request;
    g_auto(targets_t) targets = { 0 };

    if (exchange_targets(&targets, exchange, request->id, err) < 0 ||
        revise_attributes(batch, &exchange->caller, &targets, &request->attributes, err) < 0)
        return -1;
    if (system_is_openpbs(exchange->system))
        openpbs_account_changes(
            exchange->system, targets.family,
            targets.whole && family_is_array(targets.family) ? NULL : targets.members->pdata[0],
            &request->attributes);
    batch_settle(batch);
    return 0;
}

int answer_move(struct exchange *exchange, struct error *err)
{
    struct batch *batch = exchange->system->batch;
    const struct batch_request *request = exchange->request;
    g_auto(targets_t) targets = { 0 };

    if (exchange_targets(&targets, exchange, request->id, err) < 0 ||
        revise_queue_of(batch, &exchange->caller, &targets, request->destination, err) < 0)
        return -1;
    batch_settle(batch);
    return 0;
}

static struct live_job *find_waiting(const struct exchange *exchange, const char *id,
                                     struct error *err)
{
    g_auto(targets_t) targets = { 0 };

    if (exchange_targets(&targets, exchange, id, err) < 0 ||
        targets_keep(&targets, STATES_WAITING, err) < 0)
        return NULL;
    if (targets.members->len == 1)
        return targets.members->pdata[0];
    error_set_pbs(err, PBSE_IVALREQ, "name one member of the array %s", id);
    return NULL;
}

int answer_order(struct exchange *exchange, struct error *err)
{
    struct batch *batch = exchange->system->batch;
    struct live_job *first = find_waiting(exchange, exchange->request->id, err);
    struct live_job *second = first ? find_waiting(exchange, exchange->request->text, err) : NULL;

    if (!second || revise_order(batch, first, second, err) < 0)
        return -1;
    batch_settle(batch);
    return 0;
}
