/* preemption.h - jobs of some queues take the nodes of running jobs of others, which are requeued
 * or suspended. It frames the pass of any discipline. */
#ifndef PBSGRID_SCHEDULE_PREEMPTION_H
#define PBSGRID_SCHEDULE_PREEMPTION_H

#include "grid/state/job.h"
#include "grid/state/run_queue.h"

/* Before the discipline: starts the jobs for which real processes have made room since, and resumes
 * the suspended jobs whose nodes are free. */
void preemption_settle(struct grid *grid, struct run_queue *queue);

/* After it: makes room for each job that it left waiting and that may preempt, in the queue's
 * order. A job displaces nothing unless that lets it start. */
void preemption_make_room(struct grid *grid, struct run_queue *queue);

#endif
