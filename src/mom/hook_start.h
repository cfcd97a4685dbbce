/* hook_start.h - finds one prologue or epilogue, and starts it with Torque's arguments. One that
 * another user could have written is not run. */
#ifndef PBSGRID_MOM_HOOK_START_H
#define PBSGRID_MOM_HOOK_START_H

#include "lib/base/error.h"
#include "lib/base/units.h"
#include "mom/run.h"

/* The status with which a prologue ends its job. Any other but 0 asks for another try. */
#define HOOK_ABORTS_JOB 1
#define HOOK_USUAL_LIMIT (300 * SECOND)

struct hook {
    const char *path;
    bool is_epilogue;
    bool silent;      /* its output is thrown away */
    int32_t status;   /* the job's, for an epilogue */
    u_int part, host; /* where it is taken to run */
    bool is_jobs;     /* the job has named it */
};

/* The path of the site's hook of that name, or of the one for the job's -T; NULL if there is none.
 */
char *hook_find(const struct run *run, const char *name);

/* Its process id; -1 if it could not be started; or 0 if it is refused, with the cause in err and
 * in the job's error stream. */
pid_t hook_start(const struct run *run, const struct hook *hook, struct error *err);

/* Starts epilogue.precancel for a job that is to be ended with that status; 0 if it does not run.
 */
pid_t hook_start_precancel(const struct run *run, int32_t status);

#endif
