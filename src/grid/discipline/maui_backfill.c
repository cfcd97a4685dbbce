/* Backfill, window by window from the shortest. */
#include "grid/discipline/maui_pass.h"
#include "grid/state/conditions.h"

struct window {
    int64_t length;
    int64_t cores; /* unbooked now on its nodes; 0 if there is no such window */
};

/* Marks its nodes in pass->among. */
static struct window window_above(struct maui_pass *pass, int64_t length)
{
    const struct grid *grid = pass->grid;
    struct window window = { NEVER, 0 };

    for (int32_t i = 0; i < pass->nodes.count; i++) {
        const int32_t node = pass->nodes.items[i];
        const int64_t cores =
            profile_min(&grid->promised->profiles[tables_node(grid->promised, node, NODE_CORES)],
                        grid->now, grid->now);
        const int64_t own = cores > 0 && condition_of(grid, ELEMENT_NODE, node) == CONDITION_UP
                                ? maui_horizon(pass, node, NULL)
                                : 0;

        pass->among[node] = own > length;
        if (own > length) {
            window.length = MIN(window.length, own);
            window.cores += cores;
        }
    }
    return window;
}

static int64_t least_time(const struct grid *grid, const struct job *job)
{
    int64_t speed = 1;

    for (int32_t site = 0; site < grid->topology->site_count; site++)
        if (job->site == NONE || job->site == site)
            speed = MAX(speed, fitter_top_speed(grid->fitter, site));
    return at_speed(job->walltime, speed);
}

/* Keeps the jobs that this or a later window could start, and returns the least time that one
 * needs. A job that will not fit must stay if it takes another's turn, or if the nodes left to it
 * may change. */
static int64_t narrow(const struct maui_pass *pass, job_list *jobs, int64_t cores)
{
    const bool keeps_misfits =
        pass->policy->backfill_depth > 0 || pass->grid->steward->has_limit[MOST_NODES];
    int64_t shortest = NEVER;
    int32_t kept = 0;

    for (int32_t i = 0; i < jobs->count; i++) {
        struct job *job = jobs->items[i];

        if (job->waits_in != WAIT_RUN || job->booking != NODES_NONE || job->need->cores > cores ||
            (!keeps_misfits && maui_is_misfit(pass, job)))
            continue;
        jobs->items[kept++] = job;
        shortest = MIN(shortest, least_time(pass->grid, job));
    }
    jobs->count = kept;
    return shortest;
}

static void list_candidates(struct maui_pass *pass, const job_list *jobs, struct window window)
{
    const int32_t depth = pass->policy->backfill_depth;

    pass->candidates.count = 0;
    for (int32_t i = 0; i < jobs->count && (depth == 0 || pass->candidates.count < depth); i++) {
        struct job *job = jobs->items[i];

        if (job->need->cores > window.cores)
            continue;

        const int64_t time = least_time(pass->grid, job);

        if (time > window.length || !maui_allows(pass, job, LEVEL_HARD))
            continue;
        LIST_APPEND(pass->candidates, job);
        /* When the window has shrunk too far for it, another job gets its turn. */
        if (depth > 0 && window.length != NEVER)
            maui_wake_by(pass, pass->grid->now + window.length - time + 1);
    }
}

static int64_t worth(const struct job *job, enum backfill_metric metric)
{
    if (metric == BACKFILL_CORE_SECONDS)
        return scale_up(job->need->cores, job->walltime, SECOND);
    return metric == BACKFILL_CORES ? job->need->cores : job->walltime;
}

static gint by_worth(gconstpointer left, gconstpointer right, gpointer context)
{
    const struct maui_pass *pass = context;
    const int64_t a = worth(*(struct job *const *)left, pass->policy->metric);
    const int64_t b = worth(*(struct job *const *)right, pass->policy->metric);

    return (a < b) - (a > b);
}

void maui_backfill(struct maui_pass *pass, job_list *jobs)
{
    job_list *candidates = &pass->candidates;

    pass->round++;
    for (struct window window = { 0, pass->queue->idle_cores }; window.length != NEVER;) {
        const int64_t shortest = narrow(pass, jobs, MIN(window.cores, pass->queue->idle_cores));

        if (jobs->count == 0)
            return;
        window = window_above(pass, MAX(window.length, shortest - 1));
        if (window.cores == 0)
            return;
        list_candidates(pass, jobs, window);
        /* This sort is stable. */
        if (pass->policy->backfill == BACKFILL_BEST_FIT && candidates->count > 1)
            g_qsort_with_data(candidates->items, candidates->count, sizeof(struct job *), by_worth,
                              pass);
        for (int32_t i = 0; i < candidates->count; i++) {
            struct job *job = candidates->items[i];

            if (maui_allows(pass, job, LEVEL_HARD) && !maui_is_misfit(pass, job) &&
                !maui_start(pass, job, pass->among))
                maui_note_misfit(pass, job);
        }
    }
}
