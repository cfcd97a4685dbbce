/* steward.h - keeps a site's policy: it hears of jobs that come, start and end, and says which may
 * not start. Only steward_destroy, steward_need and steward_admits take a grid that has none. */
#ifndef PBSGRID_POLICY_STEWARD_H
#define PBSGRID_POLICY_STEWARD_H

#include "base/archive.h"
#include "grid/policy/accounts.h"

/* NULL if the grid needs none. */
struct steward *steward_create(struct grid *grid);
void steward_destroy(struct grid *grid);

/* The need that the policy makes of a request. */
const struct need *steward_need(struct grid *grid, const struct shape *shape);

/* The job enters a run queue; and any job's run begins (1) or ends (-1). */
void steward_job_joins(struct grid *grid, struct job *job, const struct run_queue *queue);
void steward_count_run(struct grid *grid, struct job *job, int32_t sign);

/* Whether the hours, the reservations and the limits at that level let a queued job start now. If
 * not, it fills why. Reservations refuse here only a job that can never get past them, or that
 * asked for one which is not in force. */
bool steward_allows(struct grid *grid, const struct job *job, enum limit_level level,
                    struct reason *why);

/* Whether the hours and the reservations let the job have those nodes at that time. */
bool steward_admits(const struct grid *grid, const struct job *job, const struct allocation *nodes);

/* Marks the nodes that reservations keep for the job, through a run from now, and not for the
 * other. Returns false, with nothing marked, if there are none. */
bool steward_nodes_kept(const struct grid *grid, const struct job *job, const struct job *other,
                        bool *nodes);

/* The name of a reservation that keeps the job off one of those nodes, or NULL. */
const char *steward_reservation_on(const struct grid *grid, const struct job *job,
                                   const struct allocation *nodes);

/* When the hours or the reservations next change, or NEVER. */
int64_t steward_next_edge(const struct grid *grid);

/* After this time, passes that only the calendar brings have nothing new to try. */
int64_t steward_patience(const struct grid *grid, const struct policy_ledger *ledger);

void steward_archive_ledger(struct archive archive, struct grid *grid, int32_t queue);
void steward_archive_job(struct archive archive, const struct grid *grid, struct job *job);

#endif
