/* forecast.c - answers CONTROL_FORECAST, in a copy of the server. */
#include "batch/jobs/notes.h"
#include "engine/foresight.h"
#include "gridfile/grid_file.h"
#include "lib/base/pbs_error.h"
#include "live/control.h"
#include "server/requests/future.h"
#include "text/json_values.h"

#include <string.h>

static bool is_named(const struct attribute *item, const char *name)
{
    return strcmp(item->name, name) == 0;
}

static int switch_policy(struct system *system, const char *policy, struct error *err)
{
    struct topology *topology = topology_copy(system->nodes->topology, NULL);

    if (grid_file_impose_policy(topology, policy, err) < 0 ||
        engine_reshape(system->batch->engine, topology, err) < 0) {
        topology_destroy(topology);
        return -1;
    }
    system->nodes->topology = system->nodes->changed = topology;
    return 0;
}

static int switch_options(struct system *system, const struct attribute_list *arguments,
                          struct error *err)
{
    struct grid_options *options = &system->setup.options;
    int result = 0;

    for (size_t i = 0; i < arguments->count && result == 0; i++) {
        const struct attribute *item = &arguments->items[i];

        if (is_named(item, FORECAST_POLICY))
            result = switch_policy(system, item->value, err);
        else if (is_named(item, FORECAST_OPTION))
            result =
                engine_options_set(options, item->resource ? item->resource : "", item->value, err);
    }
    if (result == 0)
        result = engine_switch_options(system->batch->engine, options, err);
    if (result < 0 && err->code == ERR_USAGE)
        err->pbs_code = PBSE_BADATVAL;
    return result;
}

static void list_family(const struct system *system, struct family *family, const char *script,
                        GPtrArray *jobs, json_t *rows)
{
    for (struct live_job *job = family->members; job < family->members + family->size; job++) {
        if (job->state == JOB_DONE && !script)
            continue;

        json_t *row = future_describe_job(system, job);

        json_object_set_new(row, "script", text_to_json(script));
        if (script)
            json_object_set_new(row, "state", json_null());
        json_array_append_new(rows, row);
        g_ptr_array_add(jobs, job);
    }
}

static void add_notes(const struct family *family, const char *script, json_t *notes)
{
    g_autoptr(GPtrArray) clauses = notes_of(family->attributes);

    for (guint i = 0; i < clauses->len; i++) {
        g_autofree char *note = g_strconcat(script, ": ", clauses->pdata[i], NULL);

        json_array_append_new(notes, text_to_json(note));
    }
}

int answer_forecast(struct exchange *exchange, struct error *err)
{
    const struct attribute_list *arguments = &exchange->request->attributes;
    struct system *system = exchange->system;
    const int64_t now = engine_now(system->batch->engine);
    g_autoptr(GPtrArray) jobs = g_ptr_array_new();
    json_auto_t *rows = json_array();
    json_auto_t *notes = json_array();

    for (GTreeNode *node = g_tree_node_first(system->batch->jobs->families); node;
         node = g_tree_node_next(node))
        if (caller_may_see(&exchange->caller, system->batch, g_tree_node_value(node)))
            list_family(system, g_tree_node_value(node), NULL, jobs, rows);
    if (switch_options(system, arguments, err) < 0)
        return -1;
    future_begin(system);
    for (size_t i = 0; i < arguments->count; i++) {
        const char *script = arguments->items[i].value;

        if (!is_named(&arguments->items[i], FORECAST_SCRIPT))
            continue;

        struct family *family = future_submit(exchange, i, err);
        if (!family)
            return -1;
        batch_settle(system->batch);
        list_family(system, family, script, jobs, rows);
        add_notes(family, script, notes);
    }
    engine_drain(system->batch->engine);

    struct batch_status_writer writer =
        batch_status_begin(exchange->out, exchange->request->version);

    reply_json(&writer, "",
               json_pack("{si so so sO}", "format", FORECAST_FORMAT, "time", seconds_to_json(now),
                         "options", setup_options_json(&system->setup), "notes", notes));
    for (guint i = 0; i < jobs->len; i++) {
        json_t *row = json_copy(json_array_get(rows, i));

        future_add_fate(system, jobs->pdata[i], row);
        reply_json(&writer, batch_job_name(system->batch, jobs->pdata[i]).text, row);
    }
    return batch_status_end(&writer, err);
}
