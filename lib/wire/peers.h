/* peers.h - whose a TCP connection within this machine is, as the kernel tells. */
#ifndef PBSGRID_WIRE_PEERS_H
#define PBSGRID_WIRE_PEERS_H

#include <netinet/in.h>
#include <stdbool.h>
#include <sys/types.h>

/* Names, with commas, the other users whose servers a client may talk to by a port. */
#define PEERS_OWNER_VARIABLE "PBSGRID_OWNER"

/* Whether the kernel answers questions about the socket that listens there. */
bool loopback_is_visible(const struct sockaddr_in *address);

/* Finds the user who made the socket at from that is connected to to. False if no process holds
 * such a socket. */
bool loopback_owner(const struct sockaddr_in *from, const struct sockaddr_in *to, uid_t *uid);

/* The address and user of a connection's other end. False if that has gone. */
bool loopback_peer(int fd, struct sockaddr_in *address, uid_t *uid);

/* Anyone can listen on a free port, so a job is sent only to a server of this user, of root, or of
 * a user in PEERS_OWNER_VARIABLE. */
bool server_is_trusted(uid_t owner);

/* Whether name is a login name of that user, or is the user id in decimal. */
bool user_has_name(uid_t uid, const char *name);

#endif
