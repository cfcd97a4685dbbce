/* forks.h - answers a request in a forked copy of the server. The copy may do to the system what it
 * likes, for it never commits, and the server goes on serving meanwhile. */
#ifndef PBSGRID_NET_FORKS_H
#define PBSGRID_NET_FORKS_H

#include "server/net/connection.h"

/* Set the first two members, and zero the rest. */
struct forks {
    struct system *system;
    bool *due; /* set when a copy has ended, for a request may wait for its place */
    GQueue claimed, running;
};

/* Keeps a place for a connection that is ready. False if its user has none left. */
bool forks_claim(struct forks *forks, struct connection *connection);

/* Call after the turn's commit, and before its replies are sent. Each connection with a place is
 * left with an empty reply, which closes the server's end of it, or else with an error. */
void forks_start(struct forks *forks);
/* In place of that, for a turn that was not committed. */
void forks_cancel(struct forks *forks);

/* Kills the copies that still run. */
void forks_clear(struct forks *forks);

#endif
