/* loop.h - the server's event loop. Each turn answers the requests that have arrived, commits
 * once, and only then replies. */
#ifndef PBSGRID_NET_LOOP_H
#define PBSGRID_NET_LOOP_H

#include "server/state/system.h"

struct loop;

/* Borrows the system. A shared one admits other users than its owner and root. SIGTERM and SIGINT
 * are caught from here on. NULL on failure. */
struct loop *loop_create(struct system *system, bool shared, struct error *err);
void loop_destroy(struct loop *loop); /* may be NULL */

/* Takes a listening socket, Unix or loopback TCP, also on failure. */
int loop_listen(struct loop *loop, int fd, struct error *err);
/* Has that program serve TLS on a listening socket, which is only borrowed. */
int loop_open_gate(struct loop *loop, const char *program, int fd, struct error *err);
/* Has that program dial the system's partners. Call it before loop_run. */
int loop_reach_partners(struct loop *loop, const char *program, struct error *err);

/* Returns 0 after a signal or a Shutdown request, or -1 when the store can no longer be read or
 * the folder is lost. */
int loop_run(struct loop *loop, struct error *err);
/* Whether the system's folder has been removed, moved or replaced. */
bool loop_lost_folder(const struct loop *loop);

/* Before loop_run: has it only end the runs on joined nodes, as after FOLDER_DOWN_SIGNAL. */
void loop_go_down(struct loop *loop);

#endif
