/* cancellation.h - deletes a job at the time that its table's cancel column gives. The time is
 * stored with the job, for the engine's alarms do not outlast a restart. */
#ifndef PBSGRID_RULES_CANCELLATION_H
#define PBSGRID_RULES_CANCELLATION_H

#include "batch/jobs/batch.h"

/* Before the job is entered. time is on the system's clock. */
void cancellation_plan(struct attribute_list *attributes, int64_t time);

/* Sets the alarms of a new family, or of all jobs for a new engine. */
void cancellation_arm(const struct batch *batch, const struct family *family);
void cancellation_arm_all(const struct batch *batch);

/* The ring of struct reaction, whose context is the batch system. */
void cancellation_ring(int64_t id, void *context);

#endif
