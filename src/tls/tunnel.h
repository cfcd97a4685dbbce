/* tunnel.h - carries bytes both ways between a TLS connection and a local socket. It reads from
 * neither while the other is slow to take them. */
#ifndef PBSGRID_TUNNEL_H
#define PBSGRID_TUNNEL_H

#include "tls/credentials.h"

#include <event2/event.h>
#include <stdbool.h>

struct tunnels {
    struct event_base *base;
    SSL_CTX *context;
    /* After a handshake, for a tunnel that has no local socket: gives one, or -1. */
    int (*admit)(const SSL *ssl);
    /* For one that had it from the start, and ends before the far side has sent a byte: gives the
     * local side its last words. cause is NULL if TLS was not at fault. May be NULL. */
    void (*explain)(struct tunnels *owner, int local, const char *cause);
    /* Hears why an accepted one's handshake failed, unless its peer just left. May be NULL. */
    void (*refused)(struct tunnels *owner, const char *address, const char *cause);
    unsigned unsettled_max; /* past it, the oldest of those is dropped */
    GQueue unsettled;       /* in their handshake, or closing */
    GQueue open;
    bool finishing;
};

/* Both take the sockets, whatever happens. remote is a TCP connection. */
void tunnel_accept(struct tunnels *owner, int remote);
void tunnel_connect(struct tunnels *owner, int remote, int local);

/* Cuts off each open one whose far side may not stay. */
void tunnels_review(struct tunnels *owner, bool (*may_stay)(const SSL *ssl));

/* Runs the loop a little longer for those whose local side has closed, and then ends them all. */
void tunnels_finish(struct tunnels *owner, const struct timeval *patience);

#endif
