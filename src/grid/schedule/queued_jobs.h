/* queued_jobs.h - eligible jobs without a deadline, and what the disciplines share. */
#ifndef PBSGRID_SCHEDULE_QUEUED_JOBS_H
#define PBSGRID_SCHEDULE_QUEUED_JOBS_H

#include "grid/state/job.h"
#include "grid/state/run_queue.h"

/* The job is eligible. Without a site it takes one that has room when its turn comes. */
void queued_job_join(struct grid *grid, struct job *job);

/* Gives the discipline its pass, and sets its timer. */
void queued_jobs_pass(struct grid *grid, struct run_queue *queue);

/* The sites where it may start. Valid until the next call. */
struct index_list queued_job_sites(struct grid *grid, const struct job *job);

/* Asks for a start at the site from now until a time. With may_count, nodes are left open where a
 * count of cores says it all: a site of many nodes then schedules exactly as a flat pool does. */
struct fit_query queued_job_query(const struct grid *grid, const struct job *job,
                                  const struct tables *tables, int32_t site, int64_t until,
                                  bool may_count);

/* When the firm bookings first leave it room at the site; NEVER if they do not by that time. */
int64_t queued_job_first_start(const struct grid *grid, const struct job *job, int32_t site,
                               int64_t until);

/* The earliest start over the job's sites, on the fastest nodes that have it. */
bool queued_job_fit(struct grid *grid, const struct job *job, const struct tables *tables,
                    int64_t until, bool may_count, struct allocation *found);

/* Whether the discipline would let the job start at the site now; if so, on those nodes. */
typedef bool room_test(struct grid *grid, const struct job *job, int32_t site,
                       struct allocation *found, void *context);

/* Nodes for a start now, at the site that the placement policy picks of those that pass the test.
 * Ask only for a job that then starts, for a policy may count its answers. */
bool queued_job_place(struct grid *grid, const struct job *job, room_test *test, void *context,
                      struct allocation *found);
/* The same, for the sites where those tables have room. */
bool queued_job_place_in(struct grid *grid, const struct job *job, const struct tables *tables,
                         struct allocation *found);

/* Books the nodes, which must be free from now, and starts the job. */
void queued_job_start(struct grid *grid, struct job *job, const struct allocation *nodes);
bool queued_job_start_if_fits(struct grid *grid, struct run_queue *queue, struct job *job);

/* Whether the start hook lets it start now. A discipline passes over a job that it does not. */
bool queued_job_is_allowed(struct grid *grid, struct run_queue *queue, struct job *job);

/* Starts the head of the queue while it fits. Returns the head that is left, with the cursor on
 * it; or NULL when there is none, or no core is idle. */
struct job *queued_jobs_start_heads(struct grid *grid, struct run_queue *queue,
                                    struct queue_cursor *cursor);

#endif
