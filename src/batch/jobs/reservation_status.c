#include "batch/jobs/reservation_status.h"

#include "lib/script/job_values.h"
#include "lib/wire/reservation_request.h"
#include "resource/pieces.h"

#include <inttypes.h>
#include <string.h>

struct queue *reservation_find(const struct batch *batch, const char *id, struct error *err)
{
    const int length = (int)strcspn(id, ".@");

    for (const char *letter = g_ascii_isdigit(*id) ? "RS" : " "; *letter; letter++) {
        g_autofree char *name = g_strdup_printf("%.*s%.*s", *letter != ' ', letter, length, id);
        struct queue *queue = config_find_queue(batch->config, name);

        if (queue && queue->reservation.count > 0)
            return queue;
    }
    error_set_pbs(err, RESV_ERROR_UNKNOWN, "%.*s.%s", length, id, batch->terms.name);
    return NULL;
}

const char *reservation_id(const struct queue *queue)
{
    return attributes_value(&queue->reservation, RESV_ID, NULL);
}

bool reservation_status(const struct batch *batch, const struct queue *queue,
                        struct reservation_status *status)
{
    return queue->reservation.count > 0 &&
           engine_reservation_status(batch->engine,
                                     list_number(&queue->reservation, RESV_NUMBER, NONE), status);
}

static void add_nodes(struct attribute_list *list, const struct topology *topology,
                      const struct reservation_status *status)
{
    g_autoptr(GString) text = g_string_new(NULL);
    pieces_list dealt = { 0 };

    pieces_deal(topology, status->need, status->shares, status->share_count, &dealt);
    for (int32_t i = 0; i < dealt.count; i++) {
        const struct chunk *chunk = &status->need->shape.chunks[dealt.items[i].chunk];

        for (int32_t j = 0; j < dealt.items[i].count; j++) {
            g_string_append_printf(text, "%s(%s:ncpus=%" PRId32, text->len ? "+" : "",
                                   topology->nodes[dealt.items[i].node].name, chunk->cores);
            if (chunk->memory)
                g_string_append_printf(text, ":mem=%" PRId64 "kb", chunk->memory >> 10);
            if (chunk->gpus)
                g_string_append_printf(text, ":ngpus=%" PRId32, chunk->gpus);
            g_string_append_c(text, ')');
        }
    }
    LIST_FREE(dealt);
    list_add(list, "resv_nodes", NULL, text->str);
}

static void add_state(struct attribute_list *list, const struct reservation_status *status)
{
    const bool degraded = status->degraded && !status->begun;
    const int64_t substate = status->begun ? 5 : 2;

    list_add(list, RESV_STATE, NULL,
             degraded        ? RESV_DEGRADED
             : status->begun ? RESV_RUNNING
                             : RESV_CONFIRMED);
    list_add_number(list, "reserve_substate", NULL, status->degraded ? 10 : substate);
    list_add_number(list, RESV_START, NULL, status->span.start / SECOND);
    list_add_number(list, RESV_END, NULL, status->span.end / SECOND);
    list_add_number(list, RESV_DURATION, NULL,
                    status->span.end / SECOND - status->span.start / SECOND);
}

static void add_kept(struct attribute_list *list, const struct attribute_list *kept,
                     const char *const *names)
{
    for (; *names; names++)
        list_copy(list, kept, *names, NULL);
}

void reservation_describe(const struct batch *batch, const struct queue *queue,
                          struct attribute_list *list)
{
    const struct attribute_list *kept = &queue->reservation;
    struct reservation_status status;

    if (!reservation_status(batch, queue, &status))
        return;
    add_kept(list, kept, (const char *[]){ RESV_NAME, RESV_OWNER, NULL });
    add_state(list, &status);
    list_add(list, "queue", NULL, queue->name);
    list_copy(list, kept, RESOURCE_LIST, NULL);
    list_add(list, RESOURCE_LIST, "walltime",
             format_clock((status.span.end / SECOND - status.span.start / SECOND) * SECOND).text);
    add_nodes(list, batch_topology(batch), &status);
    add_kept(list, kept, (const char *[]){ RESV_USERS, RESV_GROUPS, RESV_HOSTS, NULL });
    list_add(list, "server", NULL, batch->terms.name);
    add_kept(list, kept, (const char *[]){ "ctime", "mtime", "Variable_List", RESV_RULE, NULL });
    if (attributes_find(kept, RESV_RULE, NULL))
        list_add_number(list, "reserve_index", NULL,
                        list_number(kept, RESV_COUNT, 1) - status.left + 1);
    list_copy(list, kept, RESV_COUNT, NULL);
    list_add(list, "Submit_Host", NULL, batch->terms.name);
    list_add(list, "partition", NULL, "pbs-default");
}

void queue_describe(const struct batch *batch, const struct queue *queue,
                    struct attribute_list *list)
{
    struct reservation_status status;

    list_copy(list, &queue->attributes, NULL, NULL);
    if (!reservation_status(batch, queue, &status))
        return;
    list_add(list, QUEUE_RESERVATION, NULL, reservation_id(queue));
    if (!status.begun)
        list_set(list, "started", NULL, "False");
}

static bool has_node(const struct reservation_status *status, int32_t node)
{
    for (int32_t i = 0; i < status->share_count; i++)
        if (status->shares[i].node == node)
            return true;
    return false;
}

void reservations_of_node(const struct batch *batch, int32_t node, struct attribute_list *list)
{
    const GPtrArray *queues = batch->config->queues;
    g_autoptr(GString) text = g_string_new(NULL);
    struct reservation_status status;

    for (guint i = queues->len; i-- > 0;)
        if (reservation_status(batch, queues->pdata[i], &status) && has_node(&status, node))
            g_string_append_printf(text, "%s%s", text->len ? ", " : "",
                                   reservation_id(queues->pdata[i]));
    if (text->len > 0)
        list_add(list, "resv", NULL, text->str);
}
