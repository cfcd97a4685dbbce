/* task_start.h - starts and signals one task on this machine. */
#ifndef PBSGRID_MOM_TASK_START_H
#define PBSGRID_MOM_TASK_START_H

#include "lib/include/tm.h"
#include "mom/run.h"

/* Host and slot count from 0 within the part of that rank. */
struct task_place {
    u_int rank, host;
    tm_node_id slot;
};

/* Descriptors of a task's own. */
struct task_streams {
    int input; /* -1 for empty input */
    int outputs[STREAM_COUNT];
};

struct task_order {
    tm_task_id id;
    struct task_place place;
    GStrv words, variables;
    /* NULL for a task with the job's folder, and its variables besides those above. Otherwise the
     * task has only those above, and starts here unless this is empty. */
    const char *folder;
    const int *streams;                /* output and error; -1 for the job's */
    const struct task_streams *opened; /* if not NULL, it has these instead */
    bool is_foreign;                   /* the folder and variables come from another machine */
};

/* Gives a child that leads a new session, or -1 with errno set. If the program cannot be run, that
 * child says why and exits with 254. */
pid_t task_start(const struct run *run, const struct task_order *order);

/* Those that the order and the task's variables call for. Returns -1, with none open, if a port
 * cannot be reached, which the job's error stream is told. */
int task_open_streams(const struct run *run, const struct task_order *order, GStrv variables,
                      struct task_streams *streams);
void task_close_streams(const struct task_streams *streams);

/* To the session that the task leads, or led. */
void task_signal(pid_t pid, bool running, int number);

/* The task manager's status for one of waitpid. */
int32_t task_status_of(int status);

#endif
