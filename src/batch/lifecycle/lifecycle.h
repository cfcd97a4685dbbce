/* lifecycle.h - makes a batch system, joins it to an engine, and forgets its old jobs. */
#ifndef PBSGRID_LIFECYCLE_LIFECYCLE_H
#define PBSGRID_LIFECYCLE_LIFECYCLE_H

#include "batch/jobs/batch.h"

/* It takes the config, and has no job. Give it an engine before any other use. */
struct batch *batch_create(struct batch_terms terms, struct config *config,
                           struct batch_observer observer);
void batch_destroy(struct batch *batch); /* with its engine; may be NULL */

/* For the engine that is to be attached. */
struct record_sink batch_sink(struct batch *batch);

/* Takes the engine. The first time, the queues and limits of its grid become the system's own. */
void batch_attach(struct batch *batch, struct engine *engine);

/* Runs the engine until that job is complete, or nothing can progress. */
void batch_drain_for(struct batch *batch, const struct live_job *job);

/* Drops a family that has retired, and keeps how it ended. */
void batch_forget(struct batch *batch, struct family *family);
/* The same for those that have been complete for keep_completed. */
void batch_forget_completed(struct batch *batch);

#endif
