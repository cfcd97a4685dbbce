/* held_output.h - the output of a guest, which waits here until the server that sent the job has
 * fetched it. Each member has a folder of its own for that, which is used only as its owner.
 *
 * The guest has a keeper, and may have been forgotten. */
#ifndef PBSGRID_EXECUTE_HELD_OUTPUT_H
#define PBSGRID_EXECUTE_HELD_OUTPUT_H

#include "batch/jobs/batch.h"

/* NULL unless the job is a guest whose output is held. */
const struct guest *held_output_guest(const struct batch *batch, const struct live_job *job);

/* Makes the folder, if there is none yet. */
int held_output_prepare(const struct guest *guest, int64_t index, struct error *err);
char *held_output_path(const struct guest *guest, int64_t index, int stream); /* free it */

/* The rest are for a member that is complete. */

/* By bit, the streams that have a file. A folder that has none is removed. */
int64_t held_output_list(const struct guest *guest, int64_t index);
/* The bytes from offset on, or some of them; NULL on failure. */
GBytes *held_output_read(const struct guest *guest, int64_t index, int stream, int64_t offset,
                         bool *more, struct error *err);
void held_output_release(const struct guest *guest, int64_t index, int stream);

#endif
