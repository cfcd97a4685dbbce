/* checkpoint.h - a run's images. Each is a master copy of one file, which a resumed run reads as it
 * does any input. All but the first two functions do nothing for a job that takes no checkpoints.
 */
#ifndef PBSGRID_DATA_CHECKPOINT_H
#define PBSGRID_DATA_CHECKPOINT_H

#include "grid/state/job.h"

/* Sends an image off, unless the last is still on its way or no storage has room. */
void checkpoint_take(struct grid *grid, struct job *job);
void checkpoint_stored(struct grid *grid, struct job *job, int32_t index); /* an arrival_handler */

/* Gives up the image on its way, if there is one. */
void checkpoint_cancel(struct grid *grid, struct job *job);

/* For a job that holds nothing: its next run is to go on from the last image that arrived; or, the
 * image being deleted, from the beginning. */
void checkpoint_resume(struct job *job);
void checkpoint_discard(struct grid *grid, struct job *job);

#endif
