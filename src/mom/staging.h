/* staging.h - the real copies behind -W stagein and -W stageout. The engine has timed the one, and
 * will time the other. */
#ifndef PBSGRID_MOM_STAGING_H
#define PBSGRID_MOM_STAGING_H

#include "lib/base/error.h"
#include "mom/run.h"

/* Both add to spent the local files that have a right copy elsewhere. */

/* Stops at the first failure. */
int stage_in(const struct run *run, GPtrArray *spent, struct error *err);
/* Appends a line to failures for each file that fails, which then stays where it is. */
void stage_out(const struct run *run, GPtrArray *spent, GString *failures);

/* Removes those files. Folders stay. */
void stage_clean(const GPtrArray *spent);

#endif
