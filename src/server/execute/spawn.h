/* spawn.h - starts the programs that work for a server. */
#ifndef PBSGRID_EXECUTE_SPAWN_H
#define PBSGRID_EXECUTE_SPAWN_H

#include "lib/base/error.h"

#define SPAWN_FIRST_SOCKET 3

/* The process gets input (-1: this one's) and, from SPAWN_FIRST_SOCKET on, count sockets, which
 * must have higher numbers than they are to get. Nobody waits for it: SIGCHLD is ignored. */
int spawn(char *const *words, int input, const int *sockets, int count, struct error *err);

/* The same with no sockets, and as that user if the server has root. Another user's program gets
 * none of the server's variables or streams. */
int spawn_as(const char *user, char *const *words, int input, struct error *err);

#endif
