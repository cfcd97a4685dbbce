/* plugins.h - loads policy plug-ins (docs/guides/plugins.md). A plug-in is code, so its path comes
 * only from the user's command line or their own system's store: never from a grid file or a
 * socket. */
#ifndef PBSGRID_GRIDFILE_PLUGINS_H
#define PBSGRID_GRIDFILE_PLUGINS_H

#include "engine/policy_set.h"

#include <glib.h>

/* Zero it to start. It must outlive every use of its policies. */
typedef struct plugins {
    struct policy_set *policies; /* NULL until one is loaded */
    char **paths;                /* absolute, and count of them */
    void **handles;
    size_t count;
} plugins_t;

/* A file that is already loaded is passed over. The message begins "plug-in PATH: ". */
int plugins_load(struct plugins *plugins, const char *path, struct error *err);

void plugins_clear(struct plugins *plugins);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(plugins_t, plugins_clear)

#endif
