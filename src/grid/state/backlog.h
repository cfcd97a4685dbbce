/* backlog.h - the booked jobs of a site, in order of rank and then of submission. Every release
 * has them all looked at, so what mostly decides about a job stands in one flat array. */
#ifndef PBSGRID_STATE_BACKLOG_H
#define PBSGRID_STATE_BACKLOG_H

#include "grid/state/job.h"

struct booked_job {
    struct job *job; /* NULL once it has left */
    int64_t rank, serial;
    int64_t start, walltime, cores;
    int32_t site;
    bool spans;
    bool by_count;              /* it asks only for cores, at a site of one node */
    bool awaits_bandwidth;      /* it is known to await inputs, all on limited routes */
    struct shortfall shortfall; /* why none of those inputs can be hastened */
};

/* Zero it to start. */
struct backlog {
    LIST_OF(struct booked_job) entries;
    int32_t count;     /* of the jobs that have not left */
    int64_t narrowest; /* none has fewer cores */
};

/* A job's rank, need, walltime and nodes must stay as they are while it is in a backlog. */
void backlog_insert(struct backlog *backlog, const struct topology *topology, struct job *job);
/* This moves no entry, so it may be called during a walk. */
void backlog_remove(struct backlog *backlog, const struct job *job);

struct booked_job *backlog_entry(const struct backlog *backlog, const struct job *job);

/* Closes the gaps that jobs have left, if there are many. */
void backlog_tidy(struct backlog *backlog);

#endif
