/* explain.c - answers CONTROL_EXPLAIN, in a copy of the server: first what holds now, and
 * then what the job's forecast adds. */
#include "batch/lifecycle/lifecycle.h"
#include "batch/rules/prerequisites.h"
#include "engine/foresight.h"
#include "lib/base/pbs_error.h"
#include "lib/script/job_values.h"
#include "live/control.h"
#include "server/requests/future.h"
#include "server/requests/standing.h"
#include "server/requests/transfers.h"
#include "text/json_values.h"

#define BLOCKERS_LISTED 10

/* Of an array, the first member that waits, else the first that is not complete. */
static const struct live_job *choose_member(const struct job_span *span)
{
    const struct live_job *chosen = span->first;

    for (const struct live_job *job = span->first; job < span->first + span->count; job++) {
        if (job->state < JOB_RUNNING)
            return job;
        if (chosen->state == JOB_DONE && job->state != JOB_DONE)
            chosen = job;
    }
    return chosen;
}

static json_t *describe_array(const struct family *family)
{
    if (!family_is_array(family))
        return json_null();
    return json_pack("{sI sI sI}", "members", (json_int_t)family->size, "running",
                     (json_int_t)family->running, "complete", (json_int_t)family->totals.complete);
}

static json_t *describe_request(const struct live_job *job)
{
    json_t *json = json_object();

    for (struct packed_entry entry = { 0 }; packed_next(job->attributes, &entry);) {
        if (g_strcmp0(entry.name, RESOURCE_LIST) != 0 || !entry.resource ||
            word_listed("nodect neednodes", entry.resource))
            continue;

        g_autofree char *name = g_utf8_make_valid(entry.resource, -1);
        json_object_set_new(json, name, text_to_json(entry.value));
    }
    return json;
}

static json_t *describe_holds(const struct live_job *job)
{
    static const char *const names[] = { "system", "other", "user" };
    json_t *json = json_array();

    for (size_t bit = 0; bit < G_N_ELEMENTS(names) && job->state < JOB_RUNNING; bit++)
        if (job->holds & 1 << bit)
            json_array_append_new(json, json_string(names[bit]));
    return json;
}

static json_t *describe_depend(const struct system *system, const struct live_job *job)
{
    g_autoptr(GString) text = g_string_new(NULL);

    if (job->state < JOB_RUNNING)
        prerequisites_describe(system->batch, job->family, NULL, text);
    return text_to_json(text->len ? text->str : NULL);
}

static json_t *describe_place(const struct exchange *exchange, const struct live_job *job)
{
    const struct system *system = exchange->system;
    struct queue_place place;

    if (!engine_queue_place(system->batch->engine, live_job_id(job), &place))
        return json_null();

    const struct live_job *head =
        place.head == NONE ? NULL : jobs_by_id(system->batch->jobs, place.head);
    const bool shown = head && caller_may_see(&exchange->caller, system->batch, head->family);

    return json_pack("{si so sb so}", "ahead", place.ahead, "cycle", seconds_to_json(place.cycle),
                     "allowed", place.allowed, "head",
                     shown ? text_to_json(batch_job_name(system->batch, head).text) : json_null());
}

static json_t *describe_priority(const struct system *system, const struct live_job *job)
{
    struct job_priority priority;
    const struct priority_parts *parts = &priority.parts;

    if (!engine_job_priority(system->batch->engine, live_job_id(job), &priority))
        return json_null();
    return json_pack("{sI sf sf sf sf s{sf sf sf sf sf} so}", "total", (json_int_t)parts->total,
                     "service", parts->service, "credential", parts->credential, "fair_share",
                     parts->fair_share, "resource", parts->resource, "shares", "user",
                     parts->shares[CREDENTIAL_USER], "group", parts->shares[CREDENTIAL_GROUP],
                     "queue", parts->shares[CREDENTIAL_QUEUE], "account",
                     parts->shares[CREDENTIAL_ACCOUNT], "qos", parts->shares[CREDENTIAL_QOS],
                     "reserved_start", seconds_to_json(priority.promised));
}

