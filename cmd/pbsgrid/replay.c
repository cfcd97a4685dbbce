#include "cmd/options/simulation.h"
#include "cmd/pbsgrid/meter.h"
#include "cmd/pbsgrid/verbs.h"

#include "api/api.h"
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* It owns what it points to. */
struct replay_arguments {
    char *out;
    gboolean json, trace, calibrate, accounting;
    struct simulation simulation;
    struct meter meter;
};

static int parse_arguments(struct replay_arguments *command, int *argc, char ***argv,
                           struct error *err)
{
    const GOptionEntry entries[] = {
        { "calibrate", 0, 0, G_OPTION_ARG_NONE, &command->calibrate,
          "fit the site's outages, limits, order and hours to the recorded starts", NULL },
        { "out", 0, 0, G_OPTION_ARG_FILENAME, &command->out,
          "write jobs.csv, transfers.csv, summary.json and what audit reads there", "DIR" },
        { "accounting", 0, 0, G_OPTION_ARG_NONE, &command->accounting,
          "also write the run as Torque accounting logs, in DIR/accounting", NULL },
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
    if (simulation_parse(&command->simulation, context, argc, argv, err) < 0)
        return -1;
    if (command->accounting && !command->out)
        return error_set(err, ERR_USAGE, "--accounting needs --out, for the logs go there");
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

static void print_line(const char *line, void *stream)
{
    fputs(line, stream);
}

static int replay(struct replay_arguments *command, const char *const *paths, struct error *err)
{
    const struct api_request request = { .workloads = paths,
                                         .grid_path = command->simulation.grid_path,
                                         .given = command->simulation.given,
                                         .out = command->out,
                                         .accounting = command->accounting,
                                         .calibrate = command->calibrate,
                                         .trace = command->trace,
                                         .trace_line = print_line,
                                         .context = stdout };
    const bool prints_trace = command->trace && !command->out;
    struct progress progress = meter_start(&command->meter);
    struct api_replay *api = api_replay_load(&request, progress, err);

    /* The meter would write over the messages. */
    if (prints_trace && isatty(STDOUT_FILENO))
        progress.report = NULL;

    const int status = api ? api_replay_run(api, progress, err) : -1;

    meter_erase(&command->meter);
    if (api && api_replay_kept_grid(api))
        fprintf(stderr, "pbsgrid: the earlier grid.xml may have your edits, and is kept as %s\n",
                api_replay_kept_grid(api));
    if (status == 0 && !prints_trace) {
        g_autofree char *text = command->json ? api_replay_json(api) : api_replay_table(api);

        fputs(text, stdout);
    }
    api_replay_destroy(api);
    return status;
}

int verb_replay(int argc, char **argv)
{
    struct replay_arguments command = { 0 };
    struct error err = { 0 };
    const bool done = parse_arguments(&command, &argc, &argv, &err) == 0 &&
                      simulation_read_maui(&command.simulation, &err) == 0 &&
                      replay(&command, (const char *const *)argv + 1, &err) == 0;

    simulation_clear(&command.simulation);
    g_free(command.out);
    return done ? EXIT_SUCCESS : verb_fail(&err);
}
