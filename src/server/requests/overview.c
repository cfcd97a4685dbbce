#include "server/requests/overview.h"

#include "batch/jobs/reservation_status.h"
#include "lib/wire/reservation_request.h"
#include "live/control.h"
#include "resource/reserved_nodes.h"
#include "server/requests/transfers.h"
#include "text/json_values.h"

#include <unistd.h>

static json_t *describe_sites(const struct system *system)
{
    const struct topology *topology = system->nodes->topology;
    json_t *json = json_array();

    for (int32_t i = 0; i < topology->site_count; i++) {
        const struct site *site = &topology->sites[i];

        json_array_append_new(json,
                              json_pack("{so si si si}", "name", text_to_json(site->name), "nodes",
                                        site->nodes.count, "cores", site->cores, "busy_cores",
                                        engine_busy_cores(system->batch->engine, i)));
    }
    return json;
}

static json_t *describe_jobs(const struct census *census)
{
    json_t *json = json_object();

    for (const char *letter = JOB_LETTERS; *letter; letter++)
        if (*letter != 'T')
            json_object_set_new(json, (char[]){ *letter, '\0' },
                                json_integer(census_in_state(census, *letter)));
    return json;
}

static json_t *describe_queues(const struct config *config)
{
    json_t *json = json_array();

    for (guint i = 0; i < config->queues->len; i++) {
        const struct queue *queue = config->queues->pdata[i];

        if (queue->closed)
            continue;
        json_array_append_new(json, json_pack("{so sb sb so}", "name", text_to_json(queue->name),
                                              "enabled", list_flag(&queue->attributes, "enabled"),
                                              "started", list_flag(&queue->attributes, "started"),
                                              "jobs", describe_jobs(&queue->census)));
    }
    return json;
}

static json_t *describe_admitted(const struct reservation *reservation)
{
    return json_pack("{so so so}", "users", text_to_json(reservation->admits[CREDENTIAL_USER]),
                     "groups", text_to_json(reservation->admits[CREDENTIAL_GROUP]), "queues",
                     text_to_json(reservation->admits[CREDENTIAL_QUEUE]));
}

static json_t *kept_text(const struct queue *queue, const char *name)
{
    return text_to_json(attributes_value(&queue->reservation, name, NULL));
}

static void add_advance_reservations(const struct batch *batch, json_t *json)
{
    struct reservation_status status;

    for (guint i = 0; i < batch->config->queues->len; i++) {
        const struct queue *queue = batch->config->queues->pdata[i];

        if (!reservation_status(batch, queue, &status))
            continue;

        g_autoptr(GHashTable) nodes = g_hash_table_new(NULL, NULL);

        for (int32_t j = 0; j < status.share_count; j++)
            g_hash_table_add(nodes, GINT_TO_POINTER(status.shares[j].node));
        json_array_append_new(
            json,
            json_pack("{so so s{so so so} si so so}", "name", text_to_json(reservation_id(queue)),
                      "owner", kept_text(queue, RESV_OWNER), "admits", "users",
                      kept_text(queue, RESV_USERS), "groups", kept_text(queue, RESV_GROUPS),
                      "queues", text_to_json(queue->name), "nodes", (int)g_hash_table_size(nodes),
                      "start", seconds_to_json(status.span.start), "end",
                      seconds_to_json(status.span.end)));
    }
}

/* One that always holds has neither a start nor an end. */
static json_t *describe_reservations(const struct system *system)
{
    json_t *json = json_array();
    struct reservation_outlook next;

    for (int32_t i = 0; engine_reservation_at(system->batch->engine, i, &next); i++) {
        const bool always = next.reservation->when.recurrence == RECUR_ALWAYS;
        struct index_list nodes = { 0 };

        if (next.start == NEVER)
            continue;
        reserved_nodes(system->nodes->topology, next.reservation, &nodes, NULL);
        json_array_append_new(
            json, json_pack("{so so so si so so}", "name", text_to_json(next.reservation->name),
                            "owner", text_to_json(next.reservation->owner), "admits",
                            describe_admitted(next.reservation), "nodes", nodes.count, "start",
                            seconds_to_json(always ? NEVER : next.start), "end",
                            seconds_to_json(always ? NEVER : next.end)));
        index_list_clear(&nodes);
    }
    add_advance_reservations(system->batch, json);
    return json;
}

json_t *overview_of(const struct system *system)
{
    const struct setup *setup = &system->setup;
    int64_t moving_count;
    json_t *moving = transfers_under_way(system, NULL, &moving_count);

    return json_pack("{si sb sb ss si s{ss so} so ss so so so so so sI so so}", "format",
                     STATUS_FORMAT, "up", true, "execute", setup->execute, "name", setup->name,
                     "pid", getpid(), "clock", "mode", live_clock_mode(&system->clock).text, "time",
                     seconds_to_json(engine_now(system->batch->engine)), "grid",
                     text_to_json(setup->topology->name), "rules", setup_rules(setup), "options",
                     setup_options_json(setup), "sites", describe_sites(system), "jobs",
                     describe_jobs(&system->batch->jobs->census), "queues",
                     describe_queues(system->batch->config), "moving", moving, "moving_count",
                     (json_int_t)moving_count, "transfers", transfers_recent(system),
                     "reservations", describe_reservations(system));
}
