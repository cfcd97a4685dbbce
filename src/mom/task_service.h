/* task_service.h - the sockets on which a shepherd serves its job's task manager. A sister only
 * passes on what is said there, for the mother superior to answer. */
#ifndef PBSGRID_MOM_TASK_SERVICE_H
#define PBSGRID_MOM_TASK_SERVICE_H

#include "mom/run.h"

/* Sets the run's cookie, task_port, tasks and task_service, which last as long as the process. A
 * socket that cannot be had is done without, for most jobs need neither. */
void task_service_open(struct run *run);

/* It is readable while task_service_work has something to do. */
int task_service_descriptor(const struct task_service *service);
/* Never blocks. */
void task_service_work(struct task_service *service);

/* For each child that is reaped, with the status of waitpid. */
void task_service_note_end(struct task_service *service, pid_t pid, int status);

/* For what another of the team has sent. */
void task_service_note_far_end(struct task_service *service, u_int machine,
                               const mom_task_number *ended);
void task_service_hear_talk(struct task_service *service, u_int machine, const mom_talk *talk);

#endif
