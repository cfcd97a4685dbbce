#include "cmd/options/simulation.h"
#include "cmd/pbsgrid/place_output.h"
#include "cmd/pbsgrid/printing.h"
#include "cmd/pbsgrid/verbs.h"
#include "engine/options.h"
#include "src/place/placement.h"
#include "workload/read/workload_read.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PLACE_FORMAT 1

/* What every script is placed under. */
struct place_setup {
    struct scene scene;
    struct grid_options options;
    bool all_models;
    char **qsub;
};

static bool place_workflow(const struct place_setup *setup, const char *path, size_t count,
                           json_t *scripts)
{
    struct workflow_placement placement;
    const bool placed =
        workflow_placement_evaluate(&placement, path, &setup->scene, &setup->options, count);

    if (placement.workload && *setup->qsub)
        workload_warn(placement.workload, "--qsub is ignored for a workflow");
    if (scripts)
        json_array_append_new(scripts, workflow_placement_json(&placement));
    else
        workflow_placement_print(&placement);
    workflow_placement_clear(&placement);
    return placed;
}

/* Prints the result, or adds it to scripts if that is not NULL. Returns whether any model placed
 * it. */
static bool place_script(const struct place_setup *setup, const char *path, json_t *scripts)
{
    size_t count = 1;

    while (setup->all_models && engine_model_at((size_t)count))
        count++;

    if (workload_file_is_workflow(path))
        return place_workflow(setup, path, count, scripts);

    g_autofree struct placement *placements = g_new(struct placement, count);
    struct grid_options options = setup->options;
    struct candidate candidate;
    bool placed = false;

    candidate_read(&candidate, path, setup->qsub);
    for (size_t i = 0; i < count; i++) {
        if (setup->all_models)
            options.model = engine_model_at((size_t)i);
        placement_evaluate(&placements[i], &candidate, &setup->scene, &options);
        placed = placed || !placements[i].refusal.refused;
    }
    if (scripts)
        json_array_append_new(scripts, placement_json(&candidate, placements, count));
    else
        placement_print(&candidate, placements, count);
    for (size_t i = 0; i < count; i++)
        placement_clear(&placements[i]);
    candidate_clear(&candidate);
    return placed;
}

static int place_scripts(const struct place_setup *setup, char **paths, bool json)
{
    json_t *scripts = json ? json_array() : NULL;
    int placed = 0;
    int count = 0;

    for (; paths[count]; count++) {
        if (count && !json)
            putchar('\n');
        placed += place_script(setup, paths[count], scripts);
    }
    if (json) {
        print_json(json_pack("{si si si so}", "format", PLACE_FORMAT, "placed", placed, "refused",
                             count - placed, "scripts", scripts));
    } else if (count > 1) {
        printf("\n%d placed, %d refused\n", placed, count - placed);
    }
    return placed == count ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int place_behind_scripts(struct place_setup *setup, char **behind, char **paths, bool json)
{
    const int32_t count = (int32_t)g_strv_length(behind);
    g_autofree struct candidate *ahead = g_new(struct candidate, (gsize)count);
    char *const no_options[] = { NULL };
    int status = EXIT_SUCCESS;

    for (int32_t i = 0; i < count; i++) {
        struct script_refusal *refusal = &ahead[i].refusal;

        candidate_read(&ahead[i], behind[i], no_options);
        if (!refusal->refused)
            continue;
        if (refusal->line)
            error_prefix(&refusal->cause, "line %d: ", refusal->line);
        fprintf(stderr, "pbsgrid: --behind %s: %s\n", behind[i], refusal->cause.message);
        status = EXIT_FAILURE;
    }
    setup->scene.ahead = ahead;
    setup->scene.ahead_count = count;
    if (status == EXIT_SUCCESS)
        status = place_scripts(setup, paths, json);
    for (int32_t i = 0; i < count; i++)
        candidate_clear(&ahead[i]);
    return status;
}

/* All that --behind names and that is no script makes one workload, as for replay. */
static int place_behind(struct place_setup *setup, char **behind, char **paths, bool json)
{
    g_autoptr(GPtrArray) scripts = g_ptr_array_new();
    g_autoptr(GPtrArray) loads = g_ptr_array_new();
    struct error err = { 0 };

    for (; behind && *behind; behind++)
        g_ptr_array_add(workload_path_is_workload(*behind) ? loads : scripts, *behind);
    g_ptr_array_add(scripts, NULL);
    if (loads->len == 0)
        return place_behind_scripts(setup, (char **)scripts->pdata, paths, json);
    g_ptr_array_add(loads, NULL);

    struct settings *none = settings_create();
    struct workload *workload = workload_read((const char *const *)loads->pdata,
                                              setup->scene.topology, (struct progress){ 0 }, &err);
    struct study *study =
        workload ? study_create(workload, setup->scene.topology, none, &err) : NULL;

    setup->scene.load = study;
    for (guint i = 0; study && i < workload->warnings->len; i++)
        fprintf(stderr, "pbsgrid: --behind: %s\n", (const char *)workload->warnings->pdata[i]);
    if (!study)
        error_prefix(&err, "--behind: ");

    const int status =
        study ? place_behind_scripts(setup, (char **)scripts->pdata, paths, json) : verb_fail(&err);

    study_destroy(study);
    workload_destroy(workload);
    settings_destroy(none);
    return status;
}

int verb_place(int argc, char **argv)
{
    gboolean json = false;
    g_autofree char *qsub = NULL;
    g_auto(GStrv) paths = NULL;
    g_auto(GStrv) behind = NULL;
    const GOptionEntry entries[] = {
        { "json", 0, 0, G_OPTION_ARG_NONE, &json, "print JSON, for programs", NULL },
        { "qsub", 0, 0, G_OPTION_ARG_FILENAME, &qsub, "qsub options, which beat the scripts' own",
          "'OPTIONS'" },
        { "behind", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &behind,
          "submit this script or workload first, so that the grid is busy; may be repeated",
          "FILE" },
        { G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &paths, NULL, "SCRIPT..." },
        { 0 },
    };
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_auto(simulation_t) simulation = { 0 };
    struct error err = { 0 };

    g_option_context_set_summary(
        context,
        "Says where and when each PBS script, Globus RSL file or workflow would run, and\n"
        "why: under all four models, unless --model or the grid file names one. It runs nothing.");
    g_option_context_add_main_entries(context, entries, NULL);
    simulation_add_options(&simulation, context, SIMULATION_BUILTIN_GRID);
    if (simulation_parse(&simulation, context, &argc, &argv, &err) < 0)
        return verb_fail(&err);
    if (!paths) {
        error_set(&err, ERR_USAGE, "place needs a script, or - for standard input");
        return verb_fail(&err);
    }

    g_auto(GStrv) options = candidate_split_options(qsub, &err);

    if (!options || simulation_load(&simulation, &err) < 0)
        return verb_fail(&err);

    struct place_setup setup = {
        .scene = { .topology = simulation.topology, .epoch = g_get_real_time() / SECOND * SECOND },
        .options = simulation.options,
        .all_models = !settings_get(simulation.settings, "model"),
        .qsub = options,
    };

    return place_behind(&setup, behind, paths, json);
}
