/* join.h - the mom of a machine that is one node of another machine's system. It listens on
 * nothing: it calls the server, and calls again whenever that has fallen silent. Its jobs run on
 * meanwhile. */
#ifndef PBSGRID_JOIN_JOIN_H
#define PBSGRID_JOIN_JOIN_H

#include "tls/credentials.h"

#include <netdb.h>

struct join_orders {
    const struct credentials *credentials;
    const struct addrinfo *addresses;
    const char *commands; /* the folder in which its jobs' commands are to look for a system */
    /* Is told each change: NULL once the server has taken it, or why that cannot be reached. */
    void (*tell)(void *context, const char *trouble);
    void *context;
};

/* Call it in the node's folder, which folder_enter has made. It returns once all its jobs have
 * ended: 0 after SIGTERM, SIGINT or SIGHUP, and -1 when it is refused for good. */
int join_run(const struct join_orders *orders, struct error *err);

#endif
