/* waiting.h - why jobs waited, from a log or a trace alone: no replay and no fit goes into it, and
 * no grid file (docs/guides/what-if.md). */
#ifndef PBSGRID_WAITING_WAITING_H
#define PBSGRID_WAITING_WAITING_H

#include "study/study.h"

/* Each moment of a wait has the first of these that holds. */
enum wait_cause {
    CAUSE_NO_ROOM,
    CAUSE_USER_CEILING,
    CAUSE_QUEUE_CEILING,
    CAUSE_BEHIND, /* a job that started no later did not fit */
    CAUSE_ABSENT_HOSTS,
    CAUSE_NO_STARTS,
    CAUSE_OTHER,
    CAUSE_COUNT,
};

enum shortage { SHORT_OF_CORES, SHORT_OF_MEMORY, SHORT_OF_GPUS, SHORTAGE_COUNT };

struct waiting {
    bool known;                       /* some job has a recorded wait above 0 */
    int32_t cores;                    /* that the record shows the site to have */
    double shares[CAUSE_COUNT];       /* of the recorded wait; they add up to 1 */
    double shortages[SHORTAGE_COUNT]; /* likewise; they add up to the share of CAUSE_NO_ROOM */
    /* The share during which the job, or one that it stood behind, lacked nodes in service. */
    double for_nodes;
};

/* Of the settings, only the window counts. study may be NULL; if it is a study of the workload
 * under those settings, it may spare the making of another. */
struct waiting waiting_explain(const struct workload *workload, const struct settings *settings,
                               const struct study *study);

/* One of the evenly spaced moments of all the waiting, from which the shares are taken. */
struct wait_sample {
    int64_t time;
    int32_t row;
    enum wait_cause cause;
    bool needs_idle_hosts; /* the job fitted, but only with hosts that were in an idle spell */
};

struct wait_samples {
    LIST_OF(struct wait_sample) list; /* by time; the caller frees it */
    double seconds;                   /* of waiting, that each stands for */
};

/* Takes what waiting_explain takes. */
struct wait_samples waiting_sample(const struct workload *workload, const struct settings *settings,
                                   const struct study *study);

#endif
