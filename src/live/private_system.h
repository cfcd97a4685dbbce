/* private_system.h - the folder of a system that lasts for one command, and what is left of it. */
#ifndef PBSGRID_LIVE_PRIVATE_SYSTEM_H
#define PBSGRID_LIVE_PRIVATE_SYSTEM_H

#include "lib/base/error.h"

#include <glib.h>

/* Both paths are absolute. Zero it to start. */
typedef struct private_system {
    char *folder;
    char *kept; /* where its logs and undelivered files go at the end; may be NULL */
} private_system_t;

/* Makes its folder in the temporary one. keep may be NULL; if it already holds what an earlier run
 * left, the first free one of keep/2, keep/3... is taken. */
int private_system_make(struct private_system *system, const char *keep, struct error *err);
void private_system_clear(struct private_system *system); /* frees memory only */
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(private_system_t, private_system_clear)

/* Once it is up: this process's environment, changed to lead to it and to the commands in programs.
 * The caller owns the result. NULL on failure. */
GStrv private_system_environment(const struct private_system *system, const char *programs,
                                 struct error *err);

/* Stops the server, and waits until the moms have ended the jobs and delivered their output. */
int private_system_stop(const struct private_system *system, struct error *err);

/* Once it has stopped: removes all but what is to be kept, and undelivered output. notes gets a
 * line for each thing that its user would otherwise miss. If keeping fails, nothing is removed. */
int private_system_remove(const struct private_system *system, GPtrArray *notes, struct error *err);

#endif
