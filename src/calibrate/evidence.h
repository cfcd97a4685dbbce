/* evidence.h - what the log says of each job, beside what the best replay so far made of it. The
 * proposers read it and name rules that the log bears out; search.h decides which to keep. */
#ifndef PBSGRID_EVIDENCE_H
#define PBSGRID_EVIDENCE_H

#include "base/array.h"
#include "calibrate/rule.h"
#include "replay/replay.h"

/* A rule must explain so many jobs, or it would only be their recorded starts by another name. */
#define LEAST_JOBS 10

struct observation {
    int32_t row, site;
    int32_t user, group, queue; /* names */
    bool scored;                /* it counts in the wait error */
    bool background;            /* its end is a guess */
    int64_t cores, walltime, runtime;
    int64_t eligible, start; /* as recorded */
    int64_t simulated;       /* its start; NEVER if it did not run */
};

struct evidence {
    const struct replay *replay; /* without the fitted rules */
    /* The window's jobs that have a recorded start, in the order of it. */
    LIST_OF(struct observation) jobs;
    int32_t scored_count;
    LIST_OF(struct silence) missing; /* those in which the log lacks records */
    const struct topology *grid;     /* with the rules kept so far */
    double least_gain;               /* in seconds: what a rule must save to be worth having */
};

/* Sets all but the simulated starts, the grid and the least gain. */
void evidence_gather(struct evidence *evidence, const struct replay *replay);
void evidence_clear(struct evidence *evidence);

/* How much of the interval the log lacks. */
int64_t evidence_missing(const struct evidence *evidence, int64_t start, int64_t end);

/* By how many seconds the job's error would fall if it started then. */
static inline double gain_if_started(const struct observation *job, int64_t start)
{
    if (!job->scored || job->simulated == NEVER)
        return 0;
    return (double)(ABS(job->simulated - job->start) - ABS(start - job->start)) / (double)SECOND;
}

/* A number with a time, such as a change in the cores in use. */
struct moment {
    int64_t time;
    double value;
};

typedef LIST_OF(struct moment) moment_list;

/* By time, and then by value. */
void moments_sort(moment_list *moments);

/* Each appends rules, with a guess at their gain. */
typedef void proposer(const struct evidence *evidence, rule_list *rules);
proposer propose_cycle, propose_stoppages, propose_queue_hosts, propose_one_user, propose_limits;

#endif
