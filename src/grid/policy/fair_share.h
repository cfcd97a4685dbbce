/* fair_share.h - past use in windows that decay, and how far it leaves an account from its target.
 * Running jobs are charged at each tick, but the sums are made only when they are needed. */
#ifndef PBSGRID_POLICY_FAIR_SHARE_H
#define PBSGRID_POLICY_FAIR_SHARE_H

#include "base/archive.h"
#include "grid/policy/accounts.h"

/* The job's run begins (1) or ends (-1). Its standing must be at a ledger. */
void fair_share_count(const struct grid *grid, const struct job *job, int32_t sign);

/* The target less the account's part of all use, in points, at a time from now on; it is supposed
 * that the same jobs run until then. */
double fair_share_gap(const struct grid *grid, const struct policy_ledger *ledger,
                      struct account *account, int64_t time);

/* The last tick, from that one on, that sees the same windows. Until then a gap moves one way. */
int64_t fair_share_window_end(const struct grid *grid, int64_t tick);

void fair_share_archive(struct archive archive, struct grid *grid, struct policy_ledger *ledger);

#endif
