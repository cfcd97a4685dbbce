/* hooks.h - a run's prologues and epilogues. One that another user could have written is not run.
 */
#ifndef PBSGRID_MOM_HOOKS_H
#define PBSGRID_MOM_HOOKS_H

#include "lib/base/error.h"
#include "mom/run.h"

/* The status with which a prologue ends its job. Any other but 0 asks for another try. */
#define HOOK_ABORTS_JOB 1

/* Returns the status of the first that fails, with the cause in err, or 0. */
int32_t hooks_run_prologues(struct run *run, struct error *err);

/* err is set if one was refused. */
void hooks_run_epilogues(struct run *run, int32_t status, struct error *err);

#endif
