/* parts.h - a run that is suspended, or gives up nodes, is a row for each of its parts, and so as
 * many jobs of the engine. This starts each after the one before, and shows them as one job: a
 * RECORD_PART for each, and then the job's last record, which spans them all and has no nodes. */
#ifndef PBSGRID_REPLAY_PARTS_H
#define PBSGRID_REPLAY_PARTS_H

#include "replay/alarm.h"
#include "workload/workload.h"

struct parts;

/* All is borrowed. The later parts of a run are to be submitted on hold. */
struct parts *parts_create(struct engine *engine, const struct workload *workload,
                           const struct topology *grid, struct record_sink joined);
void parts_destroy(struct parts *parts); /* may be NULL */

/* Takes each of the engine's records. A part gets ALARM_RESUME for when it is due. */
void parts_take(struct parts *parts, const struct record *record);

/* Starts the part ahead of the queue, on the nodes that its job had or else on any that are free.
 * If none are, it queues in its job's place. */
void parts_resume(struct parts *parts, int32_t row);

#endif
