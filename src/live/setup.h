/* setup.h - what is fixed when a live system is made: its name, rules, grid and options.
 *
 * What the user asks of "pbsgrid up" is a list of parameters, which can travel to a running server:
 * the SETUP_* names, with an option's name as the resource of SETUP_OPTION. Any may be absent. */
#ifndef PBSGRID_LIVE_SETUP_H
#define PBSGRID_LIVE_SETUP_H

#include "batch/attributes/packed.h"
#include "engine/options.h"
#include "gridfile/plugins.h"
#include "lib/base/dialect.h"
#include "resource/topology.h"
#include <jansson.h>

#define SETUP_NAME "name"
#define SETUP_DIALECT "dialect"
#define SETUP_RULES "rules"   /* "strict" or "lenient" */
#define SETUP_GRID "grid"     /* as grid_xml_format writes it, without settings */
#define SETUP_NODES "nodes"   /* COUNTxCORES, in place of SETUP_GRID */
#define SETUP_POLICY "policy" /* of --maui, as grid_xml_format_policy writes it */
#define SETUP_EMPTY "empty"   /* start with no queue, and no node but those of SETUP_GRID */
#define SETUP_EXECUTE "execute"
#define SETUP_NO_PROFILE "no-profile"
#define SETUP_OPTION "option"
#define SETUP_PLUGIN "plugin"           /* its resource is an absolute path */
#define SETUP_CLOCK "clock"             /* not part of the set-up, for it may change */
#define SETUP_MAX_RUNNING "max-running" /* likewise */

#define DEFAULT_SERVER_NAME "pbsgrid"

struct setup {
    char *name;
    char *short_name; /* up to its first dot */
    enum dialect dialect;
    bool lenient, empty, execute, skips_profile;
    struct topology *topology; /* as it was made; system->nodes has the present one */
    struct grid_options options;
    struct plugins plugins;
};

/* Returns 0, or -1 (ERR_USAGE) for a name that job ids cannot carry. */
int setup_check_name(const char *name, struct error *err);

/* Fills an empty set-up from packed parameters, with defaults for those absent. Clear it either
 * way. It loads plug-ins, so never give it parameters that came over a socket. */
int setup_read(struct setup *setup, GBytes *parameters, struct error *err);
/* Parameters that leave nothing to defaults, which a later version might change. */
GBytes *setup_write(const struct setup *setup);

/* Returns -1, with the reason, if a parameter contradicts the set-up. */
int setup_agrees(const struct setup *setup, GBytes *parameters, struct error *err);

const char *setup_rules(const struct setup *setup);
json_t *setup_options_json(const struct setup *setup); /* an object of texts, by name */
void setup_clear(struct setup *setup);

#endif
