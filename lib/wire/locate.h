/* locate.h - where a live system is, and the sockets that lead to it. */
#ifndef PBSGRID_WIRE_LOCATE_H
#define PBSGRID_WIRE_LOCATE_H

#include "lib/base/dialect.h"
#include "lib/base/error.h"

#include <limits.h>
#include <netinet/in.h>
#include <stdbool.h>

/* Within a system's folder. */
#define LOCATE_SOCKET "server_priv/socket"
#define LOCATE_NAME_FILE "server_name"
#define LOCATE_DIALECT_FILE "dialect"       /* absent for Torque's */
#define LOCATE_DEFAULTS_MARK "has_defaults" /* without it, there are no default_qsub_arguments */
/* In the environment, for a command that has no folder to learn the dialect from. */
#define LOCATE_DIALECT_VARIABLE "PBSGRID_DIALECT"
#define LOCATE_PARTNERS "partners" /* a folder with an empty file for each */
#define LOCATE_MOMS "mom_priv/sites"
/* Within a mom's folder. */
#define LOCATE_MONITOR "monitor"
#define LOCATE_MOM_LOCK "mom.lock"

#define SERVER_NAME_SIZE 256
#define LOOPBACK_NAME "localhost"

struct location {
    char folder[PATH_MAX];       /* need not exist; relative if it was given so */
    char name[SERVER_NAME_SIZE]; /* from the folder's server_name file; empty without one */
    uint16_t port; /* if not 0, the server is on this port of 127.0.0.1; name is then the host as
                    * given, and folder is only the default one, or empty */
};

/* Finds the system that server means: the text after an operand's @, or a --dir.
 *   A path (it has a slash, or is . or ..) is that system's folder.
 *   host:port is that port on this machine, whatever the name; other machines' addresses are
 *   refused.
 *   Any other name, NULL or "" is the local system: $PBSGRID_DIR; else $PBS_DEFAULT or, without
 *   it, $PBS_SERVER, by these same rules; else that of surroundings.h; else
 *   $XDG_STATE_HOME/pbsgrid or ~/.local/state/pbsgrid.
 * It does not check that the system is up. Returns 0 or -1. */
int locate_system(const char *server, struct location *location, struct error *err);

/* The same for a text that is known to be a folder, even without a slash. */
int locate_folder(const char *folder, struct location *location, struct error *err);

/* What the system in that folder speaks as, whether or not it is up. */
enum dialect locate_dialect(const char *folder);

/* Whether it is a path or host:port. A bare name, or NULL, says nothing of where a system is. */
bool locate_is_address(const char *server);

/* Both return a blocking, close-on-exec socket, or -1 with errno set. The folder's path may be
 * longer than a socket address. locate_listen replaces any socket file that is there, so take the
 * system's lock first; server_priv must exist. locate_connect refuses (EACCES) a socket that
 * trust.h does not allow. */
int locate_listen(const char *folder, struct error *err);
int locate_connect(const char *folder, struct error *err);
/* The same for any socket of any folder. */
int locate_listen_at(const char *folder, const char *name, struct error *err);
int locate_connect_at(const char *folder, const char *name, struct error *err);

/* The folder of a site's mom, in that system's. */
void locate_mom(const char *system, const char *site, char folder[PATH_MAX]);

struct sockaddr_in loopback_address(uint16_t port);
/* Connects to that port of 127.0.0.1, and gives the port that it connects from. Returns as
 * locate_connect does. */
int loopback_connect(uint16_t port, uint16_t *own_port);

#endif
