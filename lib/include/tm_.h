/* tm_.h - the types and numbers of the task manager. Programs include tm.h. */
#ifndef PBS_TM_TYPES_H
#define PBS_TM_TYPES_H

/* A slot of the job, from 0, in the order of PBS_NODEFILE. */
typedef int tm_node_id;
#define TM_ERROR_NODE ((tm_node_id)-1)

typedef int tm_host_id;

/* A request that awaits its answer. */
typedef int tm_event_t;
#define TM_NULL_EVENT ((tm_event_t)0)
#define TM_ERROR_EVENT ((tm_event_t)-1)

typedef unsigned int tm_task_id;
#define TM_NULL_TASK ((tm_task_id)0)

/* Several processes of a job may be connected at once, and a program that cannot be started is
 * reported in the job's error file. */
#define TM_MULTIPLE_CONNS 1
#define TM_SPAWN_EXEC_ERROR 1

#define TM_POLL_NOWAIT 0
#define TM_POLL_WAIT 1

#define TM_ADOPT_ALTID 113
#define TM_ADOPT_JOBID 114

#define TM_OKAY 0
#define TM_ERROR 999

#define TM_SUCCESS 0
#define TM_ESYSTEM 17000
#define TM_ENOEVENT 17001
#define TM_ENOTCONNECTED 17002
#define TM_EUNKNOWNCMD 17003
#define TM_ENOTIMPLEMENTED 17004
#define TM_EBADENVIRONMENT 17005
#define TM_ENOTFOUND 17006
#define TM_BADINIT 17007
#define TM_EPERM 17008

#endif
