/* mom.h - the hands of a site, or of a joined node. It gives each run a shepherd, and stands
 * between those and the server.
 *
 * A run's folder is made before it starts and removed once the server has committed its end, so no
 * mom starts it again. A mom and its shepherds share one lock, so a new mom begins only when all
 * that the last one ran is gone. */
#ifndef PBSGRID_MOM_H
#define PBSGRID_MOM_H

#include "lib/base/error.h"
#include "mom/wire.h"

/* Call it in the system's folder, with the site's own and the listening sockets of wire.h. It
 * returns when it has neither a server nor a running job, or is told to shut down, or its folder
 * is removed. When the process has gone, each shepherd ends its run as qdel would. */
int mom_serve(const char *folder, struct error *err);

/* ---- For a joined node, whose keeper has the loop and the connections ---- */

struct mom;

struct mom_keeper {
    const char *commands; /* where its jobs' commands are to look for a system */
    /* A socket on which MOM_FILES has been said for that run, or -1. */
    int (*call_courier)(void *context, mom_key key);
    /* After any change that leaves it with no shepherd. */
    void (*idle)(void *context);
    void *context;
};

/* Call it in the node's folder, with the mom's own. It borrows the keeper. NULL on failure. */
struct mom *mom_create(struct event_base *base, const char *folder, const struct mom_keeper *keeper,
                       struct error *err);
void mom_destroy(struct mom *mom); /* may be NULL */

/* Borrows a new connection to the server, or with NULL forgets the last. */
void mom_attach(struct mom *mom, struct channel *server);
void mom_hear(struct mom *mom, const mom_message *message);

/* Has each shepherd end its run as lost, and starts no more. */
void mom_dismiss(struct mom *mom);

#endif
