/* wait_lists.h - the queues that a job can wait in, one at a time, and the waking of waiters. */
#ifndef PBSGRID_STATE_WAIT_LISTS_H
#define PBSGRID_STATE_WAIT_LISTS_H

#include "grid/state/job.h"

/* By the order policy. */
int64_t line_rank(const struct grid *grid, const struct job *job);

void line_join(struct grid *grid, struct job *job, enum job_line line, int32_t index, int64_t rank);
void line_leave(struct grid *grid, struct job *job); /* if it is in one */

/* Each has the waiters tried later in this instant. */
void line_wake(struct grid *grid, struct waiters *waiters, enum event_kind kind, int32_t index);
void line_wake_resource(struct grid *grid, int32_t resource);
void line_wake_claims(struct grid *grid, const claim_list *claims);
void line_wake_space(struct grid *grid, int32_t site);

/* Tries the resource's waiters in order, until it refuses one again. */
void line_retry(struct grid *grid, int32_t resource);

#endif
