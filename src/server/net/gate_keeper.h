/* gate_keeper.h - keeps the server's gate running, and takes the clients that it lets in. */
#ifndef PBSGRID_NET_GATE_KEEPER_H
#define PBSGRID_NET_GATE_KEEPER_H

#include "server/execute/moms.h"
#include "server/net/connection.h"

struct gate_keeper;

/* Returns once the gate is ready; NULL on failure. It borrows the listening socket, and moms,
 * which may be NULL. It sets *due when it wants a turn. */
struct gate_keeper *gate_keeper_create(struct connections *connections, struct moms *moms,
                                       const char *program, int listener, bool *due,
                                       struct error *err);
/* Within a turn: logs whom the gate has refused. keeper may be NULL. */
void gate_keeper_hear(struct gate_keeper *keeper, struct system *system);
/* Waits for the gate to pass on the last replies and exit. keeper may be NULL. */
void gate_keeper_destroy(struct gate_keeper *keeper);

#endif
