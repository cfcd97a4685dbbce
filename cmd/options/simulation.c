#include "cmd/options/simulation.h"

#include "gridfile/grid_file.h"
#include "text/wording.h"

#include <stdio.h>

const char *simulation_option_help(const struct engine_option *option)
{
    g_autoptr(GString) text = g_string_new(option->help);

    for (size_t i = 0; option->choices && option->choices[i]; i++)
        g_string_append_printf(text, i ? ", %s" : ": %s (default)", option->choices[i]->name);
    return g_intern_string(text->str);
}

static void add_option(GOptionContext *context, const struct engine_option *option, char **value)
{
    const GOptionEntry entries[] = {
        { option->name, 0, 0, G_OPTION_ARG_FILENAME, value, simulation_option_help(option),
          option->placeholder },
        { 0 },
    };

    g_option_context_add_main_entries(context, entries, NULL);
}

void simulation_add_plugin_option(GOptionContext *context, GStrv *paths)
{
    const GOptionEntry entries[] = {
        { "plugin", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, (void *)paths,
          "load more policies from this shared object; may be repeated", "FILE.so" },
        { 0 },
    };

    g_option_context_add_main_entries(context, entries, NULL);
}

int simulation_load_plugins(struct plugins *plugins, char *const *paths, struct error *err)
{
    for (; paths && *paths; paths++)
        if (plugins_load(plugins, *paths, err) < 0)
            return -1;
    return 0;
}

void simulation_add_options(struct simulation *simulation, GOptionContext *context, unsigned flags)
{
    const struct engine_option grid = { "grid", "FILE",
                                        flags & SIMULATION_BUILTIN_GRID
                                            ? "the grid file (default: the built-in grid)"
                                            : "the grid file",
                                        NULL };
    size_t count = 0;

    while (settings_option_at(count))
        count++;
    *simulation = (struct simulation){ .flags = flags,
                                       .given = settings_create(),
                                       .arguments = g_new0(char *, count) };
    add_option(context, &grid, &simulation->grid_path);
    add_option(context, &(struct engine_option){ "maui", "FILE", MAUI_OPTION_HELP, NULL },
               &simulation->maui_path);
    simulation_add_plugin_option(context, &simulation->plugin_paths);
    for (size_t i = 0; i < count; i++) {
        const struct engine_option *option = settings_option_at(i);

        if (flags & SIMULATION_WORKLOAD || !settings_is_workload_option(option->name))
            add_option(context, option, &simulation->arguments[i]);
    }
}

int simulation_parse(struct simulation *simulation, GOptionContext *context, int *argc,
                     char ***argv, struct error *err)
{
    if (options_parse(context, argc, argv, err) < 0 ||
        simulation_load_plugins(&simulation->plugins, simulation->plugin_paths, err) < 0)
        return -1;
    settings_allow(simulation->given, simulation->plugins.policies);
    for (size_t i = 0; settings_option_at(i); i++) {
        const char *name = settings_option_at(i)->name;
        const char *value = simulation->arguments[i];

        if (value && settings_set(simulation->given, name, value, NULL, err) < 0)
            return -1;
    }
    return 0;
}

int simulation_read_maui(struct simulation *simulation, struct error *err)
{
    if (!simulation->maui_path)
        return 0;

    struct maui_config *config = maui_config_read(simulation->maui_path, err);

    if (!config)
        return -1;
    settings_set_maui(simulation->given, config);
    maui_config_unref(config);
    return 0;
}

void simulation_tell_of_maui(const struct maui_config *config, const struct topology *grid)
{
    g_autofree char *note = maui_config_note(config, grid);
    g_autofree char *shown = note ? escape_controls(note) : NULL;

    if (shown)
        fprintf(stderr, "pbsgrid: %s\n", shown);
}

int simulation_load(struct simulation *simulation, struct error *err)
{
    if (simulation_read_maui(simulation, err) < 0)
        return -1;

    const struct maui_config *maui = settings_maui(simulation->given);

    simulation->settings = settings_create();
    if (simulation->grid_path || simulation->flags & SIMULATION_BUILTIN_GRID) {
        simulation->topology =
            simulation->grid_path ? grid_file_read(simulation->grid_path, simulation->settings, err)
                                  : grid_file_builtin(simulation->settings, err);
        if (!simulation->topology)
            return -1;
    }
    if (maui && simulation->topology) {
        simulation_tell_of_maui(maui, simulation->topology);
        maui_policy_impose(maui->policy, simulation->topology);
    }
    settings_overlay(simulation->settings, simulation->given);
    return settings_to_options(simulation->settings, &simulation->options, err);
}

void simulation_clear(struct simulation *simulation)
{
    for (size_t i = 0; simulation->arguments && settings_option_at(i); i++)
        g_free(simulation->arguments[i]);
    g_free(simulation->arguments);
    g_free(simulation->maui_path);
    g_free(simulation->grid_path);
    settings_destroy(simulation->given);
    settings_destroy(simulation->settings);
    topology_destroy(simulation->topology);
    g_strfreev(simulation->plugin_paths);
    plugins_clear(&simulation->plugins);
    *simulation = (struct simulation){ 0 };
}
