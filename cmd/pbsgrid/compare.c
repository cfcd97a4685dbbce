#include "cmd/options/simulation.h"
#include "cmd/pbsgrid/meter.h"
#include "cmd/pbsgrid/verbs.h"

#include "compare/comparison.h"
#include <stdio.h>
#include <stdlib.h>

#define MAX_WORKERS 100000

/* It owns what it points to. */
struct compare_arguments {
    GStrv arguments; /* as given, for the tasks of an array job */
    GStrv workloads, grids, cluster_options, plugin_paths;
    GStrv mauis;
    GStrv *lists; /* for each simulation option */
    char *out, *seeds_text, *workers_text, *measure_text, *cluster_text, *baseline;
    gboolean json, is_task, calibrate, redraw;
    int64_t seeds, workers; /* 0 if not given */
    enum measure_id measure;
    enum cluster_kind cluster;
    struct variants *variants;
};

/* ---- The command line ---- */

static void add_simulation_options(struct compare_arguments *command, GOptionContext *context)
{
    size_t count = 0;

    while (settings_option_at(count))
        count++;
    command->lists = g_new0(GStrv, count);
    for (size_t i = 0; i < count; i++) {
        const struct engine_option *option = settings_option_at(i);
        const GOptionEntry entries[] = {
            { option->name, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, (void *)&command->lists[i],
              simulation_option_help(option), option->placeholder },
            { 0 },
        };

        g_option_context_add_main_entries(context, entries, NULL);
    }
}

static int parse_arguments(struct compare_arguments *command, int argc, char **argv,
                           struct error *err)
{
    const GOptionEntry entries[] = {
        { "seeds", 0, 0, G_OPTION_ARG_FILENAME, &command->seeds_text,
          "replay each combination under N seeds, counted from --seed (1)", "N" },
        { "rank-by", 0, 0, G_OPTION_ARG_FILENAME, &command->measure_text,
          "deadline_satisfaction (default with deadlines), mean_wait (default without), p90_wait, "
          "mean_bounded_slowdown, makespan, utilization, wan_bytes, rejected, wait_error, "
          "mean_turnaround, network_usage, hit_ratio, evictions, mean_transfer_time, "
          "mean_time_until_stored, user_wait, wait_distance, energy_kwh",
          "MEASURE" },
        { "baseline", 0, 0, G_OPTION_ARG_FILENAME, &command->baseline,
          "take gaps from this combination, as in today.xml, order=fifo or " BASELINE_FIRST,
          "VALUES" },
        { "calibrate", 0, 0, G_OPTION_ARG_NONE, &command->calibrate,
          "fit the site's rules under the baseline, and give them to every combination", NULL },
        { "redraw", 0, 0, G_OPTION_ARG_NONE, &command->redraw,
          "draw the jobs of a table from pbsgrid generate anew under each seed", NULL },
        { "out", 0, 0, G_OPTION_ARG_FILENAME, &command->out,
          "write compare.csv and summary.json there, and resume from what it holds", "DIR" },
        { "json", 0, 0, G_OPTION_ARG_NONE, &command->json,
          "print summary.json in place of the table", NULL },
        { "workers", 0, 0, G_OPTION_ARG_FILENAME, &command->workers_text,
          "replays at a time (one for each core); with --cluster, the most tasks (1000)", "N" },
        { "cluster", 0, 0, G_OPTION_ARG_FILENAME, &command->cluster_text,
          "run the replays as an array job; its nodes must share this file system", "slurm|pbs" },
        { "cluster-option", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, (void *)&command->cluster_options,
          "one more argument for sbatch or qsub, as in --cluster-option=--time=30", "WORD" },
        { CLUSTER_TASK_OPTION, 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &command->is_task, NULL,
          NULL },
        { "grid", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, (void *)&command->grids, "the grid files",
          "FILE" },
        { "maui", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, (void *)&command->mauis, MAUI_OPTION_HELP,
          "FILE" },
        { G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, (void *)&command->workloads, NULL,
          "WORKLOAD..." },
        { 0 },
    };
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);

    g_option_context_set_summary(
        context,
        "Replays a workload under every combination of the values given, and ranks them.\n"
        "--grid and each option after it take a list, as in --discipline easy,fcfs or\n"
        "--placement all. For several --data, --param or --plugin, repeat it.\n"
        "Without a list, and without --model, a what-if such as --add-nodes 2 is compared\n"
        "with today, and otherwise the four models are compared.");
    g_option_context_add_main_entries(context, entries, NULL);
    add_simulation_options(command, context);
    simulation_add_plugin_option(context, &command->plugin_paths);
    command->arguments = g_strdupv(argv + 1);
    return options_parse(context, &argc, &argv, err);
}

static int read_count(const char *name, const char *text, int64_t max, int64_t *count,
                      struct error *err)
{
    struct error cause;

    if (text && parse_integer(text, 1, max, count, &cause) < 0)
        return error_set(err, ERR_USAGE, "--%s: %s", name, cause.message);
    return 0;
}

