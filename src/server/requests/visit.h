/* visit.h - the session of a server that hands jobs to this one: the job that it has on offer, and
 * what it has yet to be told of those that it follows. Nothing of it is stored. */
#ifndef PBSGRID_REQUESTS_VISIT_H
#define PBSGRID_REQUESTS_VISIT_H

#include "server/requests/exchange.h"

/* Answers that server's BATCH_CONTROL. */
request_handler answer_visitor;

/* For its other requests: the caller is the owner of the guest that the request names. */
int visitor_identify(struct exchange *exchange, struct error *err);

#endif
