/* workflow_manager.h - the workflow manager. It keeps the tasks of a released segment, and gives
 * the shortest to whichever site has room for it next. */
#ifndef PBSGRID_SCHEDULE_WORKFLOW_MANAGER_H
#define PBSGRID_SCHEDULE_WORKFLOW_MANAGER_H

#include "grid/state/job.h"

void workflow_manager_accept(struct grid *grid, struct job *job);

/* Sites that have room take tasks. wait_lists_wake_offers brings this about. */
void workflow_manager_offer(struct grid *grid);

#endif
