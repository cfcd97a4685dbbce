/* dialer.h - makes a TLS connection to one server for each local socket that it is given. */
#ifndef PBSGRID_TLS_DIALER_H
#define PBSGRID_TLS_DIALER_H

#include "tls/tunnel.h"

#include <netdb.h>

/* Set the first three, and zero the rest. */
struct dialer {
    struct tunnels tunnels; /* first, so that its explain can find the whole */
    const struct addrinfo *addresses;
    /* Gives the local side its last words, when no address could be reached. cause is an errno. */
    void (*unreachable)(struct dialer *dialer, int local, int cause);
    GQueue dials;
};

/* Takes the socket, and never blocks. */
void dialer_connect(struct dialer *dialer, int local);

/* Gives up those that are not yet connected, and then does as tunnels_finish. */
void dialer_finish(struct dialer *dialer, const struct timeval *patience);

#endif
