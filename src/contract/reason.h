/* reason.h - why a job waits, or did not succeed: a code and its arguments. The engine words it in
 * engine/reasons.c, and nothing branches on those words. */
#ifndef PBSGRID_CONTRACT_REASON_H
#define PBSGRID_CONTRACT_REASON_H

#include "resource/site_rules.h"

/* A comment names the arguments that a code has. */
enum reason_code {
    REASON_NONE,
    REASON_STATED, /* name: a driver's own words */

    /* The job is in JOB_HELD. */
    REASON_HOLD,
    REASON_SEGMENT,
    REASON_START_TIME,
    REASON_INPUT_UNWRITTEN, /* name: the file */

    /* It waits for a scheduler, or for what it needs. */
    REASON_PERIOD,
    REASON_NO_SITE_ASKED,
    REASON_STAGING_IN,
    REASON_NODES,
    REASON_NODES_AT_SITES,
    REASON_BOOKING_SENT,
    REASON_RESOURCE, /* number: which one */
    REASON_NODES_DOWN,
    REASON_RESERVATION_AHEAD,
    REASON_RESERVATION_FULL,
    REASON_INPUTS_OUT_OF_REACH,

    /* A run rule holds it back. place: the queue; of a limit also number, scope and name: whose. */
    REASON_SCHEDULING_OFF,
    REASON_QUEUE_STOPPED,
    REASON_JOB_LIMIT,
    REASON_CORE_LIMIT,
    REASON_CORE_LIMIT_TOO_LOW,
    REASON_RESOURCE_LIMIT, /* name: the resource, and whose limit it is */
    REASON_SCRIPT_LIMIT,
    REASON_NODE_LIMIT,
    REASON_WORK_LIMIT,
    REASON_WAITING_LIMIT,
    REASON_HOURS,
    REASON_RESERVED,          /* name: the reservation */
    REASON_RESERVED_FOR_GOOD, /* likewise */

    /* One site, or every site, cannot run it. */
    REASON_SITE_NODES_DOWN,
    REASON_SITE_WITHOUT_SPACE, /* name: the output */
    REASON_SITE_UNFIT,         /* name: what the nodes lack */
    REASON_SITE_CUT_OFF,       /* name: the file that no route brings */
    REASON_GRID_UNFIT,         /* likewise */
    REASON_GRID_CUT_OFF,       /* likewise */

    /* It never ran. */
    REASON_INPUT_NEVER_WRITTEN, /* name: the file */
    REASON_INPUT_WITHOUT_ROOM,  /* name: the file */
    REASON_INPUT_LOST,          /* name: the file */
    REASON_INPUTS_NEVER_ARRIVE,
    REASON_NO_COMMON_START,
    REASON_NO_INTERVAL,
    REASON_BOOKING_FAILED,
    REASON_NO_PARTNER_IN_TIME,
    REASON_NO_PARTNER_ABLE,
    REASON_DEADLINE_TOO_SOON,
    REASON_DEADLINE_AFTER_WAIT,     /* earlier: what it waited for */
    REASON_DEADLINE_WHILE_STRANDED, /* likewise */
    REASON_DEADLINE_BY_FAULT,
    REASON_WAITING_AT_END, /* earlier: what it waited for */

    /* Its run was cut short. */
    REASON_WENT_DOWN,          /* name: the site, node or storage */
    REASON_WENT_DOWN_FOR_GOOD, /* likewise, and the job is not rerunnable */
    REASON_REQUEUED,
    REASON_PREEMPTED,
    REASON_WALLTIME,
    REASON_RESERVATION_ENDED,

    /* Its stage-out failed. */
    REASON_OUTPUT_NEVER_FITS,    /* name: the file; place: the site */
    REASON_OUTPUT_NEVER_ARRIVES, /* likewise */
    REASON_OUTPUT_WAITING_AT_END,

    REASON_CODES
};

struct reason {
    enum reason_code code;
    enum reason_code earlier; /* a code that this one follows from; it has the arguments */
    enum limit_scope scope;
    bool soft;                /* the limit is one that idle nodes let a job pass */
    const char *name, *place; /* may be NULL */
    int64_t number;
};

/* A reason of that code, which follows from the earlier one. */
static inline struct reason reason_following(const struct reason *earlier, enum reason_code code)
{
    struct reason reason = *earlier;

    reason.code = code;
    reason.earlier = earlier->code;
    return reason;
}

/* As in BECAUSE(REASON_INPUT_LOST, .name = file->name). It lasts until the end of the block. */
#define BECAUSE(...) (&(const struct reason){ .code = __VA_ARGS__ })

#endif
