/* disrupt.h - makes requests fail or hang, as "pbsgrid disrupt" has asked. */
#ifndef PBSGRID_REQUESTS_DISRUPT_H
#define PBSGRID_REQUESTS_DISRUPT_H

#include "server/requests/exchange.h"

request_handler answer_disrupt;

/* Returns 0 if the request is to be answered now, 1 if it is parked, or -1 to refuse it. */
int disrupt_request(struct exchange *exchange, struct error *err);

/* Once it is answered. */
void disrupt_reply(struct exchange *exchange);

#endif
