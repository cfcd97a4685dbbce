/* Passes at fixed polls that start jobs by priority, reserve for the first that cannot start, and
 * backfill. docs/reference/site-policy.md has the steps. */
#include "grid/booking/nodes.h"
#include "grid/discipline/maui_pass.h"
#include "grid/policy/priority.h"
#include "grid/policy/ruled_pass.h"
#include "grid/policy/usage_limits.h"
#include "grid/state/discipline.h"
#include "grid/state/model.h"

#include <stdlib.h>

struct maui {
    struct maui_pass pass;
    struct index_list all_nodes;
    LIST_OF(bool) earned; /* by place among the waiting jobs: what it did before this pass */
};

static void *create(const struct grid *grid)
{
    struct maui *maui = g_new0(struct maui, 1);

    maui->pass.among = g_new0(bool, (gsize)grid->topology->node_count);
    for (int32_t i = 0; i < grid->topology->node_count; i++)
        index_list_add(&maui->all_nodes, i);
    return maui;
}

static void destroy(void *state)
{
    struct maui *maui = state;
    struct maui_pass *pass = &maui->pass;
    job_list *const lists[] = { &pass->waiting,   &pass->running,  &pass->hard,
                                &pass->soft,      &pass->reserved, &pass->reserved_before,
                                &pass->candidates };

    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        LIST_FREE(*lists[i]);
    LIST_FREE(pass->found.shares);
    LIST_FREE(pass->other.shares);
    LIST_FREE(pass->misfits);
    LIST_FREE(pass->ranked);
    LIST_FREE(pass->order);
    g_free(pass->among);
    LIST_FREE(maui->earned);
    index_list_clear(&maui->all_nodes);
    g_free(maui);
}

static int by_priority(const void *left, const void *right)
{
    const struct job *a = *(struct job *const *)left;
    const struct job *b = *(struct job *const *)right;

    return goes_before(b, a) - goes_before(a, b);
}

/* Also brings the jobs' ages up to the poll before this one. */
static void sort_jobs(struct maui_pass *pass)
{
    struct grid *grid = pass->grid;
    const int64_t poll = MAX(grid->now - grid->poll, pass->ledger->last_poll);
    struct queue_cursor cursor = { 0 };

    ruled_pass_rank(grid, pass->queue, grid->now);
    pass->waiting.count = pass->running.count = 0;
    pass->reserved.count = pass->reserved_before.count = 0;
    for (struct job *job; (job = job_queue_next(&pass->queue->jobs, &cursor));) {
        priority_age(job->standing, poll);
        LIST_APPEND(pass->waiting, job);
        if (job->booking == NODES_PROMISED)
            LIST_APPEND(pass->reserved_before, job);
    }
    for (int32_t i = 0; grid->steward->has_limits && i < pass->ledger->running.count; i++) {
        struct job *job = pass->ledger->running.items[i];

        job->standing->run_rank = priority_rank(grid, job, grid->now);
        LIST_APPEND(pass->running, job);
    }
    if (pass->running.count > 1)
        qsort(pass->running.items, (size_t)pass->running.count, sizeof(struct job *), by_priority);
}

/* A waiting job is judged only against the running jobs that are ahead of it. */
static void make_hard_list(struct maui_pass *pass)
{
    struct grid *grid = pass->grid;
    int32_t next = 0;

    usage_limits_clear(grid, pass->ledger);
    usage_limits_begin_list(pass->ledger);
    pass->hard.count = 0;
    for (int32_t i = 0; i < pass->waiting.count; i++) {
        struct job *job = pass->waiting.items[i];

        for (; next < pass->running.count && goes_before(pass->running.items[next], job); next++)
            usage_limits_add(grid, pass->running.items[next]);

        const bool allowed = job->booking == NODES_PROMISED || maui_allows(pass, job, LEVEL_HARD);
        const bool joins = allowed && usage_limits_enlist(pass->grid, job, LEVEL_HARD);

        usage_limits_mark(grid, job, allowed && !joins);
        if (job->standing->restarts == joins)
            grid_touch(grid, ROW_JOB, job->id);
        job->standing->restarts = !joins;
        job->standing->earns = false;
        priority_age(job->standing, grid->now);
        if (joins)
            LIST_APPEND(pass->hard, job);
    }
    for (; next < pass->running.count; next++)
        usage_limits_add(grid, pass->running.items[next]);
}

