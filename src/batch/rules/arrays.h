/* arrays.h - enters a job or an array into the engine, and keeps an array within its slot limit. */
#ifndef PBSGRID_RULES_ARRAYS_H
#define PBSGRID_RULES_ARRAYS_H

#include "batch/jobs/batch.h"
#include "lib/script/array_range.h"

/* The limit that an array gets when it asks for that one (0: none), or -1 if it is too high. */
int64_t slot_limit_allowed(const struct batch *batch, int64_t asked, struct error *err);

/* Makes a family of the head, whose attributes it takes, with a member for each index, or one for
 * an empty range. It sets the head's size and first_id. */
struct family *family_create(struct batch *batch, struct family head,
                             const struct array_range *range);

/* Puts a new member in the queue with those holds, and with that of the slot limit if it is past
 * it. The engine does not have it until member_submit. */
void member_enqueue(struct batch *batch, struct live_job *job, struct queue *queue, int64_t holds);
/* A member that the engine refuses is rejected. */
void member_submit(struct batch *batch, struct live_job *job, struct job_spec spec);

/* Gives the members that wait the slots that those which run leave free, in order of index. */
void array_set_slot_limit(struct batch *batch, struct family *family, int64_t limit);

/* Releases the members whose turn has come. */
void arrays_fill_slots(struct batch *batch);

#endif
