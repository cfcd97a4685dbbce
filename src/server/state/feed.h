/* feed.h - the committed records of a live system, numbered, for clients that follow it. It keeps
 * nothing until somebody follows, and nothing across a restart. */
#ifndef PBSGRID_STATE_FEED_H
#define PBSGRID_STATE_FEED_H

#include "batch/jobs/batch.h"

/* How long a record stays, in real time, for a follower that is between two requests. */
#define FEED_KEEP (60 * SECOND)

struct feed_record {
    int64_t time, real;
    const char *kind; /* "job", "file", or one of CONTROL_KINDS */
    char *name;
    char state[16];
};

/* Zero it to start. */
struct feed {
    GArray *records;     /* NULL until it is followed */
    GHashTable *letters; /* the last state told of each job that is not complete */
    int64_t first;       /* the number of records[0] */
    int64_t committed;   /* the number of the first record of this turn */
};

/* Starts it if need be. Returns the number that the next record will have. */
int64_t feed_follow(struct feed *feed);

/* The record of that number, which is from feed->first on and has been given. */
const struct feed_record *feed_at(const struct feed *feed, int64_t number);

/* After the batch system has taken it. */
void feed_take(struct feed *feed, const struct batch *batch, const struct record *record);

void feed_commit(struct feed *feed, int64_t real);
/* Takes back the records of a turn that could not be committed. */
void feed_retract(struct feed *feed);
void feed_clear(struct feed *feed);

#endif
