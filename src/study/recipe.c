#include "study/recipe.h"

#include "workload/workload.h"

#include <string.h>

#define RECIPE_OPENING "synthetic, from pbsgrid generate:"
#define MAX_SITES 10000
#define MAX_DEGREE 100

#define AT(member) offsetof(struct synthetic, member)

const struct parameter recipe_parameters[PARAMETER_COUNT] = {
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

static const char *const layout_names[] = {
    [LAYOUT_TIERED] = "tiered", [LAYOUT_STAR] = "star", [LAYOUT_RANDOM] = "random"
};

const char *layout_name(enum layout layout)
{
    return layout_names[layout];
}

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

int recipe_read(char *const *given, struct synthetic *spec, GString *words, struct error *err)
{
    g_string_assign(words, RECIPE_OPENING);
    for (size_t i = 0; i < PARAMETER_COUNT; i++) {
        const struct parameter *parameter = &recipe_parameters[i];
        const char *text = given[i] ? given[i] : parameter->initial;

        if (read_parameter(parameter, text, spec, err) < 0) {
            err->code = ERR_USAGE;
            return error_prefix(err, "--%s: ", parameter->name);
        }
        if (parameter->offset != AT(degree) || spec->layout == LAYOUT_RANDOM)
            g_string_append_printf(words, " %s=%s", parameter->name, text);
        else if (given[i])
            return error_set(err, ERR_USAGE, "--degree needs --topology random");
    }
    if (spec->site_sigma > 0 && spec->nodes == 1)
        return error_set(err, ERR_USAGE, "--site-sigma needs --nodes above 1, for a site has one");
    return 0;
}

/* A value may hold spaces, so each runs up to the next parameter's name. */
int recipe_recover(const char *grid_text, struct synthetic *spec, struct error *err)
{
    const char *start = strstr(grid_text, RECIPE_OPENING);
    const char *end = start ? strstr(start, " -->") : NULL;

    if (!end)
        return error_set(err, ERR_USAGE, "its grid.xml has lost the comment with the parameters");

    g_autofree char *comment = g_strndup(start, (gsize)(end - start));
    g_autoptr(GString) words = g_string_new(NULL);
    char *given[PARAMETER_COUNT] = { 0 };

    for (int32_t i = PARAMETER_COUNT - 1; i >= 0; i--) {
        g_autofree char *name = g_strdup_printf(" %s=", recipe_parameters[i].name);
        char *at = g_strrstr(comment, name);

        if (at) {
            *at = '\0';
            given[i] = at + strlen(name);
        }
    }
    return recipe_read(given, spec, words, err);
}
