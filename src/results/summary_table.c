#include "results/replay_report.h"

#include "replay/energy.h"
#include "results/trust.h"
#include "results/waiting_report.h"
#include "text/wording.h"

#include <math.h>
#include <string.h>

#define SHOWN_REASONS 8
#define SHOWN_QUEUES 12
#define SHOWN_HEAVIEST 3

static void add_reasons(GString *out, const struct tallies *tallies)
{
    int64_t others = 0;

    for (int32_t i = 0; i < tallies->count; i++) {
        if (i < SHOWN_REASONS)
            add_line(out, "", "%7s  %s", count_of(tallies->items[i].count).text,
                     tallies->items[i].reason);
        else
            others += tallies->items[i].count;
    }
    if (others > 0)
        add_line(out, "", "%7s  for other reasons", count_of(others).text);
}

static void add_inventions(GString *out, const struct inventions *invented)
{
    const char *const synthetic[] = { invented->arrivals, invented->shake, invented->deadlines,
                                      invented->inputs };
    const char *label = "Synthetic";

    if (invented->grid)
        add_line(out, "", "%s", invented->grid);
    if (invented->origins)
        add_line(out, "", "%s", invented->origins);
    for (size_t i = 0; i < G_N_ELEMENTS(synthetic); i++) {
        if (synthetic[i]) {
            add_line(out, label, "%s", synthetic[i]);
            label = "";
        }
    }
    if (invented->nodes)
        add_line(out, "What if", "%s", invented->nodes);
    if (invented->walltimes)
        add_line(out, invented->nodes ? "" : "What if", "%s", invented->walltimes);
}

static void add_inputs(GString *out, const struct replay_report *report)
{
    const GPtrArray *paths = report->replay->workload->inputs;
    g_autofree char *first = g_filename_display_basename(paths->pdata[0]);
    g_autofree char *last = g_filename_display_basename(paths->pdata[paths->len - 1]);
    g_autofree char *grid =
        report->grid_path ? g_filename_display_basename(report->grid_path) : NULL;
    g_autoptr(GString) text = g_string_new(strcmp(first, "-") == 0 ? "standard input" : first);

    if (paths->len > 1)
        g_string_append_printf(text, " to %s (%s files)", last, count_of(paths->len).text);
    add_line(out, "Input", "%s%s%s", text->str, grid ? ", on " : "", grid ? grid : "");
}

static void add_setting(GString *out, const struct replay_report *report)
{
    const struct replay *replay = report->replay;
    const struct summary *summary = report->summary;
    const struct topology *grid = replay->grid;
    g_autofree char *copies =
        describe_replication(engine_options_get(replay->options, "replication").text,
                             engine_options_get(replay->options, "eviction").text);

    add_line(out, "Window", "%s to %s (%s)",
             window_describe(replay->workload, summary->window_start).text,
             window_describe(replay->workload, summary->window_end).text,
             describe_time(summary->window_end - summary->window_start).text);
    add_line(out, grid->site_count > 1 ? "Grid" : "Cluster", "%s core%s on %s node%s at %s site%s",
             count_of(grid->cores).text, plural(grid->cores), count_of(grid->node_count).text,
             plural(grid->node_count), count_of(grid->site_count).text, plural(grid->site_count));
    add_inventions(out, report->invented);
    add_line(out, "Scheduler", "model %s, discipline %s%s%s%s",
             engine_options_get(replay->options, "model").text,
             engine_options_get(replay->options, "discipline").text,
             grid->site_count > 1 ? ", placement " : "",
             grid->site_count > 1 ? engine_options_get(replay->options, "placement").text : "",
             copies);
}

