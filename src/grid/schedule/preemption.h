/* preemption.h - jobs of some queues take the nodes of running jobs of others, which are requeued
 * or suspended. It frames the pass of any discipline. */
#ifndef PBSGRID_SCHEDULE_PREEMPTION_H
#define PBSGRID_SCHEDULE_PREEMPTION_H

#include "grid/state/job.h"
#include "grid/state/run_queue.h"

/* Resumes the suspended jobs whose nodes are free, runs the discipline, and then makes room for
 * each job that it left waiting and that may preempt, in the queue's order. */
void preemption_pass(struct grid *grid, struct run_queue *queue);

#endif
