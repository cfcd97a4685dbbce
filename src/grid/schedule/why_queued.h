/* why_queued.h - what holds a waiting job back at present. */
#ifndef PBSGRID_SCHEDULE_WHY_QUEUED_H
#define PBSGRID_SCHEDULE_WHY_QUEUED_H

#include "grid/state/job.h"

/* The run rule or the rule of the site's policy that has the discipline pass over a job in a run
 * queue. Its code is REASON_NONE if there is none. */
struct reason queued_job_rule(struct grid *grid, struct job *job);

/* In a run queue such a rule, a soft limit or a reservation goes before the reason that the job
 * entered with. */
struct reason job_present_reason(struct grid *grid, struct job *job);

#endif
