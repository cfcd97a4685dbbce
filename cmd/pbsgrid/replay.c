#include "calibrate/calibrate.h"
#include "cmd/pbsgrid/meter.h"
#include "cmd/pbsgrid/simulation.h"
#include "cmd/pbsgrid/verbs.h"
#include "results/result_folder.h"
#include "results/result_rows.h"
#include "workload/read/workload_read.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* It owns what it points to. */
struct command {
    char *out;
    gboolean json, trace, calibrate;
    struct simulation simulation;
    struct workload *workload;
    struct study *study;
    struct calibration *calibration;
    struct topology *fitted_grid;
    struct result_folder *folder;
    struct replay replay;
    struct summary summary;
    struct meter meter;
};

static int parse_arguments(struct command *command, int *argc, char ***argv, struct error *err)
{
    const GOptionEntry entries[] = {
        { "calibrate", 0, 0, G_OPTION_ARG_NONE, &command->calibrate,
          "fit outages, run limits and the scheduler's cycle to the recorded starts", NULL },
        { "out", 0, 0, G_OPTION_ARG_FILENAME, &command->out,
          "write jobs.csv, transfers.csv, summary.json and what audit reads there", "DIR" },
        { "json", 0, 0, G_OPTION_ARG_NONE, &command->json,
          "print summary.json in place of the table", NULL },
        { "trace", 0, 0, G_OPTION_ARG_NONE, &command->trace,
          "record every service message: in DIR/trace.csv, or else in place of the table", NULL },
        { 0 },
    };
    g_autoptr(GOptionContext) context = g_option_context_new("WORKLOAD...");

    g_option_context_set_summary(
        context,
        "Simulates Torque or PBS Pro accounting logs, SWF traces, job tables or workflows.\n"
        "A WORKLOAD is a file, a folder or - (standard input), plain or gzipped.\n"
        "Without --grid, the grid is inferred from the workload.");
    g_option_context_add_main_entries(context, entries, NULL);
    simulation_add_options(&command->simulation, context, SIMULATION_WORKLOAD);
    if (simulation_parse(context, argc, argv, err) < 0)
        return -1;
    if (command->trace && command->json && !command->out)
        return error_set(
            err, ERR_USAGE,
            "--trace and --json would both print; add --out, and the trace goes there");
    /* GLib leaves the -- in place when a name after it begins with a hyphen. */
    if (*argc > 1 && g_str_equal((*argv)[1], "--")) {
        --*argc;
        ++*argv;
    }
    if (*argc < 2)
        return error_set(err, ERR_USAGE,
                         "replay needs a workload: a folder of accounting logs, an SWF trace, a "
                         "job table or a workflow; see pbsgrid replay --help");
    return 0;
}

static int calibrate(struct command *command, struct progress progress, struct error *err)
{
    command->calibration = calibration_create(command->workload, command->simulation.topology,
                                              command->simulation.settings, progress, err);
    if (!command->calibration)
        return -1;
    command->fitted_grid = calibration_apply(command->calibration, command->study->grid);
    command->replay.grid = command->fitted_grid;
    return 0;
}

static int load(struct command *command, const char *const *paths, struct progress progress,
                struct error *err)
{
    struct simulation *simulation = &command->simulation;

    if (simulation_load(simulation, err) < 0 || study_check(simulation->settings, err) < 0 ||
        (command->out && result_folder_check(command->out, simulation->grid_path, err) < 0))
        return -1;
    command->workload = workload_read(paths, simulation->topology, progress, err);
    if (!command->workload)
        return -1;
    command->study =
        study_create(command->workload, simulation->topology, simulation->settings, err);
    if (!command->study)
        return -1;
    command->replay = (struct replay){ .workload = command->study->workload,
                                       .grid = command->study->grid,
                                       .options = &simulation->options,
                                       .window = command->study->window };
    if (replay_check(&command->replay, err) < 0)
        return -1;
    return command->calibrate ? calibrate(command, progress, err) : 0;
}

static void print_message(const struct record *record, void *replay)
{
    if (record->kind != RECORD_MESSAGE)
        return;

    g_autoptr(GString) row = g_string_new(NULL);

    result_row_message(row, replay, record);
    fputs(row->str, stdout);
}

/* Returns the text to print, or NULL. */
static char *simulate(struct command *command, struct progress progress, struct error *err)
{
    const struct replay_report report = { &command->replay, command->simulation.settings,
                                          &command->study->invented, &command->summary,
                                          command->calibration };
    struct record_sink results = { 0 };

    command->simulation.options.trace = command->trace;
    if (command->out) {
        command->folder = result_folder_open(command->out, &command->replay, err);
        if (!command->folder)
            return NULL;
        results = result_folder_sink(command->folder);
    } else if (command->trace) {
        puts(TRACE_HEADER);
        results = (struct record_sink){ print_message, &command->replay };
    }
    if (replay_run(&command->replay, results, progress, &command->summary, err) < 0 ||
        (command->folder && result_folder_finish(command->folder, &report, err) < 0))
        return NULL;
    if (command->trace && !command->out)
        return g_strdup("");
    return command->json ? summary_json_format(&report) : summary_table_format(&report);
}

int verb_replay(int argc, char **argv)
{
    struct command command = { 0 };
    struct progress progress = meter_start(&command.meter);
    struct error err = { 0 };
    g_autofree char *text = NULL;

    if (parse_arguments(&command, &argc, &argv, &err) == 0 &&
        load(&command, (const char *const *)argv + 1, progress, &err) == 0) {
        /* The meter would write over the messages. */
        if (command.trace && !command.out && isatty(STDOUT_FILENO))
            progress.report = NULL;
        text = simulate(&command, progress, &err);
    }
    meter_erase(&command.meter);
    if (text)
        fputs(text, stdout);
    summary_clear(&command.summary);
    result_folder_close(command.folder);
    topology_destroy(command.fitted_grid);
    calibration_destroy(command.calibration);
    study_destroy(command.study);
    workload_destroy(command.workload);
    simulation_clear(&command.simulation);
    g_free(command.out);
    return text ? EXIT_SUCCESS : verb_fail(&err);
}
