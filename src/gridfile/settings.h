/* settings.h - the simulation options as text, by name: the engine's, then the workload's.
 * Each is both a command-line option and an attribute of <grid>. */
#ifndef PBSGRID_GRIDFILE_SETTINGS_H
#define PBSGRID_GRIDFILE_SETTINGS_H

#include "engine/options.h"
#include "gridfile/maui_config.h"

struct settings;

/* The one table: the option at index, or NULL past the last. */
const struct engine_option *settings_option_at(size_t index);
/* True for an option that shapes a workload, such as "from", and that the engine never sees. */
bool settings_is_workload_option(const char *name);

struct settings *settings_create(void);
void settings_destroy(struct settings *settings); /* may be NULL */

/* Lets the settings name these policies too. The set is borrowed, and may be NULL. */
void settings_allow(struct settings *settings, const struct policy_set *policies);

/* Copies the value. Returns 0, or -1 (ERR_USAGE) with the settings unchanged, for an unknown name
 * or a value that the engine refuses. A workload option's text is checked where it is used.
 * A policy that a file names is checked by settings_to_options, for it may be a plug-in's.
 * source says where it was written, as "FILE:LINE"; NULL stands for the command line. */
int settings_set(struct settings *settings, const char *name, const char *value, const char *source,
                 struct error *err);

/* Has the site scheduled as that file says, by the discipline "maui" unless the command line has
 * set another. The settings take a reference. */
void settings_set_maui(struct settings *settings, struct maui_config *config);
struct maui_config *settings_maui(const struct settings *settings); /* or NULL */

/* The text as it was set, or NULL when it was not. */
const char *settings_get(const struct settings *settings, const char *name);

/* Sets in base all that is set in over, and allows what that does. */
void settings_overlay(struct settings *base, const struct settings *over);

/* For whoever finds an option's value bad: puts its place before err's message, and makes err
 * ERR_INVALID if it came from a file and ERR_USAGE otherwise. Returns -1. */
int settings_blame(const struct settings *settings, const char *name, struct error *err);

/* Fills options with the defaults and what is set, and checks the combination. A bad one is
 * ERR_INVALID when a file alone is at fault, and otherwise ERR_USAGE. */
int settings_to_options(const struct settings *settings, struct grid_options *options,
                        struct error *err);

/* Visits, in the table's order, every engine option with its effective value in its usual spelling,
 * and then the workload options that are set. The value is borrowed for the call. */
typedef void settings_visitor(const char *name, const char *value, void *context);
void settings_each(const struct settings *settings, settings_visitor *visit, void *context);

#endif
