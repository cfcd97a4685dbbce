#include "calibrate/evidence.h"

#include "base/events.h"

#include <stdlib.h>

static int32_t site_of(const struct replay *replay, int32_t row)
{
    const struct workload *workload = replay->workload;
    const struct topology *grid = replay->grid;
    const char *origin = names_text(workload->names, workload_traits(workload, row)->origin);
    const int32_t node =
        workload_run(workload, row).hosts.count > 0 ? recorded_node(workload, grid, row, 0) : NONE;
    const int32_t site = origin ? topology_find_site(grid, origin) : NONE;

    if (node != NONE)
        return grid->nodes[node].site;
    return site != NONE ? site : topology_default_origin(grid);
}

static int by_start(const void *left, const void *right)
{
    const struct observation *a = left;
    const struct observation *b = right;

    return a->start != b->start ? (a->start > b->start) - (a->start < b->start) : a->row - b->row;
}

static int32_t first_ending_after(const struct silence *silences, int32_t count, int64_t time)
{
    int32_t low = 0;

    while (low < count) {
        const int32_t middle = low + (count - low) / 2;

        if (silences[middle].end <= time)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

/* A record can be written a little after what it tells of. */
static void mark_silence_at(const struct workload *workload, int64_t time, bool *marks)
{
    const int32_t i = first_ending_after(workload->silences.items, workload->silences.count,
                                         later_by(time, MINUTE));

    if (i < workload->silences.count && workload->silences.items[i].start + MINUTE < time)
        marks[i] = true;
}

/* A silence lacks records if it is unusually long, or if a later record tells of something that
 * happened well within it. */
static void find_missing(struct evidence *evidence, const struct workload *workload)
{
    g_autofree bool *eventful = g_new0(bool, (gsize)workload->silences.count + 1);

    for (int32_t row = 0; row < workload->job_count; row++) {
        mark_silence_at(workload, workload_job(workload, row).submit, eventful);
        if (workload_run(workload, row).start != NEVER)
            mark_silence_at(workload, workload_run(workload, row).start, eventful);
    }
    for (int32_t i = 0; i < workload->silences.count; i++)
        if (eventful[i] || workload->silences.items[i].gap)
            LIST_APPEND(evidence->missing, workload->silences.items[i]);
}

void evidence_gather(struct evidence *evidence, const struct replay *replay)
{
    const struct workload *workload = replay->workload;
    const struct window *window = &replay->window;

    *evidence = (struct evidence){ .replay = replay };
    for (int32_t row = 0; row < workload->job_count; row++) {
        const struct recorded_run run = workload_run(workload, row);
        const struct job_traits *traits = workload_traits(workload, row);

        if (run.start == NEVER || !window_has_job(window, workload, row))
            continue;

        const struct observation job = {
            .row = row,
            .site = site_of(replay, row),
            .user = traits->user,
            .group = traits->group,
            .queue = traits->queue,
            .scored =
                !traits->background && run.eligible >= window->start && run.eligible <= window->end,
            .background = traits->background == BACKGROUND_UNENDED,
            .cores = shape_cores(workload_shape(workload, row)),
            .walltime = workload_job(workload, row).walltime,
            .runtime = workload_job(workload, row).runtime,
            .eligible = run.eligible,
            .start = run.start,
        };

        evidence->scored_count += job.scored;
        LIST_APPEND(evidence->jobs, job);
    }
    if (evidence->jobs.count > 1)
        qsort(evidence->jobs.items, (size_t)evidence->jobs.count, sizeof *evidence->jobs.items,
              by_start);
    find_missing(evidence, workload);
}

void evidence_clear(struct evidence *evidence)
{
    LIST_FREE(evidence->jobs);
    LIST_FREE(evidence->missing);
    *evidence = (struct evidence){ 0 };
}

int64_t evidence_missing(const struct evidence *evidence, int64_t start, int64_t end)
{
    int64_t total = 0;

    for (int32_t i = first_ending_after(evidence->missing.items, evidence->missing.count, start);
         i < evidence->missing.count && evidence->missing.items[i].start < end; i++)
        total +=
            MIN(end, evidence->missing.items[i].end) - MAX(start, evidence->missing.items[i].start);
    return total;
}

static int by_time(const void *left, const void *right)
{
    const struct moment *a = left;
    const struct moment *b = right;

    if (a->time != b->time)
        return a->time < b->time ? -1 : 1;
    return (a->value > b->value) - (a->value < b->value);
}

void moments_sort(moment_list *moments)
{
    if (moments->count > 1)
        qsort(moments->items, (size_t)moments->count, sizeof *moments->items, by_time);
}
