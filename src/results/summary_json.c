#include "results/replay_report.h"

#include "results/trust.h"
#include "results/waiting_report.h"
#include "text/json_values.h"

#include <jansson.h>
#include <math.h>

#define EXACT_IN_DOUBLE 9e15

static json_t *number(double value)
{
    if (isnan(value))
        return json_null();
    if (value == floor(value) && value < EXACT_IN_DOUBLE)
        return json_integer((json_int_t)value);
    return json_real(value);
}

static json_t *seconds(int64_t time)
{
    return number((double)time / (double)SECOND);
}

static void put(json_t *object, const char *key, json_t *value)
{
    json_object_set_new(object, key, value);
}

static json_t *put_object(json_t *parent, const char *key)
{
    json_t *object = json_object();

    put(parent, key, object);
    return object;
}

static void put_option(const char *name, const char *value, void *options)
{
    put(options, name, text_to_json(value));
}

static void put_tallies(json_t *root, const char *key, const struct tallies *tallies)
{
    json_t *object = put_object(root, key);

    for (int32_t i = 0; i < tallies->count; i++) {
        g_autofree char *reason = g_utf8_make_valid(tallies->items[i].reason, -1);

        put(object, reason, json_integer(tallies->items[i].count));
    }
}

static json_t *waits(const struct wait_figures *figures)
{
    if (figures->jobs == 0)
        return json_null();
    return json_pack("{sI so so so so}", "jobs", (json_int_t)figures->jobs, "mean",
                     number(figures->mean), "median", seconds(figures->median), "p90",
                     seconds(figures->ninetieth), "longest", seconds(figures->longest));
}

static void put_note(json_t *object, const char *key, const char *note)
{
    if (note)
        put(object, key, text_to_json(note));
}

static void put_inventions(json_t *root, const struct inventions *invented)
{
    json_t *inferred = put_object(root, "inferred");
    json_t *synthetic = put_object(root, "synthetic");

    put_note(inferred, "grid", invented->grid);
    put_note(inferred, "origins", invented->origins);
    put_note(inferred, "policy", invented->policy);
    put_note(synthetic, "arrivals", invented->arrivals);
    put_note(synthetic, "deadlines", invented->deadlines);
    put_note(synthetic, "inputs", invented->inputs);
    put_note(synthetic, "shake", invented->shake);
    put_note(synthetic, "nodes", invented->nodes);
    put_note(synthetic, "walltimes", invented->walltimes);
}

/* No folder, so that a result does not depend on where its input lies. */
static json_t *file_name(const char *path)
{
    g_autofree char *name = path ? g_path_get_basename(path) : NULL;

    return text_to_json(name);
}

json_t *summary_json_input_names(const struct workload *workload)
{
    json_t *names = json_array();

    for (guint i = 0; i < workload->inputs->len; i++)
        json_array_append_new(names, file_name(workload->inputs->pdata[i]));
    return names;
}

static void put_inputs(json_t *root, const struct replay_report *report)
{
    put(root, "inputs",
        json_pack("{so so}", "workload", summary_json_input_names(report->replay->workload), "grid",
                  file_name(report->grid_path)));
}

static json_t *clock_changes(const struct grid_clock *clock)
{
    const struct local_clock local = grid_clock_local(clock);
    json_t *list = json_array();

    for (int32_t i = 0; i < local.change_count; i++)
        json_array_append_new(list,
                              json_pack("{so so}", "time", seconds(local.changes[i].time), "ahead",
                                        seconds(local.changes[i].ahead - local.zero)));
    g_free(local.changes);
    return list;
}

