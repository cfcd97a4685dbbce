#include "replay/data_figures.h"

#include <math.h>

static void add_time(struct time_tally *tally, int64_t time)
{
    tally->count++;
    tally->total += time;
    tally->longest = MAX(tally->longest, time);
}

void data_tally_job(struct data_tally *tally, const struct job_status *done, int64_t submit)
{
    tally->inputs += done->inputs;
    tally->hits += MIN(done->hits, done->inputs);
    tally->last_done = MAX(tally->last_done, done->done);
    add_time(&tally->until_stored, done->done - submit);
    if (done->has_outputs)
        add_time(&tally->stage_out, done->done - done->end);
}

void data_tally_stretch(struct data_tally *tally, const struct stretch_record *stretch,
                        int64_t time)
{
    if (stretch->cancelled || stretch->kind >= TIMED_KINDS)
        return;

    struct time_tally *kind = &tally->by_kind[stretch->kind];

    if (kind->count == 0 || stretch->transfer != tally->transfer) {
        kind->count++;
        tally->transfer = stretch->transfer;
        tally->taken = 0;
    }

    const int64_t taken = MAX(tally->taken, time - stretch->start);

    kind->total += taken - tally->taken;
    kind->longest = MAX(kind->longest, taken);
    tally->taken = taken;
}

void data_tally_eviction(struct data_tally *tally, const struct replica_record *replica)
{
    tally->evictions++;
    tally->evicted_bytes += MIN(replica->size, INT64_MAX - tally->evicted_bytes);
}

static struct time_figures describe(const struct time_tally *tally)
{
    return (struct time_figures){
        .count = tally->count,
        .longest = tally->longest,
        .mean = tally->count ? (double)((long double)tally->total / tally->count / SECOND) : NAN,
    };
}

struct data_figures data_tally_figures(const struct data_tally *tally, int64_t first_submit)
{
    struct data_figures figures = {
        .hit_ratio = tally->inputs ? (double)tally->hits / (double)tally->inputs : NAN,
        .evictions = tally->evictions,
        .evicted_bytes = tally->evicted_bytes,
        .stage_out = describe(&tally->stage_out),
        .until_stored = describe(&tally->until_stored),
        .stored_makespan = tally->until_stored.count ? tally->last_done - first_submit : 0,
    };
    struct time_tally all = { 0 };

    for (int32_t kind = 0; kind < TIMED_KINDS; kind++) {
        figures.by_kind[kind] = describe(&tally->by_kind[kind]);
        all.count += tally->by_kind[kind].count;
        all.total += tally->by_kind[kind].total;
        all.longest = MAX(all.longest, tally->by_kind[kind].longest);
    }
    figures.transfers = describe(&all);
    return figures;
}
