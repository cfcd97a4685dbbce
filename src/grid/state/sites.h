/* sites.h - what each site's agent counts: the cores that are busy, booked and asked for. */
#ifndef PBSGRID_STATE_SITES_H
#define PBSGRID_STATE_SITES_H

#include "grid/state/job.h"
#include "grid/state/run_queue.h"

__extension__ typedef __int128 work_t; /* core-microseconds */

/* Only the functions below change it, but for retrying, which the wait lists count, and
 * bound_ahead, to which advance reservations add. */
struct site_agent {
    struct run_queue *queue;
    int32_t busy_cores;
    int32_t bound_ahead;  /* jobs that have nodes here from some time to come */
    int64_t booked_cores; /* of jobs with firm bookings that have not started */
    work_t booked_work;
    int32_t retrying;     /* jobs with a deadline that wait here for another try */
    int64_t queued_cores; /* of jobs without a deadline that wait here */
    work_t queued_work;
    /* The outputs of the jobs that wait, are booked or run here: the bytes that will stay, those
     * that will leave, and the latter over each job's walltime. */
    work_t kept_bytes, sent_bytes, sent_rate;
    int64_t given_back_until; /* the latest end of any booking of nodes that was cut short */
    int64_t used, used_since; /* core-milliseconds, counted up to that time */
};

/* Gives each site its run queue. The caller frees the array. */
struct site_agent *site_agents_create(struct grid *grid);

/* Adds the job to its site's queued work, if it has a site; and takes it out again. */
void site_count_queued(struct grid *grid, struct job *job);
void site_uncount_queued(struct grid *grid, struct job *job);

/* Each adds job->nodes to the counts of their sites (1), or takes them out (-1). */
void sites_count_ahead(struct grid *grid, struct job *job, int32_t sign);
void sites_count_busy(struct grid *grid, struct job *job, int32_t sign);

/* The job's walltime has changed. */
void site_recount_outputs(struct grid *grid, struct job *job);

/* Brings the use of the job's sites up to now, before their busy cores change. */
void sites_count_use(struct grid *grid, const struct job *job);

#endif