static void add_jobs(GString *out, const struct summary *summary)
{
    add_line(out, "Jobs", "%s submitted, %s ran: %s succeeded, %s failed",
             count_of(summary->submitted).text, count_of(summary->completed).text,
             count_of(summary->succeeded).text,
             count_of(summary->completed - summary->succeeded).text);
    if (summary->killed > 0)
        add_line(out, "", "%s of the failures reached their walltime",
                 count_of(summary->killed).text);
    if (summary->rejected > 0)
        add_line(out, "Rejected", "%s job%s", count_of(summary->rejected).text,
                 plural(summary->rejected));
    add_reasons(out, &summary->rejection_reasons);
    if (summary->lost > 0)
        add_line(out, "Lost", "%s job%s, after a fault or a stoppage", count_of(summary->lost).text,
                 plural(summary->lost));
    add_reasons(out, &summary->loss_reasons);
    if (summary->cancelled > 0)
        add_line(out, "Cancelled", "%s job%s that had not started",
                 count_of(summary->cancelled).text, plural(summary->cancelled));
    if (summary->skipped > 0)
        add_line(out, "Skipped", "%s record%s with no run", count_of(summary->skipped).text,
                 plural(summary->skipped));
    add_reasons(out, &summary->skip_reasons);
    if (summary->background > 0)
        add_line(out, "Background", "%s job%s with a start and no end in the log, run only as load",
                 count_of(summary->background).text, plural(summary->background));
    if (summary->requeued_runs > 0)
        add_line(out, "Requeued", "%s earlier run%s of jobs that started again, run only as load",
                 count_of(summary->requeued_runs).text, plural(summary->requeued_runs));
    if (summary->deleted_in_queue > 0)
        add_line(out, "Deleted", "%s job%s that never started, kept only in the queue",
                 count_of(summary->deleted_in_queue).text, plural(summary->deleted_in_queue));
    if (summary->outside > 0)
        add_line(out, "Left out", "%s job%s outside the window", count_of(summary->outside).text,
                 plural(summary->outside));
}

static void add_unused(GString *out, GTree *unused)
{
    const char *label = "Not used";

    for (GTreeNode *node = g_tree_node_first(unused); node; node = g_tree_node_next(node)) {
        add_line(out, label, "%7s  %s",
                 count_of((int64_t)GPOINTER_TO_SIZE(g_tree_node_value(node))).text,
                 (const char *)g_tree_node_key(node));
        label = "";
    }
}

static struct unit_text core_hours(double core_seconds)
{
    const double hours = core_seconds / 3600;

    return hours < 100 ? decimal("%.2f", hours) : count_of(llround(hours));
}

static void add_faults(GString *out, const struct summary *summary)
{
    if (summary->interruptions > 0 || summary->cut > 0)
        add_line(out, "Faults",
                 "%s run%s interrupted and requeued, %s not rerunnable; %s core-hours lost",
                 count_of(summary->interruptions).text, plural(summary->interruptions),
                 count_of(summary->cut).text, core_hours(summary->lost_core_seconds).text);
    if (summary->preempted_runs > 0 || summary->suspensions > 0)
        add_line(out, "Preemption", "%s run%s requeued, %s suspension%s; %s core-hours lost",
                 count_of(summary->preempted_runs).text, plural(summary->preempted_runs),
                 count_of(summary->suspensions).text, plural(summary->suspensions),
                 core_hours(summary->preemption_lost_core_seconds).text);
}

static struct unit_text mean_of(const struct time_figures *times)
{
    return describe_time(llround(times->mean * (double)SECOND));
}

static void add_storage(GString *out, const struct data_figures *data)
{
    if (!isnan(data->hit_ratio))
        add_line(out, "Hit ratio", "%s%% of the inputs were at the job's site",
                 decimal("%.1f", 100 * data->hit_ratio).text);
    if (data->evictions > 0)
        add_line(out, "Evictions", "%s, of %s in all", count_of(data->evictions).text,
                 describe_size(data->evicted_bytes).text);
    if (data->stage_out.count > 0)
        add_line(out, "Outputs", "stored %s after the run on average, and %s at most",
                 mean_of(&data->stage_out).text, describe_time(data->stage_out.longest).text);
}