static int read_cluster(struct compare_arguments *command, struct error *err)
{
    if (!command->cluster_text)
        return command->cluster_options || command->is_task
                   ? error_set(err, ERR_USAGE, "--cluster-option needs --cluster")
                   : 0;
    if (g_ascii_strcasecmp(command->cluster_text, "pbs") == 0)
        command->cluster = CLUSTER_PBS;
    else if (g_ascii_strcasecmp(command->cluster_text, "slurm") != 0)
        return error_set(err, ERR_USAGE, "--cluster: \"%s\" is not one of slurm, pbs",
                         command->cluster_text);
    if (!command->out)
        return error_set(err, ERR_USAGE, "--cluster needs --out, a folder that the nodes share");
    for (char **path = command->workloads; *path; path++)
        if (g_str_equal(*path, "-") ||
            (g_file_test(*path, G_FILE_TEST_EXISTS) &&
             !g_file_test(*path, G_FILE_TEST_IS_REGULAR | G_FILE_TEST_IS_DIR)))
            return error_set(err, ERR_USAGE,
                             "the nodes of --cluster cannot read a pipe; save the workload first");
    return 0;
}

static int read_choices(struct compare_arguments *command, struct error *err)
{
    if (!command->workloads)
        return error_set(err, ERR_USAGE,
                         "compare needs a workload: a folder of accounting logs, an SWF trace or a "
                         "job table; see pbsgrid compare --help");
    command->measure = MEASURE_COUNT;
    if (command->measure_text && measure_find(command->measure_text, &command->measure, err) < 0)
        return error_prefix(err, "--rank-by: ");
    if (read_count("seeds", command->seeds_text, COMPARE_MAX_CELLS, &command->seeds, err) < 0 ||
        read_count("workers", command->workers_text, MAX_WORKERS, &command->workers, err) < 0 ||
        read_cluster(command, err) < 0 ||
        simulation_load_plugins(&command->variants->plugins, command->plugin_paths, err) < 0 ||
        variants_add_option(command->variants, "grid", command->grids, err) < 0 ||
        variants_add_option(command->variants, "maui", command->mauis, err) < 0)
        return -1;
    for (size_t i = 0; settings_option_at(i); i++)
        if (variants_add_option(command->variants, settings_option_at(i)->name, command->lists[i],
                                err) < 0)
            return -1;
    return variants_combine(command->variants, command->seeds, err);
}

/* ---- The comparison ---- */

/* Names come from files and from the cluster, and must not steer the terminal. */
static void announce(const char *text, void *meter)
{
    g_autofree char *plain = g_strdup(text);

    for (char *p = plain; *p; p++)
        if (g_ascii_iscntrl(*p))
            *p = '?';
    meter_erase(meter);
    fprintf(stderr, "pbsgrid: %s\n", plain);
}

static int compare(const struct compare_arguments *command, struct error *err)
{
    struct meter meter;
    const struct progress progress = meter_start(&meter);
    const struct cluster_job cluster = { command->cluster,
                                         command->arguments,
                                         command->cluster_options,
                                         command->workers ? (guint)command->workers
                                                          : CLUSTER_DEFAULT_TASKS,
                                         announce,
                                         progress };
    g_autoptr(GString) keys = g_string_new(NULL);

    for (int byte; command->is_task && (byte = getchar()) != EOF;)
        g_string_append_c(keys, (char)byte);

    struct comparison comparison = { .workloads = (const char *const *)command->workloads,
                                     .variants = command->variants,
                                     .measure = command->measure,
                                     .baseline = command->baseline,
                                     .calibrate = command->calibrate,
                                     .redraw = command->redraw,
                                     .out = command->out,
                                     .workers = (guint)command->workers,
                                     .cluster = command->cluster_text ? &cluster : NULL,
                                     .task_keys = command->is_task ? keys->str : NULL,
                                     .progress = progress,
                                     .announce = announce };
    const int status = comparison_run(&comparison, err);

    meter_erase(&meter);
    if (comparison.ranking) {
        g_autofree char *text =
            (command->json ? comparison_json : comparison_table)(comparison.ranking);

        fputs(text, stdout);
    }
    comparison_clear(&comparison);
    return status;
}

static void clear(struct compare_arguments *command)
{
    variants_destroy(command->variants);
    for (size_t i = 0; settings_option_at(i); i++)
        g_strfreev(command->lists[i]);
    g_free(command->lists);
    g_strfreev(command->arguments);
    g_strfreev(command->workloads);
    g_strfreev(command->grids);
    g_strfreev(command->mauis);
    g_strfreev(command->plugin_paths);
    g_strfreev(command->cluster_options);
    g_free(command->out);
    g_free(command->seeds_text);
    g_free(command->workers_text);
    g_free(command->measure_text);
    g_free(command->cluster_text);
    g_free(command->baseline);
}

int verb_compare(int argc, char **argv)
{
    struct compare_arguments command = { .variants = variants_create() };
    struct error err = { 0 };
    const bool succeeded = parse_arguments(&command, argc, argv, &err) == 0 &&
                           read_choices(&command, &err) == 0 && compare(&command, &err) == 0;

    clear(&command);
    return succeeded ? EXIT_SUCCESS : verb_fail(&err);
}
