/* loopback.h - sockets within this machine, where the kernel can say whose a connection is. */
#ifndef PBSGRID_DAEMON_LOOPBACK_H
#define PBSGRID_DAEMON_LOOPBACK_H

#include "lib/base/error.h"

#include <netinet/in.h>
#include <stdbool.h>
#include <sys/socket.h>

/* A socket that listens on 127.0.0.1, or -1. A *port of 0 is replaced by a free one. */
int loopback_listen(uint16_t *port, struct error *err);

/* Finds the user who made the socket at from that is connected to to. False if no process holds
 * such a socket. */
bool loopback_owner(const struct sockaddr_in *from, const struct sockaddr_in *to, uid_t *uid);

/* The address and user of an accepted connection's other end. False if that has gone. */
bool loopback_peer(int fd, struct sockaddr_in *address, uid_t *uid);

/* The process at the other end of a Unix socket. */
bool local_peer(int fd, struct ucred *identity);

/* Whether name is a login name of that user, or is the user id in decimal. */
bool user_has_name(uid_t uid, const char *name);

#endif
