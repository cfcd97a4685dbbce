/* run_queue.h - where a discipline runs, for one site or for the whole grid, and when it next does.
 */
#ifndef PBSGRID_STATE_RUN_QUEUE_H
#define PBSGRID_STATE_RUN_QUEUE_H

#include "grid/state/grid.h"
#include "grid/state/job_queue.h"

struct run_queue {
    int32_t index;
    struct job_queue jobs;
    struct queue_lines *lines; /* or NULL; see queue_lines.h */
    GPtrArray *yielded;        /* the jobs that preemption has suspended, in order of submission */
    int64_t timer;             /* of its next pass */
    int64_t ranked;            /* how many runs had been charged when its jobs were last ranked */
    int32_t idle_cores;        /* that no running job holds */
    int32_t passed_over;       /* the jobs that its last walk without lines gave in vain */
    bool vetoed;               /* the start hook held back one of its jobs in the last pass */
    struct allocation found;   /* scratch space of schedule/queued_jobs.c */
};

/* As many as there are sites, with no cores yet. */
struct run_queue *run_queues_create(const struct topology *topology);
void run_queues_destroy(struct run_queue *queues, const struct topology *topology);

/* The scheduler's first cycle or poll from that time on; without either, the time itself. */
int64_t run_queue_cycle_from(const struct grid *grid, int64_t time);

/* Makes sure of a pass by that time, or by the scheduler's first cycle after it. */
void run_queue_call_pass(struct grid *grid, struct run_queue *queue, int64_t time);

/* If any job waits or has yielded, each tells the discipline and calls a pass. */
void run_queue_note_release(struct grid *grid, struct run_queue *queue);
void run_queue_break_promises(struct grid *grid, struct run_queue *queue);
void run_queues_break_promises(struct grid *grid);

#endif
