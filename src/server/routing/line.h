/* line.h - a connection to a partner. A "pbs_tls dial" carries it, and ends with it. */
#ifndef PBSGRID_ROUTING_LINE_H
#define PBSGRID_ROUTING_LINE_H

#include "batch/queues/partners.h"
#include "lib/wire/batch.h"

#include <event2/event.h>

struct line_maker {
    struct event_base *base;
    char *program; /* pbs_tls */
    bool *due;     /* set when a line has something to take */
};

struct partner_line;

/* Borrows the maker, and does not wait. NULL on failure. */
struct partner_line *partner_line_open(const struct line_maker *maker,
                                       const struct partner *partner, struct error *err);
void partner_line_close(struct partner_line *line); /* may be NULL */

void partner_line_send(struct partner_line *line, const struct dis_buffer *request);
/* Returns 1 with a reply, which the caller clears; 0 if none has come; -1 if none will. */
int partner_line_take(struct partner_line *line, struct batch_reply *reply, struct error *err);

#endif
