/* requests.h - answers batch requests. It knows nothing of sockets. */
#ifndef PBSGRID_REQUESTS_REQUESTS_H
#define PBSGRID_REQUESTS_REQUESTS_H

#include "server/requests/exchange.h"

/* Writes the reply, which must not be sent before the turn is committed. */
void request_answer(struct exchange *exchange);

/* Replaces what is in out with an error reply. */
void reply_error(struct dis_buffer *out, uint32_t version, const struct error *err);

#endif
