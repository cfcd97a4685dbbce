#include "cmd/options/simulation.h"
#include "cmd/pbsgrid/meter.h"
#include "cmd/pbsgrid/verbs.h"

#include "compare/sizing.h"
#include <stdio.h>
#include <stdlib.h>

/* It owns what it points to. */
struct size_arguments {
    GStrv workloads, target_texts;
    char *like;
    gboolean json, calibrate;
    LIST_OF(struct target) targets;
    struct simulation simulation;
};

static int read_targets(struct size_arguments *command, struct error *err)
{
    g_autofree char *joined = command->target_texts ? g_strjoinv(",", command->target_texts) : NULL;
    g_auto(GStrv) texts = g_strsplit(joined ? joined : "", ",", -1);

    for (char **text = texts; *text; text++) {
        struct target target;

        if (target_parse(&target, *text, err) < 0)
            return error_prefix(err, "--target: ");
        LIST_APPEND(command->targets, target);
    }
    if (!command->workloads || command->targets.count == 0)
        return error_set(err, ERR_USAGE,
                         "size needs a workload and a target, as in pbsgrid size accounting/ "
                         "--target p90_wait=1h");
    return 0;
}

static int parse_arguments(struct size_arguments *command, int argc, char **argv, struct error *err)
{
    const GOptionEntry entries[] = {
        { "target", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, (void *)&command->target_texts,
          "as in p90_wait=1h, mean_wait=10m or deadline_satisfaction=95%; may be repeated",
          "MEASURE=VALUE" },
        { "like", 0, 0, G_OPTION_ARG_FILENAME, &command->like,
          "add or remove only nodes with this name, site or property", "NAME" },
        { "calibrate", 0, 0, G_OPTION_ARG_NONE, &command->calibrate,
          "first fit the site's rules to the recorded starts", NULL },
        { "json", 0, 0, G_OPTION_ARG_NONE, &command->json, "print JSON in place of the table",
          NULL },
        { G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, (void *)&command->workloads, NULL,
          "WORKLOAD..." },
        { 0 },
    };
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);

    g_option_context_set_summary(
        context, "Finds the fewest nodes on which a workload meets a target, or says that\n"
                 "no number of nodes does. Nodes come and go in the cluster's own mix.");
    g_option_context_add_main_entries(context, entries, NULL);
    simulation_add_options(&command->simulation, context, SIMULATION_WORKLOAD);
    if (simulation_parse(&command->simulation, context, &argc, &argv, err) < 0)
        return -1;
    return read_targets(command, err);
}

static int search(const struct size_arguments *command, struct error *err)
{
    struct meter meter;
    struct sizing sizing = { .workloads = (const char *const *)command->workloads,
                             .grid_path = command->simulation.grid_path,
                             .given = command->simulation.given,
                             .targets = command->targets.items,
                             .target_count = command->targets.count,
                             .like = command->like,
                             .calibrate = command->calibrate,
                             .progress = meter_start(&meter) };
    const int status = sizing_run(&sizing, err);

    meter_erase(&meter);
    if (status == 0) {
        g_autofree char *text = (command->json ? sizing_json : sizing_table)(&sizing);

        fputs(text, stdout);
    }
    sizing_clear(&sizing);
    return status;
}

int verb_size(int argc, char **argv)
{
    struct size_arguments command = { 0 };
    struct error err = { 0 };
    const bool done = parse_arguments(&command, argc, argv, &err) == 0 &&
                      simulation_read_maui(&command.simulation, &err) == 0 &&
                      search(&command, &err) == 0;

    simulation_clear(&command.simulation);
    LIST_FREE(command.targets);
    g_strfreev(command.workloads);
    g_strfreev(command.target_texts);
    g_free(command.like);
    return done ? EXIT_SUCCESS : verb_fail(&err);
}
