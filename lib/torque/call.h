/* call.h - what the calls of pbs_ifl.h share. None of it is exported. */
#ifndef PBSGRID_TORQUE_CALL_H
#define PBSGRID_TORQUE_CALL_H

#include "lib/include/pbs_ifl.h"
#include "lib/wire/client.h"

/* One call's turn on a connection, for which other threads wait. After a failure the later steps do
 * nothing, so that a call needs no check before its end. */
struct call {
    struct connection *connection;
    struct client *client;
    struct error err; /* pbs_code is 0 until something fails */
    struct attribute_list attributes, wanted;
    struct batch_reply reply;
};

void call_begin(struct call *call, int connection);

static inline bool call_failed(const struct call *call)
{
    return call->err.pbs_code != 0;
}

/* Fails the call unless memory was there, and returns that. */
bool call_allocated(struct call *call, const void *memory);

/* Copies a list of attrl or of attropl. Callers leave op unset where it has no meaning, so unless
 * keep_operators it becomes SET. */
void call_copy_list(struct call *call, struct attribute_list *copy, const void *list,
                    bool keep_operators);

/* Sends the request with the call's two lists. The reply must be of that choice, unless it is 0.
 * Returns whether all is well. */
bool call_exchange(struct call *call, struct batch_request request, enum batch_reply_choice choice);

/* Frees what the call holds, and sets pbs_errno and the text of pbs_geterrmsg. Gives the number. */
int call_end(struct call *call);

/* A whole call, for a request with no list whose success is all that matters. */
int call_order(int connection, struct batch_request request);

#endif
