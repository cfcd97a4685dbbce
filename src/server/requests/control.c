/* control.c - what pbsgrid's own verbs ask of a running server. */
#include "live/control.h"
#include "lib/base/pbs_error.h"
#include "live/workflow_request.h"
#include "server/requests/exchange.h"
#include "server/turn/turn.h"

#include "server/requests/transfers.h"
#include "text/json_values.h"
#include <stdlib.h>
#include <string.h>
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
            json_object_setn_new(json, letter, 1, json_integer(census_in_state(census, *letter)));
    return json;
}

static json_t *describe_queues(const struct config *config)
{
    json_t *json = json_array();

    for (guint i = 0; i < config->queues->len; i++) {
        const struct queue *queue = config->queues->pdata[i];

        json_array_append_new(json, json_pack("{so sb sb so}", "name", text_to_json(queue->name),
                                              "enabled", list_flag(&queue->attributes, "enabled"),
                                              "started", list_flag(&queue->attributes, "started"),
                                              "jobs", describe_jobs(&queue->census)));
    }
    return json;
}

static json_t *describe_system(const struct system *system)
{
    const struct setup *setup = &system->setup;
    int64_t moving_count;
    json_t *moving = transfers_under_way(system, NULL, &moving_count);

    return json_pack("{si sb sb ss si s{ss so} so ss so so so so so sI so}", "format",
                     STATUS_FORMAT, "up", true, "execute", setup->execute, "name", setup->name,
                     "pid", getpid(), "clock", "mode", live_clock_mode(&system->clock).text, "time",
                     seconds_to_json(engine_now(system->batch->engine)), "grid",
                     text_to_json(setup->topology->name), "rules", setup_rules(setup), "options",
                     setup_options_json(setup), "sites", describe_sites(system), "jobs",
                     describe_jobs(&system->batch->jobs->census), "queues",
                     describe_queues(system->batch->config), "moving", moving, "moving_count",
                     (json_int_t)moving_count, "transfers", transfers_recent(system));
}

static int describe(const struct system *system, struct attribute_list *result, struct error *err)
{
    json_auto_t *json = describe_system(system);
    char *text = json_dumps(json, JSON_COMPACT | STATUS_PRECISION);

    if (!text)
        return error_set(err, ERR_SYSTEM, "the system cannot be described");
    list_add(result, CONTROL_JSON, NULL, text);
    free(text);
    return 0;
}

static int grant(struct system *system, const struct attribute_list *arguments, struct error *err)
{
    g_autoptr(GBytes) wishes = packed_from_list(arguments);

    return system_grant(system, wishes, err);
}

static int advance(struct system *system, const struct attribute_list *arguments, struct error *err)
{
    const char *text = attributes_value(arguments, CONTROL_TIME, NULL);
    int64_t interval;

    if (parse_time(text ? text : "", &interval, err) < 0)
        return -1;
    return system_advance(system, interval, err);
}

static int obey(struct exchange *exchange, struct attribute_list *result, struct error *err)
{
    struct system *system = exchange->system;
    const struct batch_request *request = exchange->request;

    if (strcmp(request->text, CONTROL_WAIT) == 0)
        return drill_wait(exchange, result, err);
    if (strcmp(request->text, CONTROL_FAIL) == 0 || strcmp(request->text, CONTROL_REQUEUE) == 0)
        return drill_jobs(exchange, err);
    if (strcmp(request->text, CONTROL_SET) == 0)
        return drill_set(exchange, err);
    if (strcmp(request->text, CONTROL_ADD) == 0)
        return drill_add(exchange, err);
    if (strcmp(request->text, CONTROL_STATUS) == 0)
        return describe(system, result, err);
    if (strcmp(request->text, CONTROL_UP) == 0)
        return grant(system, &request->attributes, err);
    if (strcmp(request->text, CONTROL_ADVANCE) == 0)
        return advance(system, &request->attributes, err);
    if (strcmp(request->text, CONTROL_DRAIN) != 0)
        return error_set_pbs(err, PBSE_NOSUP, "there is no command \"%s\"", request->text);
    system_drain(system);
    return 0;
}

static int answer_in_copy(struct exchange *exchange, request_handler *handler, struct error *err)
{
    exchange->needs_copy = !exchange->in_copy;
    return exchange->in_copy ? handler(exchange, err) : 0;
}

int answer_control(struct exchange *exchange, struct error *err)
{
    g_auto(attribute_list_t) result = { 0 };

    if (strcmp(exchange->request->text, CONTROL_SUBMIT) == 0)
        return answer_workflow(exchange, err);
    if (strcmp(exchange->request->text, CONTROL_EXPLAIN) == 0)
        return answer_in_copy(exchange, answer_explain, err);
    if (strcmp(exchange->request->text, CONTROL_FORECAST) == 0)
        return answer_in_copy(exchange, answer_forecast, err);
    if (caller_require(&exchange->caller, RANK_MANAGER, "only a manager may do this", err) < 0 ||
        obey(exchange, &result, err) < 0)
        return -1;

    struct batch_status_writer writer =
        batch_status_begin(exchange->out, exchange->request->version);
    batch_status_add(&writer, BATCH_OBJECT_SERVER, exchange->system->setup.name, &result);
    return batch_status_end(&writer, err);
}
