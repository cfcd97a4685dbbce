/* ruled_pass.h - runs the pass of any discipline under a site's policy. */
#ifndef PBSGRID_POLICY_RULED_PASS_H
#define PBSGRID_POLICY_RULED_PASS_H

#include "grid/policy/accounts.h"

/* By priority at that time, or else by the order policy. The job's standing is at a ledger. */
int64_t ruled_pass_rank_of(const struct grid *grid, const struct job *job, int64_t time);
/* Puts the queue in that order. */
void ruled_pass_rank(struct grid *grid, struct run_queue *queue, int64_t time);

/* Returns the time of the next pass, or NEVER. */
int64_t ruled_pass(struct grid *grid, struct run_queue *queue);

/* Whether the policy lets a queued job start now, at the level of the pass at hand. */
bool ruled_pass_allows(struct grid *grid, const struct run_queue *queue, const struct job *job);

/* After a restore, once all jobs are there. */
void ruled_pass_resume(struct grid *grid);

#endif
