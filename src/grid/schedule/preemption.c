#include "grid/schedule/preemption.h"

#include "grid/booking/nodes.h"
#include "grid/run/invoker.h"
#include "grid/schedule/queued_jobs.h"
#include "grid/state/sites.h"

static const struct site_policy *policy_of(const struct grid *grid)
{
    return grid->topology->rules.policy;
}

static bool any_preempts(const struct site_policy *policy)
{
    for (int32_t i = 0; policy && i < policy->credentials.count; i++)
        if (policy->credentials.items[i].preemptor)
            return true;
    return false;
}

static struct credential_policy queue_of(const struct grid *grid, const struct job *job)
{
    return site_policy_resolve(policy_of(grid), CREDENTIAL_QUEUE, job->queue);
}

/* Its process has been told to end, and has yet to. */
static bool is_leaving(const struct job *job)
{
    return job->interrupted || job->ending != OUTCOME_NONE;
}

/* A firm booking was a promise, and an operator's order goes before any discipline. A job that may
 * preempt is safe, so that no two jobs displace each other in turn. */
static bool can_give_way(const struct grid *grid, const struct job *job)
{
    return job->state == JOB_RUNNING && job->booking == NODES_FIRM && job_run_has_length(job) &&
           (policy_of(grid)->preemption == PREEMPT_SUSPEND || job->rerunnable) &&
           queue_of(grid, job).preemptee && !queue_of(grid, job).preemptor && !job->unyielding &&
           !job_has_deadline(job) && !job->need->split && !job->forced &&
           job->suspended_at == NEVER;
}

/* Those to spare come first: the ones that have run longest, which have most to lose. */
static gint by_worth(gconstpointer left, gconstpointer right)
{
    const struct job *a = *(struct job *const *)left;
    const struct job *b = *(struct job *const *)right;

    if (is_leaving(a) != is_leaving(b))
        return is_leaving(a) ? 1 : -1;
    if (a->start != b->start)
        return a->start > b->start ? 1 : -1;
    return (a->serial > b->serial) - (a->serial < b->serial);
}

static GPtrArray *list_victims(const struct grid *grid, const struct run_queue *queue)
{
    GPtrArray *victims = g_ptr_array_new();
    GHashTableIter iter;
    gpointer value;

    g_hash_table_iter_init(&iter, grid->jobs);
    while (g_hash_table_iter_next(&iter, NULL, &value))
        if (can_give_way(grid, value) && grid->agents[((struct job *)value)->site].queue == queue)
            g_ptr_array_add(victims, value);
    g_ptr_array_sort(victims, by_worth);
    return victims;
}

static void suppose_all(struct grid *grid, const GPtrArray *victims, bool gone)
{
    for (guint i = 0; i < victims->len; i++)
        nodes_suppose_gone(grid, victims->pdata[i], gone);
}

static bool fits(struct grid *grid, struct run_queue *queue, const struct job *job)
{
    return queued_job_fit(grid, job, grid->firm, grid->now, false, &queue->found);
}

/* The victims are supposed gone. Takes out of them each that the job can do without. */
static void spare(struct grid *grid, struct run_queue *queue, const struct job *job,
                  GPtrArray *victims)
{
    guint needed = 0;

    for (guint i = 0; i < victims->len; i++) {
        struct job *victim = victims->pdata[i];

        nodes_suppose_gone(grid, victim, false);
        if (fits(grid, queue, job))
            continue;
        nodes_suppose_gone(grid, victim, true);
        victims->pdata[needed++] = victim;
    }
    g_ptr_array_set_size(victims, (gint)needed);
}

static bool start(struct grid *grid, struct run_queue *queue, struct job *job)
{
    if (!fits(grid, queue, job))
        return false;
    if (job->booking == NODES_PROMISED)
        nodes_lift_promise(grid, job);
    queued_job_start(grid, job, &queue->found);
    run_queue_break_promises(grid, queue);
    return true;
}

static struct job *next_preemptor(struct grid *grid, struct run_queue *queue,
                                  struct queue_cursor *cursor)
{
    for (struct job *job; (job = job_queue_next(&queue->jobs, cursor));)
        if (queue_of(grid, job).preemptor && queued_job_is_allowed(grid, queue, job))
            return job;
    return NULL;
}

/* Serves the first job, from this one on, that the victims' nodes would let start. Returns whether
 * it has started. */
static bool serve(struct grid *grid, struct run_queue *queue, struct job *job,
                  struct queue_cursor *cursor)
{
    g_autoptr(GPtrArray) victims = list_victims(grid, queue);

    if (victims->len == 0)
        return false;
    suppose_all(grid, victims, true);
    while (job && !fits(grid, queue, job))
        job = next_preemptor(grid, queue, cursor);
    if (job)
        spare(grid, queue, job, victims);
    suppose_all(grid, victims, false);
    if (!job)
        return false;
    for (guint i = 0; i < victims->len; i++) {
        struct job *victim = victims->pdata[i];

        if (policy_of(grid)->preemption == PREEMPT_SUSPEND && !is_leaving(victim))
            invoker_yield(grid, victim);
        else
            invoker_preempt(grid, victim);
    }
    if (start(grid, queue, job))
        return true;
    job->awaits_room = true;
    grid_touch(grid, ROW_JOB, job->id);
    return false;
}

void preemption_make_room(struct grid *grid, struct run_queue *queue)
{
    struct queue_cursor cursor = { 0 };

    if (!any_preempts(policy_of(grid)))
        return;
    for (struct job *job; (job = next_preemptor(grid, queue, &cursor));)
        if (!serve(grid, queue, job, &cursor))
            return;
}

void preemption_settle(struct grid *grid, struct run_queue *queue)
{
    struct queue_cursor cursor = { 0 };

    for (struct job *job;
         any_preempts(policy_of(grid)) && (job = next_preemptor(grid, queue, &cursor));)
        if (job->awaits_room)
            start(grid, queue, job);
    for (guint i = 0; i < queue->yielded->len;) {
        struct job *job = queue->yielded->pdata[i];

        if (!queued_job_is_allowed(grid, queue, job) || !invoker_reclaim(grid, job))
            i++;
    }
}
