/* host_peaks.h - the most that some shares of hosts come to at once. */
#ifndef PBSGRID_ACCOUNTING_HOST_PEAKS_H
#define PBSGRID_ACCOUNTING_HOST_PEAKS_H

#include "workload/workload.h"

struct host_step {
    int64_t time, memory;
    int32_t host, cores, gpus;
};

typedef LIST_OF(struct host_step) host_steps; /* zero it to start */

/* The share is held over [start, end). */
void host_steps_add(host_steps *steps, const struct host_share *share, int64_t start, int64_t end);

/* Adds a share for each host's peak to the workload's, and frees the steps. */
struct slice host_steps_peaks(host_steps *steps, struct workload *workload);

/* Gives the host room for the share. One whose memory no job has shown stays so. */
void host_enlarge(struct logged_host *host, const struct host_share *share);

#endif
