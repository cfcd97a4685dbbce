/* dependants.h - holds a replay's rows in the engine until the rows that they depend on allow them
 * to run, and aborts those that never will. batch/depend/dependency.h judges. */
#ifndef PBSGRID_REPLAY_DEPENDANTS_H
#define PBSGRID_REPLAY_DEPENDANTS_H

#include "batch/depend/dependency.h"
#include "engine/engine.h"

/* The parent is a row, which may have ended already or be submitted later. */
struct job_dependency {
    enum depend_kind kind;
    int64_t parent;
};

struct dependants;

/* It becomes the engine's reaction, so destroy it last. */
struct dependants *dependants_create(struct engine *engine, int32_t rows);
void dependants_destroy(struct dependants *dependants); /* may be NULL */

/* As engine_submit, for a row that has these dependencies. */
int dependants_submit(struct dependants *dependants, const struct job_spec *spec,
                      const struct job_dependency *after, int32_t count, struct error *err);

/* Takes each of the engine's records of a job. */
void dependants_learn(struct dependants *dependants, const struct job_status *job);

#endif
