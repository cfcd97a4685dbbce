/* stranded.h - jobs that no scheduler can take until the grid or its rules change. */
#ifndef PBSGRID_SCHEDULE_STRANDED_H
#define PBSGRID_SCHEDULE_STRANDED_H

#include "grid/state/job.h"

/* For a job that has nothing booked. False if a scheduler can take it; otherwise it now waits here
 * or, if there is no hope, is done. */
bool stranded_take(struct grid *grid, struct job *job);

/* After a change: sends back to the scheduler those for whom it changes anything. */
void stranded_review(struct grid *grid);

#endif
