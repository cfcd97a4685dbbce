/* tasks.h - a run's tasks, and the answers to the task manager's requests about them.
 *
 * The script of each part is a task, from 1 by rank. A task knows the slots of its own part. */
#ifndef PBSGRID_MOM_TASKS_H
#define PBSGRID_MOM_TASKS_H

#include "lib/wire/task_protocol.h"
#include "mom/run.h"

/* What a connection has asked for and is owed. Zero it to start, and set streams to -1. */
struct task_client {
    struct dis_buffer replies;
    char *folder;              /* NULL until it shares anything */
    int streams[STREAM_COUNT]; /* those that it shares, or -1 */
    u_int machine;             /* the one that it is on */
};

struct tasks *tasks_create(const struct run *run);

/* Adds the reply to the client's, now or when the awaited task ends. Takes *descriptor if the
 * request is for that. False if the connection must be closed after the reply. */
bool tasks_answer(struct tasks *tasks, struct task_client *client,
                  const struct task_request *request, int *descriptor);

/* Drops the client's waits, and frees what it holds. */
void tasks_forget_client(struct tasks *tasks, struct task_client *client);

void tasks_note_script(struct tasks *tasks, u_int rank, pid_t pid);
/* For each child that is reaped, with the status of waitpid. Returns whether it was a task. */
bool tasks_note_end(struct tasks *tasks, pid_t pid, int status);
/* The same for one that a sister tells of. */
bool tasks_note_far_end(struct tasks *tasks, u_int machine, const mom_task_number *ended);

#endif
