/* dialogue.h - all that this server says to one partner, a request at a time. It dials when there
 * is something to say, and keeps the line. */
#ifndef PBSGRID_ROUTING_DIALOGUE_H
#define PBSGRID_ROUTING_DIALOGUE_H

#include "server/routing/errand.h"
#include "server/routing/line.h"
#include "server/state/system.h"

struct dialogue;

/* Borrows all three. */
struct dialogue *dialogue_create(struct system *system, struct partner *partner,
                                 const struct line_maker *maker);
/* Its errands fail. It does not look at the partner, which may be gone. */
void dialogue_destroy(void *dialogue);

/* Within a turn: acts on what the partner has said. */
void dialogue_hear(struct dialogue *dialogue);
/* After the commit: says the next thing. Returns whether time alone will give it more to do. */
bool dialogue_speak(struct dialogue *dialogue);

/* It drops the errand when that is done. */
void dialogue_add_errand(struct dialogue *dialogue, struct errand *errand);

/* Whether it has heard of its jobs as they were at that monotonic time or later, or will not soon.
 * If not, it asks. */
bool dialogue_is_fresh(struct dialogue *dialogue, int64_t since);

#endif
