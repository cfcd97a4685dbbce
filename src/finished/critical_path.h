/* critical_path.h - the longest chain of runs in which each job needs the one before it. */
#ifndef PBSGRID_FINISHED_CRITICAL_PATH_H
#define PBSGRID_FINISHED_CRITICAL_PATH_H

#include "finished/finished.h"

/* Appends its jobs, from the last back, and returns the sum of their run times. */
int64_t finished_critical_path(const struct finished_replay *replay, struct index_list *path);

#endif
