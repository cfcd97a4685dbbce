/* runs.h - starts, deletes, requeues and signals a job on request.
 * The caller has checked who asks, and calls batch_settle afterwards. */
#ifndef PBSGRID_RULES_RUNS_H
#define PBSGRID_RULES_RUNS_H

#include "batch/rules/caller.h"

/* Starts a waiting job on those hosts or, if there are none, where its request allows. */
int run_start(struct batch *batch, struct live_job *job, const char *hosts,
              const struct caller *caller, struct error *err);

/* For a job that is not complete. by is who asks, as user@host. */
void run_delete(struct batch *batch, struct live_job *job, const char *by);

/* These two are for a job that runs. */
int run_requeue(struct batch *batch, struct live_job *job, const struct caller *caller,
                struct error *err);
/* name is a signal's, with or without SIG, or its number, or suspend or resume. */
int run_signal(struct batch *batch, struct live_job *job, const char *name,
               const struct caller *caller, struct error *err);

#endif
