#include "server/requests/future.h"

#include "engine/foresight.h"
#include "lib/base/pbs_error.h"
#include "live/control.h"
#include "server/requests/standing.h"
#include "text/json_values.h"

void future_begin(struct system *system)
{
    system->foreseen = true;
    engine_assume_walltimes(system->batch->engine);
    batch_settle(system->batch);
}

int64_t future_cores(const struct live_job *job)
{
    int64_t cores = 0;

    for (int32_t i = 0; i < job->slot_count; i++)
        cores += job->slots[i].count;
    return cores;
}

json_t *future_describe_job(const struct system *system, const struct live_job *job)
{
    g_autofree char *name = live_job_text(job, "Job_Name");

    return json_pack(
        "{so so so so ss# so}", "id", text_to_json(batch_job_name(system->batch, job).text), "name",
        text_to_json(name), "user", text_to_json(packed_value(job->attributes, "euser", NULL)),
        "queue", text_to_json(job->queue->name), "state", &job->letter, 1, "submitted",
        seconds_to_json(job->family->submit));
}

/* "a", or "a+b" if it is co-allocated. */
static json_t *describe_site(const struct topology *topology, const struct live_job *job)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();

    for (int32_t i = 0; i < job->slot_count; i++) {
        const int32_t node = topology_find_node(topology, job->slots[i].host);
        /* A job that has ended may have lost its node since. */
        const int64_t site = node == NONE ? job->site : topology->nodes[node].site;

        if (site != NONE && !g_ptr_array_find(names, topology->sites[site].name, NULL))
            g_ptr_array_add(names, (char *)topology->sites[site].name);
    }
    g_ptr_array_add(names, NULL);

    g_autofree char *text = g_strjoinv("+", (char **)names->pdata);
    return text_to_json(text);
}

static json_t *describe_hosts(const struct live_job *job)
{
    json_t *hosts = json_array();

    for (int32_t i = 0; i < job->slot_count; i++)
        if (i == 0 || job->slots[i].host != job->slots[i - 1].host)
            json_array_append_new(hosts, text_to_json(job->slots[i].host));
    return hosts;
}

void future_add_fate(const struct system *system, const struct live_job *job, json_t *json)
{
    const bool ran = live_job_has_run(job);
    g_autofree char *reason = job_standing(system, job);

    json_object_update_new(
        json, json_pack("{so so so so so so}", "start", seconds_to_json(ran ? job->start : NEVER),
                        "end", seconds_to_json(ran ? job->end : NEVER), "site",
                        ran ? describe_site(system->nodes->topology, job) : json_null(), "hosts",
                        ran ? describe_hosts(job) : json_array(), "cores",
                        ran ? json_integer(future_cores(job)) : json_null(), "obstacle",
                        text_to_json(reason)));
}

static int blame(const char *script, struct error *err)
{
    const struct error cause = *err;

    return error_set_pbs(err, PBSE_IVALREQ, "%s would be refused: %s", script,
                         *cause.message ? cause.message : pbs_error_text(cause.pbs_code));
}

struct family *future_submit(const struct exchange *exchange, size_t index, struct error *err)
{
    const struct attribute_list *arguments = &exchange->request->attributes;
    struct system *system = exchange->system;
    g_auto(attribute_list_t) attributes = { 0 };
    const char *queue = "";

    for (size_t i = index + 1;
         i < arguments->count && !g_str_equal(arguments->items[i].name, FORECAST_SCRIPT); i++) {
        const struct attribute *item = &arguments->items[i];

        if (g_str_equal(item->name, FORECAST_QUEUE))
            queue = item->value;
        else
            list_add(&attributes, item->name, item->resource, item->value);
    }

    struct draft *draft = draft_create(system->batch, &exchange->caller, queue, &attributes, err);

    if (draft)
        draft->unsettled = true;

    struct family *family = draft && draft_commit(system->batch, &exchange->caller, draft, err) == 0
                                ? g_tree_lookup(system->batch->jobs->families, &draft->number)
                                : NULL;

    draft_destroy(draft);
    if (!family)
        blame(arguments->items[index].value, err);
    return family;
}

json_t *future_exit_status(const struct live_job *job)
{
    const bool ended = job->away ? job->state == JOB_DONE : job->end != NEVER;

    return ended ? json_integer(job->exit_status) : json_null();
}
