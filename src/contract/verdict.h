/* verdict.h - what one site offers one job, and what stands in the way. */
#ifndef PBSGRID_CONTRACT_VERDICT_H
#define PBSGRID_CONTRACT_VERDICT_H

#include "contract/reason.h"

#include <stdbool.h>
#include <stdint.h>

/* Times are absolute, and set only if the site is able. */
struct site_verdict {
    bool able;                /* it could run the job at some time */
    struct reason cause;      /* otherwise: a missing property, too few cores, no route */
    char why_not[256];        /* the same in words */
    int64_t cores_free;       /* the first time that its bookings leave room for the job */
    int64_t queued_work;      /* how long the jobs already queued there would fill the site */
    int64_t data_ready;       /* when the inputs could all be there */
    int64_t start, finish;    /* of its run, as expected */
    int64_t stored;           /* and of its stage-out, which the default placement compares */
    bool in_time;             /* the bookings leave room to meet its deadline */
    bool takes_gpus;          /* it asks for none, and would get nodes that have some */
    int64_t speed;            /* of the nodes that it would get */
    int64_t remote_bytes;     /* of inputs that are not there */
    const char *slowest_file; /* the input that takes longest, or NULL */
    int32_t slowest_source;   /* the storage element that it would come from */
    int32_t slowest_hop;      /* the narrowest hop on its way, or NONE if none limits it */
};

#endif
