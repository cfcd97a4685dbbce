/* callers.h - connections with a node's certificate, until they have said what they are for. Such a
 * connection can be that node's mom, or reach the courier of a run there, and nothing else. */
#ifndef PBSGRID_EXECUTE_CALLERS_H
#define PBSGRID_EXECUTE_CALLERS_H

#include "server/execute/couriers.h"
#include "server/execute/members.h"

struct callers {
    struct contacts *contacts;
    struct members *members;
    struct couriers *couriers;
    GQueue all;
};

/* Takes the socket. */
void callers_add(struct callers *callers, int fd, const char *node);

/* Within a turn: admits those that ask to join. */
void callers_hear(struct callers *callers);
/* After its commit: passes on or refuses all that have asked for something. */
void callers_act(struct callers *callers);

/* Hangs up on all. */
void callers_clear(struct callers *callers);

#endif