static void add_heaviest(GString *out, const struct summary *summary)
{
    g_autoptr(GString) text = g_string_new(NULL);

    for (int32_t i = 0; i < MIN(summary->work.count, SHOWN_HEAVIEST); i++)
        g_string_append_printf(
            text, "%s%s (%s)", i ? ", " : "", summary->work.items[i].name,
            percent_of(summary->work.items[i].core_seconds / summary->core_seconds).text);
    if (summary->work.count > 1)
        add_line(out, "", "the heaviest users are %s", text->str);
}

static void add_use(GString *out, const struct summary *summary)
{
    add_line(out, "Work", "%s core-hours, the last ending %s after the first submission",
             core_hours(summary->core_seconds).text, describe_time(summary->makespan).text);
    add_heaviest(out, summary);
    if (!isnan(summary->recorded_utilization))
        add_line(out, "Utilisation", "%s%% simulated, %s%% recorded",
                 decimal("%.1f", 100 * summary->utilization).text,
                 decimal("%.1f", 100 * summary->recorded_utilization).text);
    else if (!isnan(summary->utilization))
        add_line(out, "Utilisation", "%s%%", decimal("%.1f", 100 * summary->utilization).text);
    if (summary->deadline_jobs > 0)
        add_line(out, "Deadlines", "%s of %s met (%s%%)", count_of(summary->deadlines_met).text,
                 count_of(summary->deadline_jobs).text,
                 decimal("%.1f", 100 * summary->deadline_satisfaction).text);
    if (summary->missed_through_fault > 0)
        add_line(out, "", "%s missed through a fault",
                 count_of(summary->missed_through_fault).text);
    if (summary->wan_bytes > 0)
        add_line(out, "Transfers", "%s between sites", describe_size(summary->wan_bytes).text);
    if (summary->data.transfers.count > 0)
        add_line(out, "", "%s in all, of %s on average and %s at most",
                 count_of(summary->data.transfers.count).text,
                 mean_of(&summary->data.transfers).text,
                 describe_time(summary->data.transfers.longest).text);
    if (!isnan(summary->network_usage))
        add_line(out, "Network use", "%s bytes fetched from other sites for each byte of input",
                 decimal("%.2f", summary->network_usage).text);
    add_storage(out, &summary->data);
}

static void add_energy(GString *out, const struct replay_report *report)
{
    const struct topology *grid = report->replay->grid;
    const int32_t metered = energy_metered_nodes(grid);
    const double energy = report->summary->energy_kwh;

    if (metered == 0)
        return;
    add_line(out, "Energy", "%s kWh in the window",
             (energy < 100 ? decimal("%.2f", energy) : count_of(llround(energy))).text);
    if (metered < grid->node_count)
        add_line(out, "", "only %s of the %s nodes state their power", count_of(metered).text,
                 count_of(grid->node_count).text);
}

static void add_wait_row(GString *out, const char *label, const struct wait_figures *waits)
{
    if (waits->jobs > 0)
        add_line(out, label, "%10s %10s %10s %10s %10s", count_of(waits->jobs).text,
                 describe_time(llround(waits->mean * (double)SECOND)).text,
                 describe_time(waits->median).text, describe_time(waits->ninetieth).text,
                 describe_time(waits->longest).text);
}

static void add_waits(GString *out, const struct summary *summary)
{
    if (summary->simulated.jobs == 0)
        return;
    g_string_append_c(out, '\n');
    add_line(out, "Waits", "%10s %10s %10s %10s %10s", "jobs", "mean", "median", "90th pct",
             "longest");
    add_wait_row(out, "  simulated", &summary->simulated);
    add_wait_row(out, "  recorded", &summary->recorded);
    if (summary->simulated.jobs < summary->completed)
        add_line(out, "", "of the jobs that became eligible in the window");
    if (!isnan(summary->wait_error))
        add_line(out, "Wait error", "%s (0: every job waits as recorded; 1: %s)",
                 decimal("%.2f", summary->wait_error).text, "no better than predicting no wait");
    if (!isnan(summary->wait_distance))
        add_line(out, "Distance", "%s (0: the same waits, whichever jobs have them)",
                 decimal("%.2f", summary->wait_distance).text);
    if (!isnan(summary->mean_wait_ratio) && !isnan(summary->p90_wait_ratio))
        add_line(out, "", "the mean is %s times the recorded one, and the 90th percentile %s times",
                 decimal("%.2f", summary->mean_wait_ratio).text,
                 decimal("%.2f", summary->p90_wait_ratio).text);
}

