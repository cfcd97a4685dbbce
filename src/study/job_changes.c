#include "study/job_changes.h"

#include "base/rng.h"
#include "text/wording.h"

/* Runs in several parts, and those under way as the window began, stay as they were recorded. */
static bool is_scheduled(const struct workload *view, const struct window *window, int32_t row)
{
    return window_has_job(window, view, row) && workload_last_part(view, row) == row &&
           workload_traits(view, row)->background != BACKGROUND_PART &&
           !(view->runs && workload_run(view, row).start < window->start);
}

char *jobs_change_walltimes(struct workload *view, const struct window *window, int64_t estimate,
                            int64_t cap)
{
    GString *how = g_string_new(NULL);
    int64_t capped = 0;
    int64_t killed = 0;

    for (int32_t row = 0; row < view->job_count; row++) {
        if (!is_scheduled(view, window, row))
            continue;

        const enum background background = workload_traits(view, row)->background;
        struct workload_job *job = compact_edit(view->jobs, row);

        /* A job that its own walltime ends keeps that, or the work would grow. */
        if (estimate && background != BACKGROUND_DELETED && job->runtime <= job->walltime)
            job->walltime = job->runtime > 0
                                ? MIN(scale_up(job->runtime, estimate, FACTOR_ONE), TIME_MAX)
                                : MIN(job->walltime, SECOND);
        if (job->walltime > cap) {
            job->walltime = cap;
            capped += !background;
            killed += !background && job->runtime > cap;
        }
    }
    if (estimate == FACTOR_ONE)
        g_string_append(how, "each walltime is the job's run time");
    else if (estimate)
        g_string_append_printf(how, "each walltime is %s times the job's run time",
                               format_seconds(estimate).text);
    if (cap != NEVER)
        g_string_append_printf(how,
                               "%sno walltime is above %s, which shortens %s request%s and ends %s "
                               "run%s early",
                               estimate ? "; " : "", describe_time(cap).text, count_of(capped).text,
                               plural(capped), count_of(killed).text, plural(killed));
    return g_string_free(how, FALSE);
}

/* By row. Moving one end of a dependency would change what the record says of it. The caller frees
 * the result. */
static bool *find_linked(const struct workload *view)
{
    bool *linked = g_new0(bool, (gsize)view->job_count + 1);

    for (int32_t i = 0; view->runs && i < view->links.count; i++)
        linked[workload_link(view, i).parent] = true;
    for (int32_t row = 0; view->runs && view->needs && row < view->job_count; row++)
        linked[row] |= workload_needs(view, row).after.count > 0;
    return linked;
}

static void shift_job(struct workload *view, int32_t row, int64_t shift)
{
    ((struct workload_job *)compact_edit(view->jobs, row))->submit += shift;
    if (view->needs && workload_needs(view, row).deadline != NEVER)
        ((struct job_needs *)compact_edit(view->needs, row))->deadline += shift;
    if (!view->runs)
        return;

    struct recorded_run *run = compact_edit(view->runs, row);

    run->eligible += shift;
    if (run->start != NEVER)
        run->start += shift;
}

void jobs_shake(struct workload *view, const struct window *window, int64_t reach, int64_t seed)
{
    g_autofree bool *linked = find_linked(view);
    struct rng rng = rng_stream(seed, "shake");
    /* A log's times stay whole seconds. */
    const int64_t step = reach % SECOND == 0 ? SECOND : 1;
    const int64_t last = MIN(MIN(window->end, window->to - step), TIME_MAX);

    for (int32_t row = 0; row < view->job_count; row++) {
        /* Every row draws, so that a job moves alike in any window. */
        const int64_t shift = rng_below(&rng, 2 * (reach / step) + 1) * step - reach;
        const int64_t earliest = window->start - workload_job(view, row).submit;
        const int64_t latest = last - workload_eligible(view, row);

        if (earliest <= 0 && latest >= 0 && !linked[row] && is_scheduled(view, window, row))
            shift_job(view, row, CLAMP(shift, earliest, latest));
    }
    view->retimed = true;
    view->order = NULL;
    workload_finish(view);
}
