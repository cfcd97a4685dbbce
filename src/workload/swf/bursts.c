#include "workload/swf/bursts.h"

static int compare_rows(const void *a, const void *b)
{
    return ((const struct burst *)a)->row - ((const struct burst *)b)->row;
}

/* The rows as they were read. */
struct unsplit {
    struct compact *jobs, *runs, *needs;
};

static bool pauses(const struct burst *bursts, int32_t count)
{
    for (int32_t i = 1; i < count; i++)
        if (bursts[i].wait > 0 || bursts[i].since > bursts[i - 1].since + bursts[i - 1].runtime)
            return true;
    return false;
}

static void append(struct workload *workload, const struct workload_job *job,
                   const struct recorded_run *run, const struct job_needs *needs)
{
    compact_append(workload->jobs, job);
    compact_append(workload->runs, run);
    if (workload->needs)
        compact_append(workload->needs, needs);
    workload->job_count++;
}

/* Each part has the walltime that is left, and only the last has the job's outcome. */
static void append_parts(struct workload *workload, struct workload_job job,
                         struct recorded_run run, const struct job_needs *needs,
                         const struct burst *bursts, int32_t count)
{
    const struct job_traits whole = *(const struct job_traits *)workload->traits->pdata[job.traits];
    int64_t runtime = 0;

    for (int32_t i = 0; i < count; i++)
        runtime = MIN(runtime + bursts[i].runtime, TIME_MAX);
    job.walltime = MAX(job.walltime, runtime);
    workload->has_parts = true;
    for (int32_t i = 0; i < count; i++) {
        const int64_t stated = job.submit + bursts[i].since;
        const int64_t end = run.start + job.runtime;
        struct job_traits traits = whole;

        if (i > 0)
            run.start = MIN(bursts[i].since >= 0 && stated >= end ? stated : end + bursts[i].wait,
                            2 * TIME_MAX);
        run.continued = i + 1 < count;
        traits.background = i > 0 ? BACKGROUND_PART : BACKGROUND_NONE;
        traits.exit_status = run.continued ? 0 : whole.exit_status;
        job.traits = workload_add_traits(workload, &traits);
        job.runtime = MIN(bursts[i].runtime, job.walltime);
        append(workload, &job, &run, i > 0 ? &JOB_NEEDS_INIT : needs);
        job.walltime -= job.runtime;
    }
}

static void append_job(struct workload *workload, const struct unsplit *old, int32_t row,
                       const struct burst *bursts, int32_t count)
{
    const struct workload_job job = COMPACT_GET(old->jobs, struct workload_job, row);
    const struct recorded_run run = COMPACT_GET(old->runs, struct recorded_run, row);
    const struct job_needs needs =
        old->needs ? COMPACT_GET(old->needs, struct job_needs, row) : JOB_NEEDS_INIT;
    const bool paused = pauses(bursts, count);

    if (paused && run.start != NEVER && bursts[count - 1].last) {
        append_parts(workload, job, run, &needs, bursts, count);
        return;
    }
    append(workload, &job, &run, &needs);
    workload_count_unused(workload, "pauses between the parts of a job (status 2 to 4)", paused);
}

int bursts_apply(struct workload *workload, GArray *bursts, struct error *err)
{
    const struct unsplit old = { workload->jobs, workload->runs, workload->needs };
    const int32_t rows = workload->job_count;

    if (bursts->len == 0)
        return 0;
    if (rows + (int64_t)bursts->len > WORKLOAD_MAX_JOBS)
        return error_set(err, ERR_LIMIT, "a trace may have at most %d jobs and parts of jobs",
                         WORKLOAD_MAX_JOBS);

    g_autofree int32_t *moved = g_new(int32_t, (gsize)rows);

    g_array_sort(bursts, compare_rows); /* stable */
    workload->jobs = compact_create(old.jobs->layout);
    workload->runs = compact_create(old.runs->layout);
    workload->needs = old.needs ? compact_create(old.needs->layout) : NULL;
    workload->job_count = 0;
    for (int32_t row = 0, first = 0, past = 0; row < rows; row++, first = past) {
        const struct burst *all = &g_array_index(bursts, struct burst, 0);

        while (past < (int32_t)bursts->len && all[past].row == row)
            past++;
        moved[row] = workload->job_count;
        append_job(workload, &old, row, all + first, past - first);
    }
    for (int32_t i = 0; i < workload->links.count; i++)
        workload->links.items[i].parent = moved[workload->links.items[i].parent];
    compact_destroy(old.jobs);
    compact_destroy(old.runs);
    compact_destroy(old.needs);
    return 0;
}
