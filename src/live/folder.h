/* folder.h - a live system's folder, and the lock that says whether its server runs. */
#ifndef PBSGRID_LIVE_FOLDER_H
#define PBSGRID_LIVE_FOLDER_H

#include "lib/wire/locate.h"
#include "live/endpoint.h"

#include <stdbool.h>
#include <sys/types.h>

#define FOLDER_PRIVATE "server_priv"
#define FOLDER_LOGS "server_logs"
#define FOLDER_ACCOUNTING FOLDER_PRIVATE "/accounting"
#define FOLDER_MOM_PRIVATE "mom_priv"
#define FOLDER_UNDELIVERED "undelivered"
#define FOLDER_LOCK FOLDER_PRIVATE "/server.lock"
#define FOLDER_STORE FOLDER_PRIVATE "/server.db"
#define FOLDER_MESSAGES FOLDER_LOGS "/messages" /* the server's standard error */
#define FOLDER_ACCESS FOLDER_PRIVATE "/access"
#define FOLDER_FAR_RUNS FOLDER_PRIVATE "/far_runs"

/* How a server can be reached, besides its owner's Unix socket. It holds for one run. */
struct access {
    uint16_t port; /* on loopback; 0 for none */
    bool shared;
    bool proxy;              /* what holds the folder is no server, but "pbsgrid connect" */
    char tls[ENDPOINT_SIZE]; /* empty for none */
};

/* ---- For the server. It keeps the lock file open until it exits. ---- */

/* Makes what is missing of the folder, goes into it, and waits until no other server is starting
 * there. Returns the lock file, or -1, also if another user has put anything there or could. */
int folder_enter(const char *folder, struct error *err);
/* False if another server has the folder. With patience, it waits some seconds for one to exit.
 * The last server's access is forgotten. */
bool folder_claim(int lock, bool patience);
/* Writes the process id, the server's name and its access, and lets others that are starting go
 * on. */
int folder_publish(int lock, const char *name, const struct access *access, struct error *err);
/* Takes away the socket, the access and the process id, unless the folder has become another
 * server's. */
int folder_withdraw(int lock, struct error *err);

/* From the moment that a node joins until the runs on all are known to be over, the folder says at
 * which address the nodes look for the server. unreached names those that were given up, or is "".
 */
int folder_note_far_runs(const char *address, const char *unreached, struct error *err);

/* ---- For others ---- */

/* The address and then the nodes, as noted; NULL if nothing can be running on a joined node. */
char **folder_far_runs(const char *folder);

/* Writes the name that commands add to a bare job number. */
int folder_name_server(const char *folder, const char *name, struct error *err);

/* Writes what the commands learn the dialect from. It stays when the system goes down. */
int folder_set_dialect(const char *folder, enum dialect dialect, struct error *err);

/* Makes qsub ask the server for its default arguments. */
int folder_mark_defaults(const char *folder, struct error *err);

/* What the last server published; a killed one leaves that behind. */
struct access folder_access(const char *folder);

/* That of the server that runs there now, or all zero. Not for a process that has entered it. */
struct access folder_live_access(const char *folder);

/* For what needs the folder of a system that may have been found by its port. Returns -1 if
 * location->folder is not known to be that system's. */
int folder_confirm(const struct location *location, struct error *err);

/* Comes before the SIGTERM of folder_stop_server, and has the server first end the runs on joined
 * nodes, which nobody else can reach. A process that does not expect it ignores it. */
#define FOLDER_DOWN_SIGNAL SIGURG

/* Stops the server and waits for its exit. Returns 1, or 0 if none was running, or -1. */
int folder_stop_server(const char *folder, struct error *err);

#endif
