/* dependants.h - holds a replay's rows in the engine until the rows that they depend on allow them
 * to run, and aborts those that never will. batch/depend/dependency.h judges. */
#ifndef PBSGRID_REPLAY_DEPENDANTS_H
#define PBSGRID_REPLAY_DEPENDANTS_H

#include "batch/depend/dependency.h"
#include "replay/alarm.h"
#include "workload/workload.h"

struct dependants;

/* It becomes the engine's reaction, so destroy it last. In the engine a row's id is first_id more
 * than in the specs and records that are given here. */
struct dependants *dependants_create(struct engine *engine, const struct workload *workload,
                                     int32_t first_id);
void dependants_destroy(struct dependants *dependants); /* may be NULL */

/* Before any submission: makes the parent of member one of those that a link to the array, counted
 * as there, waits for. */
void dependants_enrol(struct dependants *dependants, int32_t array, struct workload_link member);

/* As engine_submit, for a row that has these links. A parent may have ended already, or be
 * submitted later. */
int dependants_submit(struct dependants *dependants, const struct job_spec *spec,
                      const struct workload_link *after, int32_t count, struct error *err);

/* Takes each record of a job. */
void dependants_learn(struct dependants *dependants, const struct job_status *job);

/* For a driver that gives links a delay, and so needs a reaction of its own: a row that has a delay
 * still to wait for gets ALARM_RELEASE. context is the struct dependants. */
void dependants_react(void *context);

/* When a link whose parent has done what it asks is met, its delay included. */
int64_t dependants_met(const struct dependants *dependants, struct workload_link link);

#endif
