/* uplink.h - a node's connections to its server. Each is a socket that carries the messages of
 * mom/protocol.x, and on which a failure to connect arrives as the server's MOM_REFUSAL would. */
#ifndef PBSGRID_JOIN_UPLINK_H
#define PBSGRID_JOIN_UPLINK_H

#include "tls/dialer.h"

/* It borrows all three. End it with dialer_finish. */
struct dialer uplink_create(struct event_base *base, SSL_CTX *context,
                            const struct addrinfo *addresses);

/* A socket on which the greeting has been sent, or -1. It never blocks. */
int uplink_dial(struct dialer *uplink);

#endif
