/* sources.h - the files that a command's paths stand for. */
#ifndef PBSGRID_READ_SOURCES_H
#define PBSGRID_READ_SOURCES_H

#include "lib/base/error.h"

#include <glib.h>
#include <stdbool.h>

struct source {
    char *path;
    bool named; /* by the user, and not just found in a folder */
    bool copy;  /* another source has the same content, gzipped or not */
};

/* paths ends with NULL, and names files, folders or "-". Returns struct source for each file once,
 * in the order of the files' own names. Within a folder it passes over hidden files, links that
 * lead nowhere, and result folders. The caller unrefs the result; NULL on failure. */
GArray *sources_list(const char *const *paths, struct error *err);

/* Without its folder. */
const char *source_name(const struct source *source);

#endif
