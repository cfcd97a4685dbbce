/* endpoint.h - HOST:PORT on a network, with an IPv6 address in brackets. */
#ifndef PBSGRID_LIVE_ENDPOINT_H
#define PBSGRID_LIVE_ENDPOINT_H

#include "lib/base/error.h"

#include <netdb.h>
#include <stdbool.h>

#define ENDPOINT_SIZE 96

/* Looks the host up. The caller frees the result with freeaddrinfo; NULL on failure. */
struct addrinfo *endpoint_find(const char *text, struct error *err);

/* A usage error unless it is a numeric address and a port. */
int endpoint_check(const char *text, struct error *err);
/* A socket that listens at a numeric address, or -1. Port 0 picks a free one; bound tells which. */
int endpoint_listen(const char *text, char bound[ENDPOINT_SIZE], struct error *err);

/* Whether listening at wanted could have given bound. */
bool endpoint_grants(const char *bound, const char *wanted);

#endif
