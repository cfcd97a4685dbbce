/* far_tasks.h - tasks that run on another machine than the mother superior's. */
#ifndef PBSGRID_MOM_FAR_TASKS_H
#define PBSGRID_MOM_FAR_TASKS_H

#include "mom/task_start.h"

/* ---- For the mother superior ---- */

/* Has that sister start it, and joins its streams to those that it would have had here. -1 if a
 * port that it names cannot be reached, which the job's error stream is told. */
int far_task_order(const struct run *run, u_int machine, const struct task_order *order);

/* ---- For a sister ---- */

void far_task_start(const struct run *run, const mom_spawn *spawn);
void far_task_signal(const struct run *run, tm_task_id id, int number);

/* For each child that is reaped, with the status of waitpid; and for all, after a sweep. */
void far_tasks_note_end(const struct run *run, pid_t pid, int status);
void far_tasks_note_sweep(const struct run *run);

/* Tells of each that has ended, once what it wrote has arrived. */
void far_tasks_tell_ends(const struct run *run);

#endif
