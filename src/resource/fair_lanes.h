/* fair_lanes.h - what the files that implement fair_share.h have in common. */
#ifndef PBSGRID_FAIR_LANES_H
#define PBSGRID_FAIR_LANES_H

#include "base/tournament.h"
#include "resource/fair_share.h"

#define FINE_RATE ((fine_t)1 << 24)    /* a byte a second */
#define FINE_BYTE (FINE_RATE * SECOND) /* a byte sent */
#define FINE_MAX ((fine_t)(NO_KEY >> 1))

/* Before any turn of a channel, for resource 0 is a site. */
#define UNFIXED 0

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
    uint32_t index; /* among those made */
    int64_t places; /* how many flows it lets be active, or UNLIMITED */
    int64_t active;
    int64_t fastest; /* no flow through it has ever had a wider route */
    LIST_OF(struct lane *) lanes;
    bool changed, opened; /* it is in the list of that name */

    int64_t unbooked, until; /* the rate that bookings leave, and how long */
    fine_t left;             /* of that, by the lanes that are fixed */
    int64_t shortfall;       /* by how much rounding has kept those below their turns' levels */
    int64_t unfixed;         /* the flows of its other lanes */
    bool stale;              /* those three have changed since it was entered for a turn */
    bool is_bottleneck;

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
    wide_key turn; /* the one in which that fixed its rate, or UNFIXED */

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
    int64_t version, version_time;     /* estimates hold until a change, or until the clock moves */

    struct tournament
        dues;       /* of each channel: when a flow that it slows ends, or bookings change */
    wide_key alarm; /* the first of them, once it has been asked for; else NO_KEY */

    /* Scratch space. */
    struct tournament turns; /* of the channels that may yet fix a rate */
    wide_key turn;           /* the present one */
    LIST_OF(struct rival) rivals;
};

static inline fine_t lane_served(const struct lane *lane, int64_t now)
{
    return lane->served + lane->rate * (now - lane->since);
}

/* The list has room for every channel and one more, which spares a branch. */
static inline void note_change(struct fair_share *share, struct channel *channel)
{
    share->changed.items[share->changed.count] = channel;
    share->changed.count += !channel->changed;
    channel->changed = true;
}

/* Before the lane's count changes. It keeps its rate until the next round gives it another. */
void lane_release(struct fair_share *share, struct lane *lane);

#endif
