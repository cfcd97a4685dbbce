/* reservations.c - answers pbs_rsub, pbs_ralter, pbs_rdel and pbs_rstat. */
#include "batch/rules/reservations.h"
#include "batch/jobs/reservation_status.h"
#include "lib/wire/reservation_request.h"
#include "server/requests/exchange.h"

static int reply_verdict(struct exchange *exchange, const char *id, bool confirmed,
                         struct error *err)
{
    struct batch_status_writer writer =
        batch_status_begin(exchange->out, exchange->request->version);
    g_auto(attribute_list_t) list = { 0 };

    list_add(&list, RESV_STATE, NULL, confirmed ? RESV_CONFIRMED : RESV_DENIED);
    batch_status_add(&writer, BATCH_OBJECT_QUEUE, id, &list);
    batch_settle(exchange->system->batch);
    return batch_status_end(&writer, err);
}

static struct queue *find_named(const struct exchange *exchange, struct error *err)
{
    return reservation_find(exchange->system->batch, exchange_argument(exchange, RESV_ID), err);
}

int answer_reserve(struct exchange *exchange, struct error *err)
{
    struct job_name id;
    const int verdict = reservation_submit(exchange->system->batch, &exchange->caller,
                                           &exchange->request->attributes, &id, err);

    return verdict < 0 ? -1 : reply_verdict(exchange, id.text, verdict, err);
}

int answer_alter_reservation(struct exchange *exchange, struct error *err)
{
    struct queue *queue = find_named(exchange, err);
    const int verdict = queue ? reservation_alter(exchange->system->batch, &exchange->caller, queue,
                                                  &exchange->request->attributes, err)
                              : -1;

    return verdict < 0 ? -1 : reply_verdict(exchange, reservation_id(queue), verdict, err);
}

int answer_delete_reservation(struct exchange *exchange, struct error *err)
{
    struct queue *queue = find_named(exchange, err);

    if (!queue || reservation_delete(exchange->system->batch, &exchange->caller, queue, err) < 0)
        return -1;
    batch_settle(exchange->system->batch);
    return 0;
}

int answer_reservations(struct exchange *exchange, struct error *err)
{
    const struct batch *batch = exchange->system->batch;
    const bool all = !*exchange_argument(exchange, RESV_ID);
    const struct queue *named = all ? NULL : find_named(exchange, err);
    g_auto(attribute_list_t) list = { 0 };
    struct reservation_status status;

    if (!all && !named)
        return -1;

    struct batch_status_writer writer =
        batch_status_begin(exchange->out, exchange->request->version);

    list_add_number(&list, RESV_NOW, NULL, batch_now(batch) / SECOND);
    batch_status_add(&writer, BATCH_OBJECT_SERVER, batch->terms.name, &list);
    for (guint i = 0; i < batch->config->queues->len; i++) {
        const struct queue *queue = batch->config->queues->pdata[i];

        if ((!all && queue != named) || !reservation_status(batch, queue, &status))
            continue;
        attributes_clear(&list);
        reservation_describe(batch, queue, &list);
        batch_status_add(&writer, BATCH_OBJECT_QUEUE, reservation_id(queue), &list);
    }
    return batch_status_end(&writer, err);
}
