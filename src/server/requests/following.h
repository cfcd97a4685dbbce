/* following.h - the requests that need a partner: a qmove to it, and those about jobs that are
 * there. */
#ifndef PBSGRID_REQUESTS_FOLLOWING_H
#define PBSGRID_REQUESTS_FOLLOWING_H

#include "server/requests/exchange.h"

/* Call before the request's handler. Returns 0 if that is to answer now, 1 if the request has been
 * parked or has succeeded, or -1 to refuse it. */
int following_screen(struct exchange *exchange, struct error *err);

/* Whether such a request is passed on to where its job is. */
bool following_relays(const struct batch_request *request);

#endif
