/* maui_config.h - reads a maui.cfg (docs/reference/site-policy.md). */
#ifndef PBSGRID_GRIDFILE_MAUI_CONFIG_H
#define PBSGRID_GRIDFILE_MAUI_CONFIG_H

#include "resource/topology.h"
#include "text/lines.h"

/* It never changes, so threads may share it. */
struct maui_config {
    char *label; /* the file's name */
    struct site_policy *policy;
    GPtrArray *left_out; /* what bears on scheduling and is not modelled, as "NAME (line 3)" */
};

/* NULL on failure, with "FILE:LINE: cause" in err. */
struct maui_config *maui_config_read(const char *path, struct error *err);
struct maui_config *maui_config_read_lines(struct lines *lines, struct error *err);

/* Both take NULL. */
struct maui_config *maui_config_ref(struct maui_config *config);
void maui_config_unref(struct maui_config *config);

/* A sentence on what is left out, or NULL if nothing is. grid may be NULL; otherwise reservations
 * that hold none of its nodes are named too, and what imposing the file would replace. The caller
 * frees it. */
char *maui_config_note(const struct maui_config *config, const struct topology *grid);

/* Puts a copy of policy in the place of the grid's own. Its hours stay, and so do the credentials
 * and reservations that policy does not name, unless an earlier maui.cfg gave them. */
void maui_policy_impose(const struct site_policy *policy, struct topology *grid);

#endif
