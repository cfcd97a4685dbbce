/* coallocation.h - the booking of a job that has parts at several sites, and no deadline. */
#ifndef PBSGRID_SCHEDULE_COALLOCATION_H
#define PBSGRID_SCHEDULE_COALLOCATION_H

#include "grid/state/job.h"

/* Books all its parts for their earliest common start, or rejects it. */
void coallocation_book(struct grid *grid, struct job *job);

#endif
