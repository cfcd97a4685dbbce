/* tm.h - the task manager, through which a job starts processes on its nodes.
 *
 * Every call gives TM_SUCCESS or an error of tm_.h, and TM_BADINIT before tm_init. A call with an
 * event only sends its request. Its outputs are written when tm_poll reports that event, and must
 * stay valid until then. One thread at a time may use these calls. */
#ifndef PBS_TM_H
#define PBS_TM_H

#include "tm_.h"

#include <sys/types.h>

#ifdef __cplusplus
extern "C" {
#endif

struct tm_roots {
    tm_task_id tm_me;
    tm_task_id tm_parent; /* TM_NULL_TASK for the job's script */
    int tm_nnodes;        /* slots */
    /* These are always 0, -1 and NULL. */
    int tm_ntasks;
    int tm_taskpoolid;
    tm_task_id *tm_tasklist;
};

typedef struct tm_whattodo {
    int tm_todo;
    tm_task_id tm_what;
    tm_node_id tm_where;
} tm_whattodo_t;

/* Connects to the job's mom. Outside a job it gives TM_EBADENVIRONMENT. After any other result, a
 * second call needs tm_finalize first. */
int tm_init(void *unused, struct tm_roots *roots);
/* Forgets the pending events. Tasks go on. */
int tm_finalize(void);

/* Reports one event, with its request's own result in *error; which must be TM_NULL_EVENT. *event
 * is TM_NULL_EVENT if none is ready and wait is 0, or a signal's handler cut the wait short. With
 * no event pending it gives TM_ENOTFOUND. */
int tm_poll(tm_event_t which, tm_event_t *event, int wait, int *error);

/* An id for each slot, in an array that the caller frees. */
int tm_nodeinfo(tm_node_id **list, int *count);
/* The five words of uname, a colon, and the job's resources as name=value with commas. */
int tm_rescinfo(tm_node_id node, char *text, int size, tm_event_t *event);
/* The tasks that were started on that slot's host. *count may exceed size. */
int tm_taskinfo(tm_node_id node, tm_task_id *list, int size, int *count, tm_event_t *event);

/* argv[0] is looked up on the path. envp, which may be NULL, is added to the job's variables. */
int tm_spawn(int argc, char **argv, char **envp, tm_node_id node, tm_task_id *task,
             tm_event_t *event);

/* A call that takes a task gives TM_ENOTFOUND unless a polled event has named that task. */
int tm_atnode(tm_task_id task, tm_node_id *node);
/* Signals every process of the task's session. */
int tm_kill(tm_task_id task, int number, tm_event_t *event);
/* The event comes when the task has ended. *status is its exit code, or 256 plus the signal. */
int tm_obit(tm_task_id task, int *status, tm_event_t *event);

/* Keeps bytes under the calling task and that name. */
int tm_publish(char *name, void *data, int size, tm_event_t *event);
/* Fetches as many of them as fit. */
int tm_subscribe(tm_task_id task, char *name, void *data, int size, int *full_size,
                 tm_event_t *event);

/* A job here is the descendants of one process, which no other can join. So this needs no tm_init,
 * and gives TM_ENOTIMPLEMENTED for either way of naming a job. */
int tm_adopt(char *job, int how, pid_t pid);

/* These give TM_ENOTIMPLEMENTED, as Torque's do. */
int tm_notify(int number);
int tm_alloc(char *resources, tm_event_t *event);
int tm_dealloc(tm_node_id node, tm_event_t *event);
int tm_create_event(tm_event_t *event);
int tm_destroy_event(tm_event_t *event);
int tm_register(tm_whattodo_t *what, tm_event_t *event);

#ifdef __cplusplus
}
#endif

#endif
