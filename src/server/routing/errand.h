/* errand.h - what a client waits for while a partner is asked: a qmove to it, or a request for a
 * job that is there. */
#ifndef PBSGRID_ROUTING_ERRAND_H
#define PBSGRID_ROUTING_ERRAND_H

#include "lib/wire/batch.h"

struct errand {
    /* Either a family's number, and the queue that it is to go to: */
    int64_t number;
    char *queue;
    /* or, with a NULL queue, a request as it is to be sent. */
    struct dis_buffer request;
    bool done;
    struct error outcome; /* its code is ERR_NONE for a success */
    bool verbatim;        /* the outcome is the partner's refusal, in its own words */
    bool dropped;         /* by the client or by the dialogue; the second of them frees it */
};

void errand_drop(struct errand *errand); /* may be NULL */

#endif
