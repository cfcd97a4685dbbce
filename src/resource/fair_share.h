/* fair_share.h - flows that book nothing, and share max-min fairly what a set of tables leaves
 * free. Flows that pass the same limited resources form a lane and have one rate, so that a change
 * costs in proportion to the lanes whose rates depend on it, however many flows they carry. All
 * arithmetic is on integers, and no result depends on the order in which lanes were made. */
#ifndef PBSGRID_FAIR_SHARE_H
#define PBSGRID_FAIR_SHARE_H

#include "resource/tables.h"

/* A rate in 2^-24 bytes a second, or such a rate times microseconds. */
__extension__ typedef __int128 fine_t;

/* One flow. Its owner sets the first three members, and keeps it in place while it has a lane. */
struct portion {
    int64_t key;  /* unique, and the order among equals */
    int64_t rank; /* the lowest leaves the queue first */
    int64_t bytes;
    fine_t mark;       /* what its lane will have served when its last byte is sent */
    bool sending;      /* otherwise it is in the queue */
    struct lane *lane; /* NULL once it has left */
};

/* The tables are borrowed. A route lists the resources that a flow passes. */
struct fair_share *fair_share_create(const struct tables *tables);
void fair_share_destroy(struct fair_share *share);

/* Whether the resource limits rates, and whether it limits how many flows are active. */
bool fair_share_limits_rate(const struct fair_share *share, int32_t resource);
bool fair_share_limits_count(const struct fair_share *share, int32_t resource);

/* The route, of resources that limit either, must not be empty. The flow is sent at once, unless
 * one of them limits the count: then it is queued, until fair_share_admit returns it. */
void fair_share_join(struct fair_share *share, struct portion *portion, struct index_list route);
void fair_share_leave(struct fair_share *share, struct portion *portion);

/* Whether fair_share_admit is worth a call. */
bool fair_share_may_admit(const struct fair_share *share);
/* Starts the first queued flow that has a place on every link of its route; or returns NULL. */
struct portion *fair_share_admit(struct fair_share *share);

/* The resource's bookings have changed. */
void fair_share_note(struct fair_share *share, int32_t resource);

/* Gives new rates. Call it after any change, before the clock moves. If it is true, it asks for
 * fair_share_take_sent on that resource at that time, in place of what it asked for before. */
bool fair_share_settle(struct fair_share *share, int32_t *resource, int64_t *time);
int64_t fair_share_timer(const struct fair_share *share, int32_t resource); /* or NEVER */

/* A flow through the resource whose last byte is sent, and which has now left; or NULL. */
struct portion *fair_share_take_sent(struct fair_share *share, int32_t resource);

/* Of a flow that has a lane. */
int64_t fair_share_bytes_left(const struct fair_share *share, const struct portion *portion);

/* ---- Estimates ---- */

/* A flow that is thought of, or that is under way. */
struct fair_question {
    int64_t from, bytes;
    int64_t beside;                /* bytes of other flows that are thought of, to be waited for */
    bool queues;                   /* it must wait for a place */
    const struct portion *portion; /* if it has a lane */
};

/* Whether a flow that came now would find no place on the resource. */
bool fair_share_is_full(const struct fair_share *share, int32_t resource);

/* When its last byte would pass the resource, if no more flows or bookings came. That is never
 * sooner than it would with no other flow. The tables must hold no bookings on trial. */
int64_t fair_share_passed(struct fair_share *share, int32_t resource,
                          const struct fair_question *question);
/* The later of that and time, for the next resource of a route. */
int64_t fair_share_passed_after(struct fair_share *share, int32_t resource,
                                const struct fair_question *question, int64_t time);

/* ---- Saving ---- */

/* What a lane has served by now. It is named by the key of one of its flows: NONE if none sends. */
struct lane_clock {
    int64_t key;
    fine_t served;
};

int32_t fair_share_lane_count(const struct fair_share *share);
struct lane_clock fair_share_clock(const struct fair_share *share, int32_t lane);

/* Give back every clock, and then every flow as it was. */
void fair_share_restore_clock(struct fair_share *share, struct lane_clock clock);
void fair_share_restore(struct fair_share *share, struct portion *portion, struct index_list route);

#endif
