/* simulation.h - --grid and the simulation options, for every verb that takes them.
 *
 *     g_auto(simulation_t) simulation = { 0 };
 *
 *     simulation_add_options(&simulation, context, SIMULATION_BUILTIN_GRID);
 *     if (simulation_parse(&simulation, context, &argc, &argv, &err) < 0 ||
 *         simulation_load(&simulation, &err) < 0)
 *         return verb_fail(&err);
 */
#ifndef PBSGRID_OPTIONS_SIMULATION_H
#define PBSGRID_OPTIONS_SIMULATION_H

#include "cmd/options/parse.h"
#include "gridfile/plugins.h"
#include "gridfile/settings.h"
#include "resource/topology.h"

#define MAUI_OPTION_HELP "schedule as that maui.cfg says"

enum simulation_flags {
    SIMULATION_WORKLOAD = 1 << 0,     /* offer the workload options too */
    SIMULATION_BUILTIN_GRID = 1 << 1, /* without --grid use the built-in grid, and not none */
};

/* It owns what it points to; a verb may take a member and leave NULL. */
typedef struct simulation {
    unsigned flags;
    char **arguments;   /* private: where the context puts each option's text */
    GStrv plugin_paths; /* private */
    /* What the user gave, once the command line is parsed: */
    char *grid_path; /* NULL without --grid */
    char *maui_path; /* NULL without --maui */
    struct plugins plugins;
    struct settings *given;
    /* After simulation_load: */
    struct topology *topology; /* NULL when there is no grid */
    struct settings *settings; /* the grid's attributes, under what was given */
    struct grid_options options;
} simulation_t;

/* Starts a simulation, which must stay where it is until the context has parsed. */
void simulation_add_options(struct simulation *simulation, GOptionContext *context, unsigned flags);

/* --plugin alone, for a verb that has no simulation. The caller frees the paths, which may be NULL.
 */
void simulation_add_plugin_option(GOptionContext *context, GStrv *paths);
int simulation_load_plugins(struct plugins *plugins, char *const *paths, struct error *err);

/* The result lasts as long as the program, for a context only borrows its entries' texts. */
const char *simulation_option_help(const struct engine_option *option);

/* options_parse, which also loads the plug-ins and checks each simulation option. */
int simulation_parse(struct simulation *simulation, GOptionContext *context, int *argc,
                     char ***argv, struct error *err);

/* Reads the file of --maui, if there is one, into the given settings. */
int simulation_read_maui(struct simulation *simulation, struct error *err);
/* Says on standard error what is left out of the file. grid may be NULL. */
void simulation_tell_of_maui(const struct maui_config *config, const struct topology *grid);

/* Reads the grid and the file of --maui, and merges and checks the options. */
int simulation_load(struct simulation *simulation, struct error *err);

void simulation_clear(struct simulation *simulation); /* may be all zero */
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(simulation_t, simulation_clear)

#endif
