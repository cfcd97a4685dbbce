/* run_queue.h - eligible jobs without a deadline, and what the disciplines share. */
#ifndef PBSGRID_SCHEDULE_RUN_QUEUE_H
#define PBSGRID_SCHEDULE_RUN_QUEUE_H

#include "grid/state/job.h"

/* Adds the job to its site's queued work, if it has a site; and takes it out again. */
void run_queue_count(struct grid *grid, struct job *job);
void run_queue_uncount(struct grid *grid, struct job *job);

/* The job is eligible. Without a site it takes the first that has room. */
void run_queue_join(struct grid *grid, struct job *job);

/* Makes sure of a pass by that time, or by the scheduler's first cycle after it. */
void run_queue_call_pass(struct grid *grid, struct run_queue *queue, int64_t time);
void run_queue_note_release(struct grid *grid, struct run_queue *queue);
/* What was promised to its jobs may no longer hold, or be the best that can be had. */
void run_queue_break_promises(struct grid *grid, struct run_queue *queue);
void run_queue_pass(struct grid *grid, struct run_queue *queue);

/* The sites where it may start. Valid until the next call. */
struct index_list run_queue_sites(struct grid *grid, const struct job *job);

/* Asks for a start at the site from now until a time. With may_count, nodes are left open where a
 * count of cores says it all: a site of many nodes then schedules exactly as a flat pool does. */
struct fit_query run_queue_query(const struct grid *grid, const struct job *job,
                                 const struct tables *tables, int32_t site, int64_t until,
                                 bool may_count);

/* The earliest start over the job's sites, at the first of them that has it. */
bool run_queue_fit(struct grid *grid, const struct job *job, const struct tables *tables,
                   int64_t until, bool may_count, struct allocation *found);

/* Books the nodes, which must be free from now, and starts the job. */
void run_queue_start(struct grid *grid, struct job *job, const struct allocation *nodes);
bool run_queue_start_if_fits(struct grid *grid, const struct run_queue *queue, struct job *job);

/* Whether the start hook lets it start now. A discipline passes over a job that it does not. */
bool run_queue_allows(struct grid *grid, struct run_queue *queue, struct job *job);

/* Starts the head of the queue while it fits. Returns the head that is left, with the cursor on
 * it; or NULL when there is none, or no core is idle. */
struct job *run_queue_start_heads(struct grid *grid, struct run_queue *queue,
                                  struct queue_cursor *cursor);

#endif
