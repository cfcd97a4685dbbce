/* launch.h - starts a run's processes, each in a session of its own. These return the process id,
 * or -1 with errno set. A child that cannot start says why in the job's error stream. */
#ifndef PBSGRID_MOM_LAUNCH_H
#define PBSGRID_MOM_LAUNCH_H

#include "mom/run.h"

#define EXIT_NO_SHELL 254

pid_t launch_part(const struct run *run, u_int rank);

/* A prologue or an epilogue. words ends with NULL. */
pid_t launch_hook(const struct run *run, const char *const *words, int failure_status);

/* All the variables that the script of that part starts with. */
GStrv launch_environment(const struct run *run, u_int rank);

/* Puts this machine's commands on PATH. It takes the environment, as g_environ_setenv does. */
GStrv launch_find_commands(const struct run *run, GStrv environment);

/* Turns a new child into the program, which is looked up on the environment's PATH. folder is NULL
 * for the job's. */
G_NORETURN void launch_become_task(const struct run *run, GStrv words, GStrv environment,
                                   const char *folder);

#endif
