/* revise.h - holds, alters, moves and reorders jobs. The caller settles afterwards. */
#ifndef PBSGRID_RULES_REVISE_H
#define PBSGRID_RULES_REVISE_H

#include "batch/rules/targets.h"

/* Sets or lifts the holds of those letters. Afterwards targets has the jobs that it concerned. */
int revise_holds(struct batch *batch, const struct caller *caller, struct targets *targets,
                 const char *letters, bool set, struct error *err);

/* As qalter and qmove. Each changes all the targets, or none. */
int revise_attributes(struct batch *batch, const struct caller *caller, struct targets *targets,
                      const struct attribute_list *changes, struct error *err);
int revise_queue_of(struct batch *batch, const struct caller *caller, struct targets *targets,
                    const char *destination, struct error *err);

/* As qorder, for two jobs that wait. */
int revise_order(struct batch *batch, struct live_job *first, struct live_job *second,
                 struct error *err);

#endif
