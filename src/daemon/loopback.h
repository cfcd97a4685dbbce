/* loopback.h - sockets within this machine, where the kernel can say whose a connection is. */
#ifndef PBSGRID_DAEMON_LOOPBACK_H
#define PBSGRID_DAEMON_LOOPBACK_H

#include "lib/base/error.h"
#include "lib/wire/peers.h"

#include <netinet/in.h>
#include <stdbool.h>
#include <sys/socket.h>

/* A socket that listens on 127.0.0.1, or -1. A *port of 0 is replaced by a free one. */
int loopback_listen(uint16_t *port, struct error *err);

/* The process at the other end of a Unix socket. */
bool local_peer(int fd, struct ucred *identity);

#endif
