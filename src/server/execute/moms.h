/* moms.h - the server's connections to its moms: the sites', which it starts, and starts again if
 * they die, and those of nodes that join. Every function accepts NULL, which is what a system that
 * only simulates has. */
#ifndef PBSGRID_EXECUTE_MOMS_H
#define PBSGRID_EXECUTE_MOMS_H

#include "server/state/system.h"

#include <event2/event.h>

struct moms;

/* It sets *due when it wants a turn. NULL on failure. */
struct moms *moms_create(struct system *system, struct event_base *base, bool *due, bool shared,
                         struct error *err);
/* The moms carry on for as long as they have running jobs. */
void moms_destroy(struct moms *moms);

/* Takes a connection that has shown that node's certificate. */
void moms_adopt(struct moms *moms, int fd, const char *node);

/* Within a turn: gives the system what they have said. */
void moms_hear(struct moms *moms);

/* After a commit: connects to those that are missing, and sends what is in the outbox. */
void moms_act(struct moms *moms);

/* After each turn of a server that is going down: has the runs with a part on a joined node end as
 * if their mom were stopped. Returns whether one that can be reached, or may be soon, has yet to do
 * so. If not, the folder says which nodes were given up. */
bool moms_dismiss_far_runs(struct moms *moms);

/* After a failed commit: hangs up, so that each says again what it has said. */
void moms_start_over(struct moms *moms);

#endif
