/* launch.h - starts a run's processes, each in a session of its own. These return the process id,
 * or -1 with errno set. A child that cannot start says why in the job's error stream. */
#ifndef PBSGRID_MOM_LAUNCH_H
#define PBSGRID_MOM_LAUNCH_H

#include "mom/run.h"

pid_t launch_part(const struct run *run, u_int rank);

/* A prologue or an epilogue. words ends with NULL. */
pid_t launch_hook(const struct run *run, const char *const *words, int failure_status);

#endif
