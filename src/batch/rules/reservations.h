/* reservations.h - makes, changes and ends advance reservations, each with the queue through which
 * jobs use it. After a request the caller calls batch_settle. */
#ifndef PBSGRID_RULES_RESERVATIONS_H
#define PBSGRID_RULES_RESERVATIONS_H

#include "batch/rules/caller.h"

#define RESERVATIONS_MAX 1000

/* These two return 1 if it is confirmed, 0 if it is denied for want of room, and -1 for a request
 * that is refused. given has the attributes of lib/wire/reservation_request.h. */
int reservation_submit(struct batch *batch, const struct caller *caller,
                       const struct attribute_list *given, struct job_name *id, struct error *err);
int reservation_alter(struct batch *batch, const struct caller *caller, struct queue *queue,
                      const struct attribute_list *given, struct error *err);

/* Its jobs are deleted with it. */
int reservation_delete(struct batch *batch, const struct caller *caller, struct queue *queue,
                       struct error *err);

/* Catches up with those that the engine has begun or ended. Returns whether any had. */
bool reservations_follow(struct batch *batch);

#endif
