/* workflow_manager.h - the workflow manager. It keeps the tasks of a released segment, and gives
 * the shortest to whichever site has room for it next. */
#ifndef PBSGRID_SCHEDULE_WORKFLOW_MANAGER_H
#define PBSGRID_SCHEDULE_WORKFLOW_MANAGER_H

#include "grid/state/job.h"

void manager_accept(struct grid *grid, struct job *job);

/* A site may have gained room. */
void manager_wake(struct grid *grid);
void manager_offer(struct grid *grid);

#endif
