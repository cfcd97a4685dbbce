/* wait_lists.h - the lists that a job can wait in, one at a time; their order; and their waking. */
#ifndef PBSGRID_STATE_WAIT_LISTS_H
#define PBSGRID_STATE_WAIT_LISTS_H

#include "grid/state/backlog.h"
#include "grid/state/run_queue.h"

struct wait_lists *wait_lists_create(const struct grid *grid);
void wait_lists_destroy(struct wait_lists *lists);

/* index is the run queue, resource or site; 0 for the lists of which there is one. A WAIT_START
 * list is a backlog, and any other a queue. */
const struct job_queue *wait_list_jobs(struct grid *grid, enum wait_list list, int32_t index);
struct backlog *wait_list_backlog(struct grid *grid, int32_t index);

void wait_list_join(struct grid *grid, struct job *job, enum wait_list list, int32_t index,
                    int64_t rank);
void wait_list_leave(struct grid *grid, struct job *job); /* if it is in one */

/* ---- The order policy ---- */

int64_t wait_list_rank(const struct grid *grid, const struct job *job);
/* Tells it of a run that has ended. */
void wait_lists_charge(struct grid *grid, const struct job *job);
/* Ranks the queue's jobs again if any run has been charged since it last did. */
void wait_list_update_ranks(struct grid *grid, struct run_queue *queue);
struct policy_state *wait_lists_order_state(struct grid *grid);

/* ---- Waking ---- */

/* Each has a list's jobs tried later in this instant, and does nothing more until wait_list_rearm.
 */
void wait_lists_wake_resource(struct grid *grid, int32_t resource);
void wait_lists_wake_space(struct grid *grid, int32_t site);
void wait_lists_wake_booked(struct grid *grid, int32_t site); /* and the members */
void wait_lists_wake_members(struct grid *grid);
void wait_lists_wake_offers(struct grid *grid);
void wait_list_rearm(struct grid *grid, enum wait_list list, int32_t index);

#endif
