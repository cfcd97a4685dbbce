/* stray_names.h - finds the users, groups and queues that a grid's rules name and no job has. */
#ifndef PBSGRID_STUDY_STRAY_NAMES_H
#define PBSGRID_STUDY_STRAY_NAMES_H

#include "workload/workload.h"

/* A warning, to be freed with g_free, or NULL if there are none. Fitted rules are passed over, for
 * nobody typed their names. owner is what the warning says has the rules. */
char *stray_names_warning(const struct topology *grid, const struct workload *workload,
                          const char *owner);

#endif
