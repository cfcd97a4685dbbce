#include "cmd/options/parse.h"
#include "cmd/pbsgrid/verbs.h"
#include "results/generated_folder.h"
#include "workload/workload.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define MAX_SITES 10000
#define MAX_DEGREE 100

enum parameter_kind {
    KIND_LAYOUT,
    KIND_COUNT,
    KIND_TIME,
    KIND_FACTOR,
    KIND_SIZE,
    KIND_SIGMA,
    KIND_DATA
};

#define AT(member) offsetof(struct synthetic, member)

/* An optional one takes "none", which leaves its member 0. */
static const struct parameter {
    const char *name, *placeholder, *initial, *help;
    enum parameter_kind kind;
    bool optional;
    size_t offset;
    int64_t min, max;
} parameters[] = {
    { "topology", "NAME", "tiered", "tiered, star or random", KIND_LAYOUT, false, 0, 0, 0 },
    { "sites", "N", "10", "sites with nodes", KIND_COUNT, false, AT(sites), 1, MAX_SITES },
    { "nodes", "N", "2", "nodes of each site", KIND_COUNT, false, AT(nodes), 1,
      TOPOLOGY_MAX_NODES },
    { "cores", "N", "8", "cores of each node", KIND_COUNT, false, AT(cores), 1,
      TOPOLOGY_MAX_CORES },
    { "site-sigma", "X", "0", "makes the sites' nodes lognormal, with --nodes as the mean",
      KIND_SIGMA, false, AT(site_sigma), 0, 0 },
    { "degree", "N", "3", "a random topology's mean links per site", KIND_COUNT, false, AT(degree),
      2, MAX_DEGREE },
    { "jobs", "N", "1000", "how many jobs", KIND_COUNT, false, AT(jobs), 1, WORKLOAD_MAX_JOBS },
    { "load", "X", "0.7", "the work offered, as a share of the grid's cores", KIND_FACTOR, false,
      AT(load), 1, INT64_MAX },
    { "runtime", "TIME", "1h", "the mean run time", KIND_TIME, false, AT(runtime), SECOND,
      INT64_MAX },
    { "overestimate", "X", "1", "walltime over run time", KIND_FACTOR, false, AT(overestimate),
      FACTOR_ONE, INT64_MAX },
    { "job-cores", "N", "1", "a job has a power of two of cores, up to this", KIND_COUNT, false,
      AT(widest), 1, SHAPE_MAX_CORES },
    { "users", "N", "10", "how many users", KIND_COUNT, false, AT(users), 1, WORKLOAD_MAX_JOBS },
    { "slack", "X", "3", "deadline over walltime, or none", KIND_FACTOR, true, AT(slack), 1,
      INT64_MAX },
    { "data", "SPEC", "files=500,size=2gb,per-job=3,popularity=zipf",
      "inputs, links and storage, or none", KIND_DATA, true, 0, 0, 0 },
    { "outputs", "SIZE", "none", "what each job writes to the archive", KIND_SIZE, true, AT(output),
      0, INT64_MAX },
    { "seed", "N", "1", "of all that is random", KIND_COUNT, false, AT(seed), 0, INT64_MAX },
};

#define PARAMETER_COUNT G_N_ELEMENTS(parameters)

static const char *const layout_names[] = {
    [LAYOUT_TIERED] = "tiered", [LAYOUT_STAR] = "star", [LAYOUT_RANDOM] = "random"
};

struct generate_arguments {
    char *out;
    char *given[PARAMETER_COUNT];
    struct synthetic spec;
    GString *recipe; /* every parameter, as NAME=VALUE */
};

static int read_layout(const char *text, enum layout *layout, struct error *err)
{
    for (*layout = 0; *layout < G_N_ELEMENTS(layout_names); ++*layout)
        if (g_ascii_strcasecmp(text, layout_names[*layout]) == 0)
            return 0;
    return error_set(err, ERR_USAGE, "\"%s\" is not one of tiered, star, random", text);
}

static int read_parameter(const struct parameter *parameter, const char *text,
                          struct synthetic *spec, struct error *err)
{
    const bool none = parameter->optional && g_ascii_strcasecmp(text, "none") == 0;

    if (parameter->kind == KIND_LAYOUT)
        return read_layout(text, &spec->layout, err);
    if (parameter->kind == KIND_DATA) {
        spec->has_inputs = !none;
        return data_spec_parse(&spec->data, none ? "" : text, err);
    }
    if (none)
        return 0;

    int64_t *value = G_STRUCT_MEMBER_P(spec, parameter->offset);

    if (parameter->kind == KIND_COUNT)
        return parse_integer(text, parameter->min, parameter->max, value, err);
    if (parameter->kind == KIND_SIGMA)
        return parse_sigma(text, value, err);
    if (parameter->kind == KIND_SIZE)
        return parse_size(text, value, err);
    if ((parameter->kind == KIND_TIME ? parse_time : parse_factor)(text, value, err) < 0)
        return -1;
    if (*value < parameter->min)
        return error_set(err, ERR_USAGE, "\"%s\" is below the least, %s", text,
                         format_seconds(parameter->min).text);
    return 0;
}

static int read_parameters(struct generate_arguments *command, struct error *err)
{
    for (size_t i = 0; i < PARAMETER_COUNT; i++) {
        const struct parameter *parameter = &parameters[i];
        const char *text = command->given[i] ? command->given[i] : parameter->initial;

        if (read_parameter(parameter, text, &command->spec, err) < 0) {
            err->code = ERR_USAGE;
            return error_prefix(err, "--%s: ", parameter->name);
        }
        if (parameter->offset != AT(degree) || command->spec.layout == LAYOUT_RANDOM)
            g_string_append_printf(command->recipe, " %s=%s", parameter->name, text);
        else if (command->given[i])
            return error_set(err, ERR_USAGE, "--degree needs --topology random");
    }
    if (command->spec.site_sigma > 0 && command->spec.nodes == 1)
        return error_set(err, ERR_USAGE, "--site-sigma needs --nodes above 1, for a site has one");
    return 0;
}

static int parse_arguments(struct generate_arguments *command, int argc, char **argv,
                           struct error *err)
{
    GOptionEntry entries[PARAMETER_COUNT + 2] = {
        { "out", 0, 0, G_OPTION_ARG_FILENAME, &command->out, "the folder to write to", "DIR" }
    };
    g_autoptr(GPtrArray) helps = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GOptionContext) context = g_option_context_new("--out DIR");

    for (size_t i = 0; i < PARAMETER_COUNT; i++) {
        const struct parameter *parameter = &parameters[i];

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
    return read_parameters(command, err);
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
           layout_names[spec->layout], grid->site_count, grid->cores, grid->link_count,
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
    struct generate_arguments command = { .recipe =
                                              g_string_new("synthetic, from pbsgrid generate:") };
    struct error err = { 0 };
    const bool done =
        parse_arguments(&command, argc, argv, &err) == 0 && generate(&command, &err) == 0;

    for (size_t i = 0; i < PARAMETER_COUNT; i++)
        g_free(command.given[i]);
    g_free(command.out);
    g_string_free(command.recipe, TRUE);
    return done ? EXIT_SUCCESS : verb_fail(&err);
}
