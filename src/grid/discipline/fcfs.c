#include "grid/policy/steward.h"
#include "grid/schedule/queued_jobs.h"
#include "grid/state/discipline.h"

static bool has_room(struct grid *grid, const struct job *job, int32_t site,
                     struct allocation *found, void *terms)
{
    struct fit_query query = queued_job_query(grid, job, grid->firm, site, grid->now, false);

    query.terms = terms;
    return fitter_find(grid->fitter, &query, found);
}

/* A head that a reservation keeps off its nodes does not keep the owner's jobs off them. */
static void fill_reservations(struct grid *grid, struct run_queue *queue, const struct job *head,
                              struct queue_cursor *cursor)
{
    g_autofree bool *among = g_new(bool, (gsize)grid->topology->node_count);

    for (struct job *job; queue->idle_cores > 0 && (job = job_queue_next(&queue->jobs, cursor));) {
        if (job->need->cores > queue->idle_cores || !steward_nodes_kept(grid, job, head, among) ||
            !queued_job_is_allowed(grid, queue, job))
            continue;

        struct fit_terms terms = *job_terms(grid, job);

        terms.among = among;
        if (queued_job_place(grid, job, has_room, &terms, &queue->found))
            queued_job_start(grid, job, &queue->found);
    }
}

static int64_t pass(struct grid *grid, struct run_queue *queue, void *state)
{
    struct queue_cursor cursor = { 0 };
    const struct job *head = queued_jobs_start_heads(grid, queue, &cursor);

    (void)state;
    if (head && grid->steward && grid->steward->reservations)
        fill_reservations(grid, queue, head, &cursor);
    return NEVER;
}

const struct discipline discipline_fcfs = {
    .choice = { "fcfs", "strictly in queue order" },
    .walks = true,
    .pass = pass,
};
