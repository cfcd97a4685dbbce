/* members.h - the nodes that have joined: whether each is heard from, and what follows if not.
 *
 * Silence is counted in the server's own beats, so a server that was stopped or stalled blames no
 * node for that time. */
#ifndef PBSGRID_EXECUTE_MEMBERS_H
#define PBSGRID_EXECUTE_MEMBERS_H

#include "server/execute/contacts.h"

struct members;

/* NULL if there is no memory for its timer. */
struct members *members_create(struct contacts *contacts);
void members_destroy(struct members *members); /* may be NULL */

/* Within a turn: makes or changes the node of a mom that asks to be it. ERR_STATE if it may ask
 * again later; any other failure is for good. */
int members_admit(struct members *members, const char *node, const mom_arrival *arrival,
                  struct error *err);
/* After that turn's commit: takes the socket as the connection to that mom. */
void members_connect(struct members *members, const char *node, int fd);

/* Within a turn: stops new jobs going to a node that is silent, and gives up one that has been so
 * for node_check_rate. */
void members_review(struct members *members);

/* After a failed commit: hangs up on all. */
void members_start_over(struct members *members);

#endif