static void put_setting(json_t *root, const struct replay_report *report)
{
    const struct topology *grid = report->replay->grid;
    const struct grid_clock clock = replay_clock(report->replay);

    settings_each(report->settings, put_option, put_object(root, "options"));
    put(root, "workload", text_to_json(workload_format_name(report->replay->workload->format)));
    put(root, "grid",
        json_pack("{so si si si}", "name", text_to_json(grid->name), "sites", grid->site_count,
                  "nodes", grid->node_count, "cores", grid->cores));
    put_inventions(root, report->invented);
    put_note(json_object_get(root, "inferred"), "rules", trust_fitted_note(grid));
    put(root, "window",
        json_pack("{so so}", "start", seconds(report->summary->window_start), "end",
                  seconds(report->summary->window_end)));
    put(root, "local_time_at_zero",
        clock.calendar->points.count > 0 ? seconds(calendar_offset(clock.calendar, clock.start))
                                         : json_null());
    put(root, "time_of_day_at_zero", seconds(grid_clock_day_offset(&clock)));
    put(root, "time_of_week_at_zero", seconds(grid_clock_week_offset(&clock)));
    put(root, "clock_changes", clock_changes(&clock));
}

static void put_counts(json_t *root, const struct summary *summary)
{
    json_t *jobs = put_object(root, "jobs");

    put(jobs, "submitted", json_integer(summary->submitted));
    put(jobs, "completed", json_integer(summary->completed));
    put(jobs, "succeeded", json_integer(summary->succeeded));
    put(jobs, "killed", json_integer(summary->killed));
    put(jobs, "rejected", json_integer(summary->rejected));
    put(jobs, "lost", json_integer(summary->lost));
    put(jobs, "cancelled", json_integer(summary->cancelled));
    put(jobs, "skipped", json_integer(summary->skipped));
    put(jobs, "background", json_integer(summary->background));
    put(jobs, "deleted_in_queue", json_integer(summary->deleted_in_queue));
    put(jobs, "requeued_runs", json_integer(summary->requeued_runs));
    put(jobs, "outside_window", json_integer(summary->outside));
    put(jobs, "with_deadline", json_integer(summary->deadline_jobs));
    put(jobs, "met_deadline", json_integer(summary->deadlines_met));
    put_tallies(root, "skip_reasons", &summary->skip_reasons);
    put_tallies(root, "rejection_reasons", &summary->rejection_reasons);
}

static void put_faults(json_t *root, const struct summary *summary)
{
    json_t *faults = put_object(root, "faults");

    put(faults, "missed_deadlines", json_integer(summary->missed_through_fault));
    put(faults, "failed_runs", json_integer(summary->cut));
    put(faults, "interruptions", json_integer(summary->interruptions));
    put(faults, "interrupted_core_seconds", number(summary->interrupted_core_seconds));
    put(faults, "lost_core_seconds", number(summary->lost_core_seconds));
    put_tallies(faults, "loss_reasons", &summary->loss_reasons);

    json_t *preemption = put_object(root, "preemption");

    put(preemption, "suspensions", json_integer(summary->suspensions));
    put(preemption, "requeued_runs", json_integer(summary->preempted_runs));
    put(preemption, "requeued_core_seconds", number(summary->preempted_core_seconds));
    put(preemption, "lost_core_seconds", number(summary->preemption_lost_core_seconds));
}

static void put_figures(json_t *root, const struct summary *summary)
{
    put(root, "core_seconds", number(summary->core_seconds));
    put(root, "background_core_seconds", number(summary->background_core_seconds));
    put(root, "mean_wait", number(summary->mean_wait));
    put(root, "user_wait", number(summary->user_wait));
    put(root, "mean_turnaround", number(summary->mean_turnaround));
    put(root, "mean_bounded_slowdown", number(summary->mean_bounded_slowdown));
    put(root, "makespan", seconds(summary->makespan));
    put(root, "utilization", number(summary->utilization));
    put(root, "recorded_utilization", number(summary->recorded_utilization));
    put(root, "energy_kwh", number(summary->energy_kwh));
    put(root, "deadline_satisfaction", number(summary->deadline_satisfaction));
    put(root, "wan_bytes", json_integer(summary->wan_bytes));
    put(root, "network_usage", number(summary->network_usage));
    put(root, "wait_error", number(summary->wait_error));
    put(root, "wait_distance", number(summary->wait_distance));
    put(root, "mean_wait_ratio", number(summary->mean_wait_ratio));
    put(root, "p90_wait_ratio", number(summary->p90_wait_ratio));
    put(root, "waits",
        json_pack("{so so}", "simulated", waits(&summary->simulated), "recorded",
                  waits(&summary->recorded)));
}

