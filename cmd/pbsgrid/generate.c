#include "cmd/options/parse.h"
#include "cmd/pbsgrid/verbs.h"
#include "results/generated_folder.h"
#include "study/recipe.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

struct generate_arguments {
    char *out;
    char *given[PARAMETER_COUNT];
    struct synthetic spec;
    GString *recipe; /* every parameter, as NAME=VALUE */
};

static int parse_arguments(struct generate_arguments *command, int argc, char **argv,
                           struct error *err)
{
    GOptionEntry entries[PARAMETER_COUNT + 2] = {
        { "out", 0, 0, G_OPTION_ARG_FILENAME, &command->out, "the folder to write to", "DIR" }
    };
    g_autoptr(GPtrArray) helps = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GOptionContext) context = g_option_context_new("--out DIR");

    for (size_t i = 0; i < PARAMETER_COUNT; i++) {
        const struct parameter *parameter = &recipe_parameters[i];

        g_ptr_array_add(helps, g_strdup_printf("%s (%s)", parameter->help, parameter->initial));
        entries[i + 1] = (GOptionEntry){ .long_name = parameter->name,
                                         .arg = G_OPTION_ARG_FILENAME,
                                         .arg_data = &command->given[i],
                                         .description = helps->pdata[i],
                                         .arg_description = parameter->placeholder };
    }
    g_option_context_set_summary(context, "Writes a synthetic grid and job table, DIR/grid.xml and "
                                          "DIR/jobs.csv. Defaults are in brackets.");
    g_option_context_add_main_entries(context, entries, NULL);
    if (options_parse(context, &argc, &argv, err) < 0)
        return -1;
    if (argc > 1 || !command->out || !*command->out)
        return error_set(err, ERR_USAGE,
                         "generate needs --out DIR, and takes only options; see pbsgrid generate "
                         "--help");
    return recipe_read(command->given, &command->spec, command->recipe, err);
}

static void report(const struct generate_arguments *command, const struct topology *grid,
                   int64_t last_submit)
{
    const struct synthetic *spec = &command->spec;
    g_autofree char *grid_path = g_build_filename(command->out, "grid.xml", NULL);
    g_autofree char *jobs_path = g_build_filename(command->out, "jobs.csv", NULL);
    g_autofree char *quoted_grid = g_shell_quote(grid_path);
    g_autofree char *quoted_jobs = g_shell_quote(jobs_path);

    printf("Synthetic grid: %s, sites %d, cores %d, links %d, files %d\n",
           layout_name(spec->layout), grid->site_count, grid->cores, grid->link_count,
           grid->file_count);
    printf("Synthetic jobs: %" PRId64 " over %s, at an offered load of %s\n", spec->jobs,
           describe_time(last_submit).text, format_seconds(spec->load).text);
    printf("Run them with:  pbsgrid replay --grid %s %s\n", quoted_grid, quoted_jobs);
}

static int generate(const struct generate_arguments *command, struct error *err)
{
    struct job_source source;

    if (job_source_init(&source, &command->spec, err) < 0)
        return -1;

    struct topology *grid = synthetic_grid(&command->spec, err);
    const int status =
        grid ? generated_folder_write(command->out, grid, &source, command->recipe->str, err) : -1;

    if (status == 0)
        report(command, grid, (int64_t)source.clock);
    topology_destroy(grid);
    job_source_clear(&source);
    return status;
}

int verb_generate(int argc, char **argv)
{
    struct generate_arguments command = { .recipe = g_string_new(NULL) };
    struct error err = { 0 };
    const bool done =
        parse_arguments(&command, argc, argv, &err) == 0 && generate(&command, &err) == 0;

    for (size_t i = 0; i < PARAMETER_COUNT; i++)
        g_free(command.given[i]);
    g_free(command.out);
    g_string_free(command.recipe, TRUE);
    return done ? EXIT_SUCCESS : verb_fail(&err);
}
