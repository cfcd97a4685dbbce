#include "server/requests/transfers.h"

#include "engine/foresight.h"
#include "text/json_values.h"

static json_t *describe(const struct logged_transfer *transfer)
{
    json_t *route = json_array();

    for (char **name = transfer->route; *name; name++)
        json_array_append_new(route, text_to_json(*name));
    return json_pack("{sI so ss so so sI so so}", "id", (json_int_t)transfer->id, "job",
                     text_to_json(transfer->job), "kind", transfer_kind_name(transfer->kind),
                     "file", text_to_json(transfer->file), "route", route, "bytes",
                     (json_int_t)transfer->bytes, "start", seconds_to_json(transfer->start), "end",
                     seconds_to_json(transfer->end));
}

json_t *transfers_recent(const struct system *system)
{
    json_t *list = json_array();

    for (int32_t i = 0; i < system->transfers.count; i++)
        json_array_append_new(list, describe(&system->transfers.recent[i]));
    return list;
}

struct under_way {
    const struct system *system;
    const struct live_job *job;
    json_t *listed;
    int64_t count;
};

static void list_flow(const struct flow_progress *flow, void *context)
{
    struct under_way *all = context;
    const struct system *system = all->system;

    if ((!all->job && flow->route_length < 2) || all->count++ >= TRANSFER_LOG_LENGTH)
        return;

    const struct live_job *job = all->job ? all->job : jobs_by_id(system->batch->jobs, flow->job);
    const struct job_name name = job ? batch_job_name(system->batch, job) : (struct job_name){ "" };
    const struct stretch_record whole = { .transfer = flow->transfer,
                                          .kind = flow->kind,
                                          .file = flow->file,
                                          .route = flow->route,
                                          .route_length = flow->route_length,
                                          .start = flow->start,
                                          .end = flow->arrival,
                                          .bytes = flow->bytes };
    g_auto(logged_transfer_t) transfer =
        logged_transfer_of(&whole, job ? name.text : NULL, system->nodes->topology);
    json_t *entry = describe(&transfer);

    json_object_set_new(entry, "sent", json_integer(flow->sent));
    json_array_append_new(all->listed, entry);
}

json_t *transfers_under_way(const struct system *system, const struct live_job *job, int64_t *count)
{
    struct under_way all = { system, job, json_array(), 0 };

    engine_each_flow(system->batch->engine, job ? live_job_id(job) : NONE, list_flow, &all);
    if (count)
        *count = all.count;
    return all.listed;
}
