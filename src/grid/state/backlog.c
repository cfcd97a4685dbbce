#include "grid/state/backlog.h"

#include <string.h>

#define JOBS_FOR_EACH_GAP 16

/* Of the first entry that does not go before the job. */
static int32_t place_of(const struct backlog *backlog, const struct job *job)
{
    int32_t low = 0;

    for (int32_t high = backlog->entries.count; low < high;) {
        const int32_t middle = low + (high - low) / 2;
        const struct booked_job *entry = &backlog->entries.items[middle];

        if (entry->rank != job->rank ? entry->rank < job->rank : entry->serial < job->serial)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool goes_by_count(const struct topology *topology, const struct job *job)
{
    return job->need->fluid && !job->nodes.spans && topology->sites[job->site].nodes.count == 1 &&
           job->nodes.cores == job->need->cores && job->nodes.shares.count > 0 &&
           job_run_has_length(job);
}

void backlog_insert(struct backlog *backlog, const struct topology *topology, struct job *job)
{
    backlog_tidy(backlog);

    const int32_t place = place_of(backlog, job);
    int32_t gap = place;

    while (gap < backlog->entries.count && backlog->entries.items[gap].job)
        gap++;
    if (gap == backlog->entries.count)
        LIST_APPEND(backlog->entries, (struct booked_job){ 0 });

    struct booked_job *entry = &backlog->entries.items[place];

    memmove(entry + 1, entry, (size_t)(gap - place) * sizeof *entry);
    *entry = (struct booked_job){ .job = job,
                                  .rank = job->rank,
                                  .serial = job->serial,
                                  .start = job->nodes.start,
                                  .walltime = job->walltime,
                                  .cores = job->need->cores,
                                  .site = job->site,
                                  .spans = job->nodes.spans,
                                  .by_count = goes_by_count(topology, job) };
    backlog->narrowest = backlog->count == 0 ? entry->cores : MIN(backlog->narrowest, entry->cores);
    backlog->count++;
}

struct booked_job *backlog_entry(const struct backlog *backlog, const struct job *job)
{
    const int32_t place = place_of(backlog, job);

    g_assert(place < backlog->entries.count && backlog->entries.items[place].job == job);
    return &backlog->entries.items[place];
}

void backlog_remove(struct backlog *backlog, const struct job *job)
{
    backlog_entry(backlog, job)->job = NULL;
    backlog->count--;
}

void backlog_tidy(struct backlog *backlog)
{
    struct booked_job *entries = backlog->entries.items;
    int32_t kept = 0;

    if (backlog->entries.count - backlog->count <= backlog->count / JOBS_FOR_EACH_GAP)
        return;
    backlog->narrowest = UNLIMITED;
    for (int32_t i = 0; i < backlog->entries.count; i++) {
        if (entries[i].job) {
            backlog->narrowest = MIN(backlog->narrowest, entries[i].cores);
            entries[kept++] = entries[i];
        }
    }
    backlog->entries.count = kept;
}
