/* data_figures.h - what a replay's files came to: hits, evictions, and the times of transfers and
 * of stage-out. Its memory does not grow with them. */
#ifndef PBSGRID_REPLAY_DATA_FIGURES_H
#define PBSGRID_REPLAY_DATA_FIGURES_H

#include "contract/record.h"

/* The kinds that pass between sites. */
#define TIMED_KINDS (TRANSFER_REPLICA + 1)

struct time_figures {
    int64_t count, longest;
    double mean; /* seconds; NAN for none */
};

/* docs/reference/results.md defines these. A double is NAN where it has no value. */
struct data_figures {
    double hit_ratio;
    int64_t evictions, evicted_bytes;
    struct time_figures transfers, by_kind[TIMED_KINDS];
    struct time_figures stage_out, until_stored;
    int64_t stored_makespan;
};

struct time_tally {
    int64_t count, longest;
    __extension__ __int128 total;
};

/* Zero it to start. */
struct data_tally {
    int64_t inputs, hits, evictions, evicted_bytes, last_done;
    struct time_tally by_kind[TIMED_KINDS], stage_out, until_stored;
    int64_t transfer, taken; /* the last that arrived, and its time so far as it is reported */
};

/* For a job that has run. */
void data_tally_job(struct data_tally *tally, const struct job_status *done, int64_t submit);
/* The stretches of one transfer come together, at the time of its arrival. */
void data_tally_stretch(struct data_tally *tally, const struct stretch_record *stretch,
                        int64_t time);
void data_tally_eviction(struct data_tally *tally, const struct replica_record *replica);

struct data_figures data_tally_figures(const struct data_tally *tally, int64_t first_submit);

#endif
