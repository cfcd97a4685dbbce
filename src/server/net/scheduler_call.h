/* scheduler_call.h - wakes an outside scheduler at the server's scheduler_port, as Torque does: one
 * connection, with one number that says why. */
#ifndef PBSGRID_NET_SCHEDULER_CALL_H
#define PBSGRID_NET_SCHEDULER_CALL_H

#include "server/state/system.h"

#include <event2/event.h>

struct scheduler_call;

/* NULL on failure. */
struct scheduler_call *scheduler_call_create(struct event_base *base);
void scheduler_call_destroy(struct scheduler_call *call); /* may be NULL */

/* After each commit. It never waits, and a scheduler that is not there is no failure. */
void scheduler_call_after_turn(struct scheduler_call *call, struct system *system);

#endif