static json_t *describe_site(const struct system *system, const struct live_job *job, int32_t index,
                             const struct site_verdict *verdict)
{
    const struct site *site = &system->nodes->topology->sites[index];
    const struct site_room room =
        verdict->able ? engine_site_room(system->batch->engine, live_job_id(job), index)
                      : (struct site_room){ NEVER, NEVER, NEVER };

    return json_pack(
        "{so sb sb so si si so so sI so}", "name", text_to_json(site->name), "takes_gpus",
        verdict->able && verdict->takes_gpus, "chosen", index == job->site, "finish",
        seconds_to_json(verdict->able && job->site == NONE ? verdict->stored : NEVER), "cores",
        site->cores, "busy_cores", engine_busy_cores(system->batch->engine, index), "why_not",
        text_to_json(verdict->able ? NULL : verdict->why_not), "room", seconds_to_json(room.first),
        "remote_bytes", (json_int_t)verdict->remote_bytes, "outage",
        room.outage_start == NEVER
            ? json_null()
            : json_pack("{so so}", "start", seconds_to_json(room.outage_start), "end",
                        seconds_to_json(room.outage_end)));
}

/* A job that is held has not come before the scheduler, and its inputs need not exist. */
static json_t *describe_sites(const struct system *system, const struct live_job *job, bool held)
{
    const struct topology *topology = system->nodes->topology;
    g_autofree struct site_verdict *verdicts =
        g_new(struct site_verdict, (gsize)topology->site_count);
    json_t *json = json_array();

    if (held || job->state >= JOB_RUNNING ||
        !engine_assess(system->batch->engine, live_job_id(job), verdicts))
        return json;
    for (int32_t i = 0; i < topology->site_count; i++)
        if (topology->sites[i].nodes.count > 0)
            json_array_append_new(json, describe_site(system, job, i, &verdicts[i]));
    return json;
}

static json_t *describe_present(const struct exchange *exchange, const struct live_job *job)
{
    const struct system *system = exchange->system;
    const int64_t now = engine_now(system->batch->engine);
    const bool deferred = job->state < JOB_RUNNING && job->not_before > now;
    g_autofree char *reason = job_standing(system, job);
    json_t *json = json_pack("{si so so}", "format", FORECAST_FORMAT, "time", seconds_to_json(now),
                             "options", setup_options_json(&system->setup));

    json_object_update_new(json, future_describe_job(system, job));
    json_object_update_new(
        json, json_pack("{so so so so so so so so so so}", "array", describe_array(job->family),
                        "request", describe_request(job), "reason", text_to_json(reason),
                        "exit_status", future_exit_status(job), "holds", describe_holds(job),
                        "depend", describe_depend(system, job), "not_before",
                        seconds_to_json(deferred ? job->not_before : NEVER), "place",
                        describe_place(exchange, job), "sites",
                        describe_sites(system, job, job->state == JOB_HELD), "moving",
                        transfers_under_way(system, job, NULL)));
    json_object_set_new(json, "priority", describe_priority(system, job));
    return json;
}

/* ---- The jobs in its way ---- */

static bool uses_any(const struct live_job *job, GHashTable *hosts)
{
    for (int32_t i = 0; i < job->slot_count; i++)
        if (g_hash_table_contains(hosts, job->slots[i].host))
            return true;
    return false;
}

static int latest_first(const void *left, const void *right)
{
    const struct live_job *a = *(struct live_job *const *)left;
    const struct live_job *b = *(struct live_job *const *)right;

    if (a->end != b->end)
        return a->end < b->end ? 1 : -1;
    return (a->rank > b->rank) - (a->rank < b->rank);
}

/* The runs that end on the job's nodes while it has nothing else to wait for. */
static GPtrArray *find_blockers(const struct system *system, const struct live_job *job,
                                int64_t now)
{
    GPtrArray *blockers = g_ptr_array_new();
    g_autoptr(GHashTable) hosts = g_hash_table_new(NULL, NULL);
    const int64_t ready =
        MAX(MAX(now, job->eligible), job->stage_in_end == NEVER ? now : job->stage_in_end);
    GHashTableIter iter;
    gpointer value;

    for (int32_t i = 0; i < job->slot_count && live_job_has_run(job); i++)
        g_hash_table_add(hosts, (char *)job->slots[i].host);
    g_hash_table_iter_init(&iter, system->batch->jobs->by_id);
    while (g_hash_table_iter_next(&iter, NULL, &value)) {
        const struct live_job *other = value;

        if (other != job && other->end > ready && other->end <= job->start &&
            live_job_has_run(other) && uses_any(other, hosts))
            g_ptr_array_add(blockers, value);
    }
    g_ptr_array_sort(blockers, latest_first);
    return blockers;
}

