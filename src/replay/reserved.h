/* reserved.h - books a log's advance reservations in the engine, and keeps their jobs in them. */
#ifndef PBSGRID_REPLAY_RESERVED_H
#define PBSGRID_REPLAY_RESERVED_H

#include "replay/replay.h"

struct reserved;

/* Sets an ALARM_RESERVE for each reservation, with its index for a row. It comes before any job is
 * submitted. */
struct reserved *reserved_create(struct engine *engine, const struct replay *replay);
void reserved_destroy(struct reserved *reserved); /* may be NULL */

void reserved_book(struct reserved *reserved, int32_t index);

/* Puts a job that is about to be submitted into its reservation, if it has one. */
void reserved_admit(const struct reserved *reserved, struct job_spec *spec);

/* Sets an ALARM_LEAVE for when it is too late for the job to run to its end in its reservation.
 * That is needed again whenever it loses a run. */
void reserved_watch(const struct reserved *reserved, int32_t row);

/* For that alarm: a job that still waits goes on with that spec, as any other job. */
void reserved_dismiss(const struct reserved *reserved, struct job_spec *spec);

#endif
