/* tasks.h - what our own commands need of the task manager beyond tm.h. It is not exported. */
#ifndef PBSGRID_TORQUE_TASKS_H
#define PBSGRID_TORQUE_TASKS_H

#include "lib/include/tm.h"

/* As tm_init, and with no need of a network. The tasks that follow have the caller's folder, output
 * and error, and only the variables that tm_spawn is given. */
int tasks_init_sharing(struct tm_roots *roots);

/* The socket to the mom, to wait on once tm_poll has nothing ready. */
int tasks_connection(void);

#endif
