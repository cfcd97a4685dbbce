/* job_queue.h - jobs in order of rank, and then of submission. They are kept in blocks, so that a
 * change moves few of them, and a search for a small or short job passes over whole blocks. */
#ifndef PBSGRID_STATE_JOB_QUEUE_H
#define PBSGRID_STATE_JOB_QUEUE_H

#include "base/array.h"

#include <stdbool.h>
#include <stdint.h>

struct job;

/* Zero it to start. */
struct job_queue {
    LIST_OF(struct queue_block *) blocks; /* only a lone block may be empty */
    int32_t count;
    int64_t changes;
};

/* A job's rank, cores and walltime must stay as they are while it is in a queue. */
void job_queue_insert(struct job_queue *queue, struct job *job);
void job_queue_remove(struct job_queue *queue, const struct job *job);
void job_queue_clear(struct job_queue *queue);

struct job *job_queue_first(const struct job_queue *queue); /* or NULL */

/* Zero it to start before the head. The queue may change between its steps. */
struct queue_cursor {
    int64_t rank, serial; /* of the last job that it gave */
    int64_t changes;      /* the queue's when it did so; 0 before the first */
    int32_t block, index;
};

/* Lets through a job of at most so many cores and so much time, if it is also narrow or short. */
struct queue_filter {
    int64_t cores, walltime;
    int64_t narrow_cores, short_walltime;
};

#define QUEUE_ANY ((struct queue_filter){ UNLIMITED, NEVER, UNLIMITED, NEVER })

bool queue_filter_passes(const struct queue_filter *filter, const struct job *job);

/* The next job, or the next that the filter lets through; NULL after the last. */
struct job *job_queue_next(const struct job_queue *queue, struct queue_cursor *cursor);
struct job *job_queue_seek(const struct job_queue *queue, struct queue_cursor *cursor,
                           const struct queue_filter *filter);

/* Orders the queue anew; rank_of sets each job's rank. */
void job_queue_sort(struct job_queue *queue, void (*rank_of)(struct job *job, void *context),
                    void *context);

#endif
