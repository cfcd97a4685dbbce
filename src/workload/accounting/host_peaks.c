#include "workload/accounting/host_peaks.h"

#include <stdlib.h>

__extension__ typedef __int128 total_t;

void host_steps_add(host_steps *steps, const struct host_share *share, int64_t start, int64_t end)
{
    if (end <= start)
        return;
    LIST_APPEND(*steps, ((struct host_step){ start, share->memory, share->host, share->cores,
                                             share->gpus }));
    LIST_APPEND(*steps, ((struct host_step){ end, -share->memory, share->host, -share->cores,
                                             -share->gpus }));
}

static int compare_steps(const void *left, const void *right)
{
    const struct host_step *a = left;
    const struct host_step *b = right;

    return a->host != b->host ? a->host - b->host : (a->time > b->time) - (a->time < b->time);
}

/* Steps over those of the first one's host. */
static struct host_share peak_of(const struct host_step **steps, const struct host_step *end)
{
    struct host_share peak = HOST_SHARE_INIT;
    const struct host_step *step = *steps;
    int64_t cores = 0;
    int64_t gpus = 0;
    total_t memory = 0;

    for (peak.host = step->host; step < end && step->host == peak.host; step++) {
        cores += step->cores;
        gpus += step->gpus;
        memory += step->memory;
        if (step + 1 < end && compare_steps(step, step + 1) == 0)
            continue;
        peak.cores = (int32_t)CLAMP(cores, peak.cores, INT32_MAX);
        peak.gpus = (int32_t)CLAMP(gpus, peak.gpus, INT32_MAX);
        peak.memory = (int64_t)CLAMP(memory, peak.memory, BYTES_MAX);
    }
    *steps = step;
    return peak;
}

struct slice host_steps_peaks(host_steps *steps, struct workload *workload)
{
    struct slice peaks = { workload->shares.count, 0 };

    if (steps->count == 0)
        return peaks;
    qsort(steps->items, (size_t)steps->count, sizeof *steps->items, compare_steps);
    for (const struct host_step *at = steps->items; at < steps->items + steps->count; peaks.count++)
        LIST_APPEND(workload->shares, peak_of(&at, steps->items + steps->count));
    LIST_FREE(*steps);
    return peaks;
}

void host_enlarge(struct logged_host *host, const struct host_share *share)
{
    host->cores = MAX(host->cores, share->cores);
    host->gpus = MAX(host->gpus, share->gpus);
    host->memory = host->memory > 0 ? MAX(host->memory, share->memory) : 0;
}