static json_t *times(const struct time_figures *figures)
{
    if (figures->count == 0)
        return json_null();
    return json_pack("{sI so so}", "count", (json_int_t)figures->count, "mean",
                     number(figures->mean), "longest", seconds(figures->longest));
}

static void put_data(json_t *root, const struct data_figures *data)
{
    put(root, "hit_ratio", number(data->hit_ratio));
    put(root, "evictions", json_integer(data->evictions));
    put(root, "evicted_bytes", json_integer(data->evicted_bytes));
    put(root, "transfer_times",
        json_pack("{so so so so}", "all", times(&data->transfers), "stagein",
                  times(&data->by_kind[TRANSFER_STAGE_IN]), "stageout",
                  times(&data->by_kind[TRANSFER_STAGE_OUT]), "replica",
                  times(&data->by_kind[TRANSFER_REPLICA])));
    put(root, "stage_out", times(&data->stage_out));
    put(root, "mean_time_until_stored", number(data->until_stored.mean));
    put(root, "stored_makespan", seconds(data->stored_makespan));
}

static void put_queues(json_t *root, const struct summary *summary)
{
    json_t *queues = put_object(root, "queues");

    for (int32_t i = 0; i < summary->queues.count; i++) {
        const struct queue_waits *queue = &summary->queues.items[i];

        put(queues, queue->name ? queue->name : "",
            json_pack("{so so so}", "wait_error", number(queue->wait_error), "simulated",
                      waits(&queue->simulated), "recorded", waits(&queue->recorded)));
    }
}

static json_t *mean_wait(const struct mean_wait *figures)
{
    if (figures->jobs == 0)
        return json_null();
    return json_pack("{sI so so}", "jobs", (json_int_t)figures->jobs, "mean", number(figures->mean),
                     "longest", seconds(figures->longest));
}

static void put_users(json_t *root, const struct summary *summary)
{
    json_t *users = put_object(root, "users");

    for (int32_t i = 0; i < summary->users.count; i++) {
        const struct user_waits *user = &summary->users.items[i];

        put(users, user->name ? user->name : "",
            json_pack("{so so}", "simulated", mean_wait(&user->simulated), "recorded",
                      mean_wait(&user->recorded)));
    }

    json_t *work = put_object(root, "user_core_seconds");

    for (int32_t i = 0; i < summary->work.count; i++)
        put(work, summary->work.items[i].name, number(summary->work.items[i].core_seconds));
}

static gboolean put_unused(gpointer name, gpointer count, gpointer object)
{
    put(object, name, json_integer((json_int_t)GPOINTER_TO_SIZE(count)));
    return FALSE;
}

static int append(const char *piece, size_t length, void *out)
{
    g_string_append_len(out, piece, (gssize)length);
    return 0;
}

char *summary_json_format(const struct replay_report *report)
{
    const GPtrArray *warnings = report->replay->workload->warnings;
    json_t *root = json_pack("{si}", "format", RESULT_FORMAT);
    json_t *list = json_array();
    g_autofree char *advice = trust_advice(report);
    GString *out = g_string_new(NULL);

    waiting_put_causes(root, report->waiting);
    put_inputs(root, report);
    put_setting(root, report);
    put_counts(root, report->summary);
    put_figures(root, report->summary);
    put_data(root, &report->summary->data);
    put_faults(root, report->summary);
    put_queues(root, report->summary);
    put_users(root, report->summary);
    g_tree_foreach(report->replay->workload->unused, put_unused, put_object(root, "unused"));
    put(root, "caution", text_to_json(advice));
    put(root, "calibration", trust_calibration_json(report->calibration));
    for (guint i = 0; i < warnings->len; i++)
        json_array_append_new(list, text_to_json(g_ptr_array_index(warnings, i)));
    put(root, "warnings", list);
    if (report->summary->unread_parameters)
        put(root, "unread_parameters", text_to_json(report->summary->unread_parameters));
    json_dump_callback(root, append, out, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    json_decref(root);
    return g_string_free(g_string_append_c(out, '\n'), FALSE);
}
