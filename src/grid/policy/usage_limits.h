/* usage_limits.h - soft and hard limits on what the jobs of a user, a group or a queue hold. Every
 * job named here must have its standing at a ledger. */
#ifndef PBSGRID_POLICY_USAGE_LIMITS_H
#define PBSGRID_POLICY_USAGE_LIMITS_H

#include "grid/policy/accounts.h"

/* Sets what the accounts hold to nothing, and adds one running job's amounts. */
void usage_limits_clear(const struct grid *grid, struct policy_ledger *ledger);
void usage_limits_add(const struct grid *grid, const struct job *job);

/* Makes what the accounts hold right for the present. */
void usage_limits_refresh(const struct grid *grid, struct policy_ledger *ledger);

/* Whether the job may start beside what is held. If not, it fills why and notes in the ledger when
 * time alone will mend that. The job's terms get the count of nodes that is left. */
bool usage_limits_allow(const struct grid *grid, const struct job *job, enum limit_level level,
                        struct reason *why);

/* Begins a list of waiting jobs; and adds a job to it, unless a credential has its most there. */
void usage_limits_begin_list(struct policy_ledger *ledger);
bool usage_limits_enlist(const struct grid *grid, const struct job *job, enum limit_level level);

/* Notes whether the list, at the hard level, has just refused the job; and later tells why. */
void usage_limits_mark(struct grid *grid, const struct job *job, bool surplus);
struct reason usage_limits_why_surplus(const struct job *job);

/* The limit that leaves the job the fewest nodes. It must have one. */
struct reason usage_limits_why_nodes(const struct job *job, enum limit_level level);

#endif
