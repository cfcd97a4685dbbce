/* fair_lanes.h - what the files that implement fair_share.h have in common. */
#ifndef PBSGRID_FAIR_LANES_H
#define PBSGRID_FAIR_LANES_H

#include "resource/fair_share.h"

#define FINE_RATE ((fine_t)1 << 24)    /* a byte a second */
#define FINE_BYTE (FINE_RATE * SECOND) /* a byte sent */

/* A scheduler asks about the same files and sources for one site after another. */
#define ANSWERS_KEPT 8

struct answer {
    int64_t version;
    struct fair_question question;
    int64_t passed;
};

/* A limited resource that has had a lane. */
struct channel {
    int32_t resource;
    int64_t places; /* how many flows it lets be active, or UNLIMITED */
    int64_t active;
    LIST_OF(struct lane *) lanes;
    int64_t timer;
    bool changed, opened; /* it is in the list of that name */

    /* Of the round that last gave out rates. */
    int64_t round;
    int64_t unfixed; /* its flows that have no rate yet */
    fine_t left;
    fine_t level; /* what each of them could get */
    bool stale;   /* the level has risen since it was worked out */

    int32_t next_answer;
    struct answer answers[ANSWERS_KEPT];
};

struct lane {
    int32_t index; /* among all lanes */
    LIST_OF(struct channel *) channels;
    int32_t rate_limits; /* how many of them limit the rate */
    bool limits_count;

    GTree *sending, *queued; /* portions, by mark and by rank */
    int64_t count;           /* of those that are sent */
    fine_t marks;            /* their sum */
    fine_t first_mark;
    fine_t queued_bytes;

    fine_t rate;   /* of each flow */
    fine_t served; /* to each flow, by the time "since" */
    int64_t since;
    const struct channel *bottleneck;
    int64_t reached, fixed; /* the last rounds that came to it, and that gave it its rate */

    /* Of all its flows together, in whole bytes, as of that version. */
    int64_t version, bytes_left, total_rate;
};

/* What a lane would send ahead of a flow that is asked about, and how fast it can. */
struct rival {
    int64_t bytes, rate;
};

struct fair_share {
    const struct tables *tables;
    struct channel **channels; /* by resource, each made on first use */
    LIST_OF(struct channel *) made;
    LIST_OF(struct lane *) lanes;
    LIST_OF(struct channel *) changed; /* their lanes need new rates */
    LIST_OF(struct channel *) opened;  /* their queues may move */
    GHashTable *clocks;                /* key -> fine_t, of flows yet to be restored */
    int32_t busy_channels;             /* those with active flows */
    int64_t round;
    int64_t version, version_time; /* estimates hold until a change, or until the clock moves */

    /* Scratch space. */
    LIST_OF(struct channel *) reached_channels;
    struct event_queue levels;
    LIST_OF(struct rival) rivals;
};

static inline fine_t lane_served(const struct lane *lane, int64_t now)
{
    return lane->served + lane->rate * (now - lane->since);
}

#endif
