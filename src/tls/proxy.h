/* proxy.h - the client's end of TLS: it stands where commands expect a server's Unix socket. */
#ifndef PBSGRID_PROXY_H
#define PBSGRID_PROXY_H

#include "tls/credentials.h"

#include <netdb.h>

struct proxy;

/* Borrows all but the listening socket, which it takes also on failure, when the result is NULL.
 * name is for messages. SIGTERM and SIGINT are caught from here on. */
struct proxy *proxy_create(int listener, SSL_CTX *context, const char *name,
                           const struct addrinfo *addresses, struct error *err);
void proxy_destroy(struct proxy *proxy); /* may be NULL */

/* Returns 0 after a signal. */
int proxy_run(struct proxy *proxy, struct error *err);

/* Does the same for one socket, which it takes, and returns when either side has closed. */
void proxy_carry(int local, const struct credentials *credentials, const char *address);
/* Tells a client why the server at that address cannot be reached. */
void proxy_refuse(int local, const char *address, int32_t code, const char *cause);

#endif
