#include "live/setup.h"

#include "gridfile/grid_clock.h"
#include "gridfile/grid_file.h"
#include "gridfile/grid_xml.h"
#include "live/plain_cluster.h"

#include <string.h>

/* Files are named after job ids, so this is less than a host name's 253. */
#define NAME_MAX_LENGTH 200
#define EMPTY_GRID \
    "<grid name='empty'><site name='local'><storage name='local-disk'/></site></grid>"

int setup_check_name(const char *name, struct error *err)
{
    const size_t length = strlen(name);

    if (!g_ascii_isalnum(name[0]) || length > NAME_MAX_LENGTH ||
        strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_.") != length ||
        strstr(name, "..") || name[length - 1] == '.')
        return error_set(err, ERR_USAGE,
                         "--name takes a host name of up to %d letters, digits, hyphens and "
                         "underscores, with dots between its parts, not \"%s\"",
                         NAME_MAX_LENGTH, name);
    return 0;
}

static bool next_parameter(GBytes *parameters, const char *name, struct packed_entry *entry)
{
    while (packed_next(parameters, entry))
        if (entry->resource && strcmp(entry->name, name) == 0)
            return true;
    return false;
}

static int load_plugins(struct setup *setup, GBytes *parameters, struct settings *settings,
                        struct error *err)
{
    struct error cause;

    for (struct packed_entry entry = { 0 }; next_parameter(parameters, SETUP_PLUGIN, &entry);)
        if (plugins_load(&setup->plugins, entry.resource, &cause) < 0)
            return error_set(err, cause.code,
                             "the system needs the %s; put it back, or use another --dir",
                             cause.message);
    settings_allow(settings, setup->plugins.policies);
    return 0;
}

static int read_grid(struct setup *setup, GBytes *parameters, struct settings *settings,
                     struct error *err)
{
    const char *grid = packed_value(parameters, SETUP_GRID, NULL);
    const char *policy = packed_value(parameters, SETUP_POLICY, NULL);
    const char *nodes = packed_value(parameters, SETUP_NODES, NULL);

    if (!grid && setup->empty)
        grid = EMPTY_GRID;
    setup->topology = nodes  ? plain_cluster_grid(nodes, err)
                      : grid ? grid_file_parse(grid, "the system's grid", settings, err)
                             : grid_file_builtin(settings, err);
    if (!setup->topology || (policy && grid_file_impose_policy(setup->topology, policy, err) < 0))
        return -1;
    for (struct packed_entry entry = { 0 }; next_parameter(parameters, SETUP_OPTION, &entry);)
        if (settings_set(settings, entry.resource, entry.value, NULL, err) < 0)
            return -1;
    if (setup->dialect == DIALECT_OPENPBS && !settings_get(settings, "discipline") &&
        settings_set(settings, "discipline", "greedy", NULL, err) < 0)
        return -1;
    if (settings_to_options(settings, &setup->options, err) < 0)
        return -1;
    setup->options.timeline_from_start = true;
    setup->topology->rules.clock = grid_clock_own_zone(0);
    return 0;
}

int setup_read(struct setup *setup, GBytes *parameters, struct error *err)
{
    const char *name = packed_value(parameters, SETUP_NAME, NULL);
    const char *rules = packed_value(parameters, SETUP_RULES, NULL);
    const char *dialect = packed_value(parameters, SETUP_DIALECT, NULL);

    if (dialect && dialect_parse(dialect, &setup->dialect, err) < 0)
        return -1;

    struct settings *settings = settings_create();

    setup->name = g_strdup(name ? name : DEFAULT_SERVER_NAME);
    setup->short_name = g_strndup(setup->name, strcspn(setup->name, "."));
    setup->empty = packed_value(parameters, SETUP_EMPTY, NULL) != NULL;
    setup->execute = packed_value(parameters, SETUP_EXECUTE, NULL) != NULL;
    setup->skips_profile = packed_value(parameters, SETUP_NO_PROFILE, NULL) != NULL;
    setup->lenient = rules ? strcmp(rules, "lenient") == 0
                           : setup->dialect == DIALECT_TORQUE && !setup->empty &&
                                 !packed_value(parameters, SETUP_GRID, NULL);

    const int result = load_plugins(setup, parameters, settings, err) < 0
                           ? -1
                           : read_grid(setup, parameters, settings, err);
    settings_destroy(settings);
    return result;
}

const char *setup_rules(const struct setup *setup)
{
    return setup->lenient ? "lenient" : "strict";
}

json_t *setup_options_json(const struct setup *setup)
{
    json_t *json = json_object();
    const struct engine_option *option;

    for (size_t i = 0; (option = engine_option_at(i)); i++)
        if (*engine_options_get(&setup->options, option->name).text)
            json_object_set_new(
                json, option->name,
                json_string(engine_options_get(&setup->options, option->name).text));
    return json;
}

