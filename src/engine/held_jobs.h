/* held_jobs.h - keeps a job in JOB_HELD until it is free to go to the scheduler: of its hold, the
 * segment before its own, its start time and its unwritten inputs. */
#ifndef PBSGRID_ENGINE_HELD_JOBS_H
#define PBSGRID_ENGINE_HELD_JOBS_H

#include "grid/state/job.h"

/* A workflow's segments that have unfinished jobs. They are derived from the jobs, and not saved.
 */
struct segments;

struct segments *segments_create(void);
void segments_destroy(struct segments *segments);

/* Count a job that is new to the engine into its segment, and one that is done out of it. */
void segments_enter(struct segments *segments, const struct job *job);
void segments_leave(struct segments *segments, struct grid *grid, const struct job *done);

/* Watches the segment before the job's own, and returns false if that is done. */
bool segments_watch(struct segments *segments, const struct job *job);

/* Lets the job go, aborts it, or has it wait for whatever holds it. */
void held_job_check(struct segments *segments, struct grid *grid, struct job *job);

#endif
