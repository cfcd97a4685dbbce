/* daemon.h - what a process that will serve sockets does first. */
#ifndef PBSGRID_DAEMON_DAEMON_H
#define PBSGRID_DAEMON_DAEMON_H

#include "lib/base/error.h"

#include <stdbool.h>
#include <sys/resource.h>
#include <sys/types.h>

/* Opens any standard stream that the caller closed, so that no socket or store becomes one; allows
 * as many descriptors as it may; and ignores SIGPIPE. */
void daemon_prepare(void);
/* How many descriptors that is. */
unsigned daemon_file_limit(void);

/* What the process had before daemon_prepare. Its jobs get these, and not the daemon's. */
struct inheritance {
    rlim_t file_limit;
    mode_t umask;
};
struct inheritance daemon_inheritance(void);

/* Forks. The daemon gets 0 at once, and still has its caller's standard streams. The parent gets 0
 * when the daemon is ready, or the daemon's exit status if it never is. Either may get -1. */
int daemon_start(bool *is_daemon, struct error *err);
/* From here on, standard error is FOLDER_MESSAGES of the current folder. */
int daemon_announce_ready(struct error *err);

#endif