static int by_recorded_wait(const void *a, const void *b)
{
    const struct queue_waits *x = *(const struct queue_waits *const *)a;
    const struct queue_waits *y = *(const struct queue_waits *const *)b;
    const double more =
        x->recorded.mean * (double)x->recorded.jobs - y->recorded.mean * (double)y->recorded.jobs;

    return (more < 0) - (more > 0);
}

static void add_queue_row(GString *out, const char *name, const char *kind, const char *jobs,
                          const struct wait_figures *waits, const char *error)
{
    g_autofree char *label = g_strconcat("  ", name, NULL);

    if (strlen(label) >= LABEL_WIDTH || !g_str_is_ascii(label)) {
        add_line(out, "", "%s", name);
        label[0] = '\0';
    }
    g_strcanon(label, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS " _-.@()", '?');
    add_line(out, label, "%10s %10s %10s %10s  %-*s%s", jobs,
             describe_time(llround(waits->mean * (double)SECOND)).text,
             describe_time(waits->median).text, describe_time(waits->ninetieth).text,
             *error ? 11 : 0, kind, error);
}

/* Those that hold the most recorded wait come first. */
static void add_queues(GString *out, const struct summary *summary)
{
    if (summary->queues.count == 0 ||
        (summary->queues.count == 1 && !summary->queues.items[0].name))
        return;

    g_autoptr(GPtrArray) queues = g_ptr_array_new();

    for (int32_t i = 0; i < summary->queues.count; i++)
        g_ptr_array_add(queues, &summary->queues.items[i]);
    g_ptr_array_sort(queues, by_recorded_wait);
    g_string_append_c(out, '\n');
    add_line(out, "By queue", "%10s %10s %10s %10s  %-11s%s", "jobs", "mean", "median", "90th pct",
             "", "wait error");
    for (guint i = 0; i < MIN(queues->len, SHOWN_QUEUES); i++) {
        const struct queue_waits *queue = queues->pdata[i];

        add_queue_row(out, queue->name ? queue->name : "(none)", "simulated",
                      count_of(queue->simulated.jobs).text, &queue->simulated,
                      isnan(queue->wait_error) ? "-" : decimal("%.2f", queue->wait_error).text);
        add_queue_row(out, "", "recorded", "", &queue->recorded, "");
    }
    if (queues->len > SHOWN_QUEUES)
        add_line(out, "", "and %s more, which --json lists",
                 count_of(queues->len - SHOWN_QUEUES).text);
}

char *summary_table_format(const struct replay_report *report)
{
    const GPtrArray *warnings = report->replay->workload->warnings;
    g_autofree char *advice = trust_advice(report);
    GString *out = g_string_new(NULL);

    waiting_add_causes(out, report->waiting);
    add_inputs(out, report);
    add_setting(out, report);
    if (report->invented->policy)
        add_line(out, "Policy", "%s", report->invented->policy);
    add_jobs(out, report->summary);
    add_unused(out, report->replay->workload->unused);
    add_faults(out, report->summary);
    add_use(out, report->summary);
    add_energy(out, report);
    add_waits(out, report->summary);
    trust_add_second_half(out, report->calibration);
    if (advice)
        add_line(out, "Caution", "%s", advice);
    if (report->summary->unread_parameters)
        add_line(out, "Warning", "no policy read --param %s", report->summary->unread_parameters);
    add_queues(out, report->summary);
    waiting_add_users(out, report->summary);
    trust_add_fitted(out, report);
    if (warnings->len > 0)
        g_string_append_c(out, '\n');
    for (guint i = 0; i < warnings->len; i++)
        add_line(out, "Warning", "%s", (const char *)g_ptr_array_index(warnings, i));
    return g_string_free(out, FALSE);
}
