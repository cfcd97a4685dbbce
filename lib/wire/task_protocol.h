/* task_protocol.h - the task manager's messages, in Torque's format. */
#ifndef PBSGRID_WIRE_TASK_PROTOCOL_H
#define PBSGRID_WIRE_TASK_PROTOCOL_H

#include "lib/include/tm.h"
#include "lib/wire/dis.h"

/* In a run's folder. It serves what PBS_MOMPORT does, and can carry descriptors. */
#define TASK_SOCKET "tasks"
#define TASK_REQUEST_MAX (4 << 20)
/* Added to the signal, in the status of a task that one has killed. */
#define TASK_SIGNALLED 256

enum task_command {
    TASK_INIT = 100,
    TASK_LIST,
    TASK_SPAWN,
    TASK_SIGNAL,
    TASK_OBIT,
    TASK_RESOURCES,
    TASK_PUBLISH,
    TASK_SUBSCRIBE,
    /* Our own. Tasks that this connection spawns afterwards get only the variables that it sends,
     * start in the folder name, and have the descriptor that comes with this as stream number. */
    TASK_SHARE = 900
};

/* A command has only some of the later members. Nothing is owned. */
struct task_request {
    struct dis_bytes job, cookie;
    int32_t command, event;
    tm_task_id caller;

    tm_node_id node;
    tm_task_id task;
    int32_t number; /* the signal, the stream, or how many of words are arguments */
    struct dis_bytes name, data;
    struct dis_bytes words; /* still as DIS strings: arguments, variables, and an empty one */
};

struct task_reply {
    int32_t event, error;

    int32_t number;        /* the count of slots, the new task, or a status */
    struct dis_bytes ids;  /* still as DIS numbers: the slots, or tasks and then 0 */
    struct dis_bytes data; /* or the parent's job id */
    tm_node_id parent_node;
    tm_task_id parent;
};

void task_request_put(struct dis_buffer *out, const struct task_request *request);
/* An unknown command is read up to its caller. */
struct task_request task_request_get(struct dis_reader *in);

void task_reply_put(struct dis_buffer *out, int32_t command, const struct task_reply *reply);
/* A reply is read in two steps, for only its event says what command it answers. */
struct task_reply task_reply_get_head(struct dis_reader *in);
void task_reply_get_body(struct dis_reader *in, int32_t command, struct task_reply *reply);

#endif