GBytes *setup_write(const struct setup *setup)
{
    g_auto(attribute_list_t) parameters = { 0 };
    g_autofree char *grid = grid_xml_format(setup->topology, NULL, NULL);
    const struct engine_option *option;

    list_add(&parameters, SETUP_NAME, NULL, setup->name);
    list_add(&parameters, SETUP_DIALECT, NULL, dialect_name(setup->dialect));
    list_add(&parameters, SETUP_RULES, NULL, setup_rules(setup));
    list_add(&parameters, SETUP_GRID, NULL, grid);
    if (setup->execute)
        list_add(&parameters, SETUP_EXECUTE, NULL, "");
    if (setup->skips_profile)
        list_add(&parameters, SETUP_NO_PROFILE, NULL, "");
    if (setup->empty)
        list_add(&parameters, SETUP_EMPTY, NULL, "");
    for (size_t i = 0; i < setup->plugins.count; i++)
        list_add(&parameters, SETUP_PLUGIN, setup->plugins.paths[i], "");
    for (size_t i = 0; (option = engine_option_at(i)); i++)
        list_add(&parameters, SETUP_OPTION, option->name,
                 engine_options_get(&setup->options, option->name).text);
    return packed_from_list(&parameters);
}

static int options_agree(const struct setup *setup, GBytes *parameters, struct error *err)
{
    for (struct packed_entry entry = { 0 }; next_parameter(parameters, SETUP_OPTION, &entry);) {
        struct grid_options asked = setup->options;

        if (engine_options_set(&asked, entry.resource, entry.value, err) < 0)
            return -1;

        const struct option_text present = engine_options_get(&setup->options, entry.resource);
        if (strcmp(present.text, engine_options_get(&asked, entry.resource).text) != 0)
            return error_set(err, ERR_STATE, "the system was made with --%s %s, not %s",
                             entry.resource, present.text, entry.value);
    }
    return 0;
}

static int plugins_agree(const struct setup *setup, GBytes *parameters, struct error *err)
{
    for (struct packed_entry entry = { 0 }; next_parameter(parameters, SETUP_PLUGIN, &entry);) {
        size_t i = 0;

        while (i < setup->plugins.count && strcmp(setup->plugins.paths[i], entry.resource) != 0)
            i++;
        if (i == setup->plugins.count)
            return error_set(err, ERR_STATE, "the system was made without --plugin %s",
                             entry.resource);
    }
    return 0;
}

/* Whether imposing it would change nothing. */
static bool has_policy(const struct setup *setup, const char *policy)
{
    struct topology *asked = topology_copy(setup->topology, NULL);
    g_autofree char *before = grid_xml_format_policy(asked->rules.policy);
    const bool read = grid_file_impose_policy(asked, policy, NULL) == 0;
    g_autofree char *after = grid_xml_format_policy(asked->rules.policy);

    topology_destroy(asked);
    return read && strcmp(before, after) == 0;
}

static bool has_nodes(const struct setup *setup, const char *nodes)
{
    struct plain_cluster cluster;

    return plain_cluster_parse(nodes, &cluster, NULL) == 0 &&
           plain_cluster_is(cluster, setup->topology);
}

int setup_agrees(const struct setup *setup, GBytes *parameters, struct error *err)
{
    const char *name = packed_value(parameters, SETUP_NAME, NULL);
    const char *rules = packed_value(parameters, SETUP_RULES, NULL);
    const char *grid = packed_value(parameters, SETUP_GRID, NULL);
    const char *policy = packed_value(parameters, SETUP_POLICY, NULL);
    const char *dialect = packed_value(parameters, SETUP_DIALECT, NULL);
    const char *nodes = packed_value(parameters, SETUP_NODES, NULL);
    g_autofree char *own_grid = grid ? grid_xml_format(setup->topology, NULL, NULL) : NULL;

    if (name && strcmp(name, setup->name) != 0)
        error_set(err, ERR_STATE, "the system was made with --name %s, not %s", setup->name, name);
    else if (dialect && strcmp(dialect, dialect_name(setup->dialect)) != 0)
        error_set(err, ERR_STATE, "the system was made with --dialect %s, not %s",
                  dialect_name(setup->dialect), dialect);
    else if (rules && strcmp(rules, setup_rules(setup)) != 0)
        error_set(err, ERR_STATE, "the system was made with --%s, not --%s", setup_rules(setup),
                  rules);
    else if (packed_value(parameters, SETUP_EMPTY, NULL) && !setup->empty)
        error_set(err, ERR_STATE, "the system was made without --empty");
    else if (packed_value(parameters, SETUP_EXECUTE, NULL) && !setup->execute)
        error_set(err, ERR_STATE, "the system was made without --execute");
    else if (packed_value(parameters, SETUP_NO_PROFILE, NULL) && !setup->skips_profile)
        error_set(err, ERR_STATE, "the system was made without --no-profile");
    else if (policy && !has_policy(setup, policy))
        error_set(err, ERR_STATE, "the system was made with another policy than --maui gives");
    else if (nodes && !has_nodes(setup, nodes))
        error_set(err, ERR_STATE, "the system was made with other nodes than --nodes %s", nodes);
    else if (g_strcmp0(grid, own_grid) != 0)
        error_set(err, ERR_STATE, "the system was made with another grid than --grid gives");
    else if (plugins_agree(setup, parameters, err) == 0 &&
             options_agree(setup, parameters, err) == 0)
        return 0;

    const struct error cause = *err;
    return error_set(err, cause.code, "%s; for a new system, use another --dir", cause.message);
}

void setup_clear(struct setup *setup)
{
    g_free(setup->name);
    g_free(setup->short_name);
    topology_destroy(setup->topology);
    plugins_clear(&setup->plugins);
    *setup = (struct setup){ 0 };
}
