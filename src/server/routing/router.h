/* router.h - keeps a dialogue with each of the system's partners. */
#ifndef PBSGRID_ROUTING_ROUTER_H
#define PBSGRID_ROUTING_ROUTER_H

#include "server/routing/dialogue.h"

/* Borrows the system, and becomes its router. program is pbs_tls. *due is set when a turn is
 * needed. NULL on failure. */
struct router *router_create(struct system *system, struct event_base *base, const char *program,
                             bool *due, struct error *err);
void router_destroy(struct router *router); /* may be NULL */

/* At the start of a turn; after its commit; and after a reload, in place of that. */
void router_hear(struct router *router);
void router_act(struct router *router);
void router_start_over(struct router *router);

struct dialogue *router_dialogue(struct router *router, struct partner *partner);
/* Before a partner is removed, or after it has changed. */
void router_hang_up(struct router *router, struct partner *partner);

#endif
