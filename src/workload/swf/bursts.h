/* bursts.h - the partial runs of a trace's jobs that were swapped out (status 2 to 4). */
#ifndef PBSGRID_SWF_BURSTS_H
#define PBSGRID_SWF_BURSTS_H

#include "workload/workload.h"

struct burst {
    int32_t row;   /* of its job */
    bool last;     /* its status says so */
    int64_t wait;  /* since the burst before */
    int64_t since; /* from the job's submission to its start, if its line has one too; else -1 */
    int64_t runtime;
};

/* Makes a run in parts of each job that pauses, which moves the later rows. bursts holds those of
 * one job in order, and is sorted. */
int bursts_apply(struct workload *workload, GArray *bursts, struct error *err);

#endif
