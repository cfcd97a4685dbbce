/* evidence.h - what the log says of each job, beside what the best replay so far made of it. The
 * proposers read it and name rules that the log bears out; search.h decides which to keep. */
#ifndef PBSGRID_EVIDENCE_H
#define PBSGRID_EVIDENCE_H

#include "base/array.h"
#include "calibrate/rule.h"
#include "replay/replay.h"
#include "waiting/waiting.h"

/* A rule must explain so many jobs, or it would only be their recorded starts by another name. */
#define LEAST_JOBS 10

/* Of the jobs that count, in order of arrival. A rule is fitted to one, and must help the other. */
enum half { EARLIER, LATER, HALVES };

static inline enum half other_half(enum half half)
{
    return half == EARLIER ? LATER : EARLIER;
}

struct observation {
    int32_t row, site;
    int32_t node; /* the first that it ran on, or NONE */
    int32_t turn; /* its place in the order of arrival */
    enum half half;
    int32_t user, group, queue; /* names */
    bool scored;                /* it counts in the wait error */
    bool background;            /* its end is a guess */
    int64_t cores, memory, gpus, walltime, runtime;
    double roomy;            /* the seconds of its recorded wait in which room was no bar */
    int64_t eligible, start; /* as recorded */
    int64_t simulated;       /* its start; NEVER if it did not run */
};

struct evidence {
    const struct replay *replay; /* without the fitted rules */
    /* The window's jobs that have a recorded start, in the order of it. */
    LIST_OF(struct observation) jobs;
    int32_t *job_of_row; /* an index of those, or NONE */
    int32_t scored_count;
    int32_t middle; /* the turn with which the later half begins */
    int64_t length; /* from the first arrival that counts to the last */
    const struct wait_samples *samples;
    LIST_OF(struct silence) missing; /* those in which the log lacks records */
    const struct topology *grid;     /* with the rules kept so far */
    double least_gain;               /* in seconds: what a rule must save to be worth having */
    double least_event_gain;         /* the same, for an outage or an absence */
    double deficit[HALVES];          /* the seconds of waiting that the replay lacks in all */
    GPtrArray *lists;                /* takes each GArray that a proposed rule points to */
};

/* Sets all but the simulated starts and the members from the grid on. It borrows what it is given.
 */
void evidence_gather(struct evidence *evidence, const struct replay *replay,
                     const struct wait_samples *samples);
void evidence_clear(struct evidence *evidence);

/* NULL if the row is none of the jobs. */
const struct observation *evidence_job(const struct evidence *evidence, int32_t row);

/* The index of the first sample from that time on, or their number. */
int32_t evidence_first_sample(const struct evidence *evidence, int64_t time);

static inline bool had_room(const struct wait_sample *sample)
{
    return sample->cause != CAUSE_NO_ROOM && sample->cause != CAUSE_BEHIND;
}

/* What a rule that was fitted to that half has not seen. */
struct turns evidence_other_half(const struct evidence *evidence, enum half half);

/* Lists the queues with most jobs, the busiest first, and returns their number. */
int32_t evidence_busiest_queues(const struct evidence *evidence, int32_t queues[RANKED_QUEUES]);

/* Whether the grid's policy has such a limit for each user. */
bool evidence_states_user_limit(const struct evidence *evidence, enum limit_kind kind);

/* How much of the interval the log lacks. */
int64_t evidence_missing(const struct evidence *evidence, int64_t start, int64_t end);

/* By how many seconds the job's error would fall if it started then. */
static inline double gain_if_started(const struct observation *job, int64_t start)
{
    if (!job->scored || job->simulated == NEVER)
        return 0;
    return (double)(ABS(job->simulated - job->start) - ABS(start - job->start)) / (double)SECOND;
}

/* In seconds; 0 if it does not count. */
static inline double recorded_wait(const struct observation *job)
{
    return job->scored ? (double)(job->start - job->eligible) / (double)SECOND : 0;
}

/* The seconds that the job waited longer than the replay has it. */
static inline double unexplained_wait(const struct observation *job)
{
    return job->simulated < job->start ? gain_if_started(job, job->start) : 0;
}

/* A guess at what a rule would do. */
struct effect {
    double gain[HALVES], added[HALVES]; /* in seconds, of error and of waiting */
    int32_t helped;
};

static inline void effect_add(struct effect *effect, const struct observation *job, int64_t start)
{
    const double gain = gain_if_started(job, start);

    effect->gain[job->half] += gain;
    effect->helped += gain > 0;
    if (job->scored)
        effect->added[job->half] += (double)(start - job->simulated) / (double)SECOND;
}

static inline double effect_total(const struct effect *effect)
{
    return effect->gain[EARLIER] + effect->gain[LATER];
}

void effect_join(struct effect *effect, const struct effect *more);

/* What a level or a time of day is chosen by. The errors of single jobs alone would favour too
 * mild a rule, so coming nearer to the half's mean wait counts too. */
double effect_merit(const struct evidence *evidence, const struct effect *effect, enum half half);

/* Whether it helps both halves, and enough to be worth a replay. */
bool effect_holds(const struct evidence *evidence, const struct effect *effect);

/* A number with a time, such as a change in the cores in use. */
struct moment {
    int64_t time;
    double value;
};

typedef LIST_OF(struct moment) moment_list;

/* By time, and then by value. */
void moments_sort(moment_list *moments);

/* Adds up the values of each time, and keeps so many of the greatest sums, the greatest first. */
void moments_keep_heaviest(moment_list *moments, int32_t count);

/* Each appends rules, with a guess at their gain. */
typedef void proposer(const struct evidence *evidence, rule_list *rules);
proposer propose_cycle, propose_stoppages, propose_queue_hosts, propose_one_user, propose_absences,
    propose_general_limits, propose_order, propose_hours, propose_particular_limits;

#endif
