/* task_start.h - starts one task on one node. Every node is this machine. */
#ifndef PBSGRID_MOM_TASK_START_H
#define PBSGRID_MOM_TASK_START_H

#include "lib/include/tm.h"
#include "mom/run.h"

/* Host and slot count from 0 within the part of that rank. */
struct task_place {
    u_int rank, host;
    tm_node_id slot;
};

struct task_order {
    tm_task_id id;
    struct task_place place;
    GStrv words, variables;
    /* NULL for a task with the job's folder, and its variables besides those above. Otherwise the
     * task has only those above, and starts here unless this is empty. */
    const char *folder;
    const int *streams; /* output and error; -1 for the job's */
};

/* Gives a child that leads a new session, or -1 with errno set. If the program cannot be run, that
 * child says why and exits with 254. */
pid_t task_start(const struct run *run, const struct task_order *order);

#endif