static void add_blockers(const struct exchange *exchange, const struct live_job *job, int64_t now,
                         json_t *json)
{
    const struct system *system = exchange->system;
    g_autoptr(GPtrArray) blockers = find_blockers(system, job, now);
    json_t *listed = json_array();

    for (guint i = 0; i < blockers->len && json_array_size(listed) < BLOCKERS_LISTED; i++) {
        const struct live_job *other = blockers->pdata[i];

        if (!caller_may_see(&exchange->caller, system->batch, other->family))
            continue;

        json_t *row = future_describe_job(system, other);

        json_object_del(row, "state");
        json_object_update_new(row, json_pack("{so so sI}", "start", seconds_to_json(other->start),
                                              "end", seconds_to_json(other->end), "cores",
                                              (json_int_t)future_cores(other)));
        json_array_append_new(listed, row);
    }
    json_object_set_new(json, "blockers", listed);
    json_object_set_new(json, "blocker_count", json_integer(blockers->len));
}

/* ---- Its future ---- */

static void note_transfer(const struct flow_progress *flow, void *ids)
{
    g_array_append_val((GArray *)ids, flow->transfer);
}

/* Runs on until the job is complete. The present load is only a guess at when each of its transfers
 * ends, so each gets the time that the forecast rests on. */
static void follow(struct system *system, const struct live_job *job, json_t *moving)
{
    struct engine *engine = system->batch->engine;
    g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(int64_t));
    size_t left = json_array_size(moving);

    engine_each_flow(engine, live_job_id(job), note_transfer, ids);
    future_begin(system);
    for (int64_t next; left > 0 && (next = engine_next_progress(engine)) != NEVER;) {
        engine_run_until(engine, next);
        for (size_t i = 0; i < json_array_size(moving); i++) {
            int64_t *id = &g_array_index(ids, int64_t, i);

            if (*id == NONE || engine_transfer_is_under_way(engine, *id))
                continue;
            json_object_set_new(json_array_get(moving, i), "end", seconds_to_json(next));
            *id = NONE;
            left--;
        }
    }
    batch_drain_for(system->batch, job);
}

/* The sites are judged before the scheduler has chosen one. NULL if the script is refused. */
static json_t *describe_script(struct exchange *exchange, const struct live_job **job,
                               struct error *err)
{
    struct system *system = exchange->system;

    future_begin(system);

    const struct family *family = future_submit(exchange, 0, err);

    if (!family)
        return NULL;
    *job = family->members;

    json_t *sites = describe_sites(system, *job, (*job)->holds != 0);

    batch_settle(system->batch);

    json_t *json = describe_present(exchange, *job);
    const char *chosen =
        (*job)->site == NONE ? "" : system->nodes->topology->sites[(*job)->site].name;

    for (size_t i = 0; i < json_array_size(sites); i++)
        json_object_set_new(
            json_array_get(sites, i), "chosen",
            json_boolean(g_str_equal(text_at(json_array_get(sites, i), "name", NULL), chosen)));
    json_object_set_new(json, "sites", sites);
    return json;
}

static json_t *describe_named(const struct exchange *exchange, const struct live_job **job,
                              struct error *err)
{
    const struct batch *batch = exchange->system->batch;
    const char *id = exchange_argument(exchange, CONTROL_JOB);
    struct job_span span;

    if (jobs_find(batch->jobs, id, &span, NULL) < 0) {
        error_set_pbs(err, PBSE_UNKJOBID, "there is no job \"%s\"", id);
        return NULL;
    }
    if (!caller_may_see(&exchange->caller, batch, span.family)) {
        error_set_pbs(err, PBSE_PERM, "job %s is another user's", id);
        return NULL;
    }
    *job = choose_member(&span);
    return describe_present(exchange, *job);
}

int answer_explain(struct exchange *exchange, struct error *err)
{
    const struct attribute_list *arguments = &exchange->request->attributes;
    struct system *system = exchange->system;
    const int64_t now = engine_now(system->batch->engine);
    const struct live_job *job = NULL;
    json_t *json = arguments->count > 0 && g_str_equal(arguments->items[0].name, FORECAST_SCRIPT)
                       ? describe_script(exchange, &job, err)
                       : describe_named(exchange, &job, err);

    if (!job)
        return -1;
    follow(system, job, json_object_get(json, "moving"));
    future_add_fate(system, job, json);
    add_blockers(exchange, job, now, json);

    struct batch_status_writer writer =
        batch_status_begin(exchange->out, exchange->request->version);

    reply_json(&writer, batch_job_name(system->batch, job).text, json);
    return batch_status_end(&writer, err);
}