static void make_soft_list(struct maui_pass *pass)
{
    usage_limits_begin_list(pass->ledger);
    pass->soft.count = 0;
    pass->any_over_hard = false;
    for (int32_t i = 0; i < pass->waiting.count; i++) {
        struct job *job = pass->waiting.items[i];
        const bool allowed = maui_allows(pass, job, LEVEL_SOFT);

        pass->any_over_hard |= !allowed && !maui_allows(pass, job, LEVEL_HARD);
        if ((allowed || job->booking == NODES_PROMISED) &&
            usage_limits_enlist(pass->grid, job, LEVEL_SOFT))
            LIST_APPEND(pass->soft, job);
    }
}

/* A job within its limits earns its credit, and any other loses its reservation. The first go to
 * kept, which may be the list itself, or NULL. */
static void sift(struct maui_pass *pass, const job_list *jobs, enum limit_level level,
                 job_list *kept)
{
    const int32_t count = jobs->count;

    if (kept)
        kept->count = 0;
    for (int32_t i = 0; i < count; i++) {
        struct job *job = jobs->items[i];

        if (job->waits_in != WAIT_RUN)
            continue;
        if (maui_allows(pass, job, level)) {
            job->standing->earns = true;
            priority_age(job->standing, pass->grid->now);
            if (kept)
                LIST_APPEND(*kept, job);
        } else if (job->booking == NODES_PROMISED) {
            nodes_lift_promise(pass->grid, job);
        }
    }
}

static void start_by_priority(struct maui_pass *pass)
{
    const bool backfills = pass->policy->backfill != BACKFILL_NONE;
    int32_t count = 0;

    sift(pass, &pass->soft, LEVEL_SOFT, &pass->soft);
    for (int32_t i = 0; i < pass->soft.count; i++) {
        struct job *job = pass->soft.items[i];

        if (job->booking != NODES_PROMISED) {
            if (maui_allows(pass, job, LEVEL_SOFT) && maui_start(pass, job, NULL))
                continue;
            if (!backfills || count >= pass->policy->reservation_depth)
                return;
            maui_reserve(pass, job);
        }
        count++;
    }
}

static void schedule(struct maui_pass *pass)
{
    make_hard_list(pass);
    make_soft_list(pass);
    sift(pass, &pass->hard, LEVEL_HARD, NULL);
    for (int32_t i = 0; i < pass->reserved_before.count; i++)
        if (pass->reserved_before.items[i]->booking == NODES_PROMISED)
            nodes_lift_promise(pass->grid, pass->reserved_before.items[i]);
    start_by_priority(pass);
    start_by_priority(pass);
    pass->hopeful = pass->soft.count > 0;
    if (pass->policy->backfill != BACKFILL_NONE) {
        sift(pass, &pass->hard, LEVEL_HARD, &pass->soft);
        pass->hopeful |= pass->soft.count > 0;
        maui_backfill(pass, &pass->soft);
    }
    sift(pass, &pass->hard, LEVEL_SOFT, NULL);
}

static int64_t poll(struct grid *grid, struct run_queue *queue, void *state)
{
    struct maui *maui = state;
    struct maui_pass *pass = &maui->pass;
    struct policy_ledger *ledger = &grid->steward->ledgers[queue->index];

    /* A poll is repeated only for a job that came in its very instant. */
    if (ledger->last_poll == grid->now && !ledger->joined)
        return queue->jobs.count > 0 ? grid->now + grid->poll : NEVER;
    pass->grid = grid;
    pass->queue = queue;
    pass->ledger = ledger;
    pass->policy = &grid->steward->policy->pass;
    pass->nodes = model_has_one_queue(grid->options.model)
                      ? maui->all_nodes
                      : grid->topology->sites[queue->index].nodes;
    pass->unruled = !grid->hook.veto && !grid->steward->has_limits &&
                    !grid->steward->reservations && grid->steward->policy->hours.count == 0;
    sort_jobs(pass);
    ledger->last_poll = grid->now;
    ledger->joined = false;
    maui->earned.count = 0;
    for (int32_t i = 0; i < pass->waiting.count; i++)
        LIST_APPEND(maui->earned, pass->waiting.items[i]->standing->earns);
    schedule(pass);
    for (int32_t i = 0; i < pass->waiting.count; i++)
        if (pass->waiting.items[i]->standing->earns != maui->earned.items[i])
            grid_touch(grid, ROW_JOB, pass->waiting.items[i]->id);
    return maui_rest_until(pass);
}

const struct discipline discipline_maui = {
    .choice = { "maui",
                "by priority at fixed polls, with reservations and backfill, as Maui does" },
    .promises = true,
    .polls = true,
    .create = create,
    .destroy = destroy,
    .pass = poll,
};
