/* hooks.h - a run's prologues and epilogues, in their order. */
#ifndef PBSGRID_MOM_HOOKS_H
#define PBSGRID_MOM_HOOKS_H

#include "mom/hook_start.h"

/* Returns the status of the first that fails, with the cause in err, or 0. */
int32_t hooks_run_prologues(struct run *run, struct error *err);

/* err is set if one was refused. */
void hooks_run_epilogues(struct run *run, int32_t status, struct error *err);

#endif
