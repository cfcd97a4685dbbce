/* queue_lines.h - a deep run queue, split into lines of jobs that are alike but for their cores
 * and walltimes. A walk merges the lines into the queue's order, and what it learns of one job lets
 * it pass over others in that line. The lines are derived from the queue, and never saved. */
#ifndef PBSGRID_STATE_QUEUE_LINES_H
#define PBSGRID_STATE_QUEUE_LINES_H

#include "grid/state/job.h"
#include "grid/state/run_queue.h"

typedef int64_t job_ranker(const struct grid *grid, const struct job *job);

/* Before a pass: makes or drops the lines, as the queue's depth and the rules require. While there
 * are lines, only a walk has the queue's order. */
void queue_lines_review(struct grid *grid, struct run_queue *queue, job_ranker *rank_of);
void queue_lines_drop(struct run_queue *queue); /* it may have none */

/* As a job enters the queue's own list, and as it leaves. The first may change its rank. */
void queue_lines_add(struct run_queue *queue, struct job *job);
void queue_lines_remove(struct job *job);

/* As job_queue_seek, for a queue with or without lines. A zeroed cursor begins a walk, and a queue
 * has one at a time. No filter may let through what an earlier one of the walk did not. */
struct job *queue_walk(const struct grid *grid, struct run_queue *queue,
                       struct queue_cursor *cursor, const struct queue_filter *filter);

/* For the rest of the walk, passes over the jobs of this one's line that have at least so many
 * cores; or that are at least as long as it is, if they all have its need. */
void queue_walk_skip_wide(const struct job *job, int64_t cores);
void queue_walk_skip_long(const struct job *job);

/* Until queue_walk_reconsider, no job of this one's line with as many cores counts as narrow. */
void queue_walk_doubt_narrow(const struct job *job);
void queue_walk_reconsider(struct run_queue *queue);

#endif
