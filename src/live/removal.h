/* removal.h - removes what a system or a job has left. */
#ifndef PBSGRID_LIVE_REMOVAL_H
#define PBSGRID_LIVE_REMOVAL_H

#include "lib/base/error.h"

/* Follows no link. Leaves the entry called spared, if that is not NULL, and then the folder too. */
int remove_tree(const char *path, const char *spared, struct error *err);

#endif
