#include "grid/schedule/preemption.h"

#include "grid/booking/nodes.h"
#include "grid/policy/priority.h"
#include "grid/policy/steward.h"
#include "grid/policy/usage_limits.h"
#include "grid/run/invoker.h"
#include "grid/schedule/queued_jobs.h"

struct victim {
    struct job *job;
    int64_t priority; /* 0 unless the queue is ordered by priority */
};

static bool any_preempts(const struct steward *steward)
{
    for (int32_t i = 0; steward && i < steward->policy->credentials.count; i++)
        if (steward->policy->credentials.items[i].preemptor)
            return true;
    return false;
}

struct role {
    bool preemptor, preemptee;
};

static struct role role_of(const struct grid *grid, const struct run_queue *queue,
                           const struct job *job)
{
    struct policy_ledger *ledger = &grid->steward->ledgers[queue->index];
    struct account *const *accounts = standing_at(grid->steward, ledger, job)->accounts;
    const struct credential_policy *of_queue = &accounts[CREDENTIAL_QUEUE]->policy;
    const struct credential_policy *of_qos = &accounts[CREDENTIAL_QOS]->policy;

    return (struct role){ of_queue->preemptor || of_qos->preemptor,
                          of_queue->preemptee || of_qos->preemptee };
}

static int64_t priority_of(const struct grid *grid, const struct job *job)
{
    return steward_ranks(grid->steward) ? priority_at(grid, job, grid->now).total : 0;
}

/* ---- Who gives way ---- */

/* Its process has been told to end, and has yet to. */
static bool is_leaving(const struct job *job)
{
    return job->interrupted || job->ending != OUTCOME_NONE;
}

/* A firm booking was a promise, and an operator's order goes before any discipline. A job that may
 * preempt is safe, so that no two jobs displace each other in turn. */
static bool can_give_way(const struct grid *grid, const struct run_queue *queue,
                         const struct job *job)
{
    const struct role role = role_of(grid, queue, job);

    return role.preemptee && !role.preemptor && job_run_has_length(job) &&
           (grid->steward->policy->preemption == PREEMPT_SUSPEND || job->rerunnable) &&
           !job->unyielding && !job_has_deadline(job) && !job->need->split && !job->forced &&
           job->nodes.cover == COVER_NONE && job->suspended_at == NEVER;
}

/* Those to spare come first: by priority for each core, and then the ones with most to lose. */
static gint by_worth(gconstpointer left, gconstpointer right)
{
    const struct job *a = ((const struct victim *)left)->job;
    const struct job *b = ((const struct victim *)right)->job;
    const double a_worth = (double)((const struct victim *)left)->priority / (double)a->need->cores;
    const double b_worth =
        (double)((const struct victim *)right)->priority / (double)b->need->cores;

    if (is_leaving(a) != is_leaving(b))
        return is_leaving(a) ? 1 : -1;
    if (a_worth != b_worth)
        return a_worth < b_worth ? 1 : -1;
    if (a->start != b->start)
        return a->start > b->start ? 1 : -1;
    return (a->serial > b->serial) - (a->serial < b->serial);
}

static void list_victims(const struct grid *grid, const struct run_queue *queue, GArray *victims)
{
    const struct policy_ledger *ledger = &grid->steward->ledgers[queue->index];

    g_array_set_size(victims, 0);
    for (int32_t i = 0; i < ledger->running.count; i++) {
        struct job *job = ledger->running.items[i];

        if (can_give_way(grid, queue, job))
            g_array_append_vals(victims, &(struct victim){ job, priority_of(grid, job) }, 1);
    }
    g_array_sort(victims, by_worth);
}

static void suppose_all(struct grid *grid, const GPtrArray *jobs, bool gone)
{
    for (guint i = 0; i < jobs->len; i++)
        nodes_suppose_gone(grid, jobs->pdata[i], gone);
}

static bool fits(struct grid *grid, struct run_queue *queue, const struct job *job)
{
    return queued_job_fit(grid, job, grid->firm, grid->now, false, &queue->found);
}

/* Takes out of the chosen each that the job can do without. False if not even all would do. */
static bool spare(struct grid *grid, struct run_queue *queue, const struct job *job,
                  GPtrArray *chosen)
{
    guint needed = 0;

    suppose_all(grid, chosen, true);
    if (!fits(grid, queue, job)) {
        suppose_all(grid, chosen, false);
        return false;
    }
    for (guint i = 0; i < chosen->len; i++) {
        nodes_suppose_gone(grid, chosen->pdata[i], false);
        if (fits(grid, queue, job))
            continue;
        nodes_suppose_gone(grid, chosen->pdata[i], true);
        chosen->pdata[needed++] = chosen->pdata[i];
    }
    g_ptr_array_set_size(chosen, (gint)needed);
    suppose_all(grid, chosen, false);
    return true;
}

/* Whether it has found some that make room for the job. */
static bool choose(struct grid *grid, struct run_queue *queue, const struct job *job,
                   const GArray *victims, GPtrArray *chosen)
{
    const int64_t priority = steward_ranks(grid->steward) ? priority_of(grid, job) : 1;
    int64_t cores = queue->idle_cores;

    g_ptr_array_set_size(chosen, 0);
    for (guint i = 0; i < victims->len; i++) {
        const struct victim *victim = &g_array_index(victims, struct victim, i);

        if (victim->priority < priority) {
            g_ptr_array_add(chosen, victim->job);
            cores += victim->job->nodes.cores;
        }
    }
    /* By the next poll it may have aged past the others. */
    if (chosen->len < victims->len && grid->poll)
        run_queue_call_pass(grid, queue, grid->now + 1);
    return cores >= job->need->cores && spare(grid, queue, job, chosen) && chosen->len > 0;
}

/* ---- Who takes their place ---- */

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
        if (role_of(grid, queue, job).preemptor && queued_job_is_allowed(grid, queue, job))
            return job;
    return NULL;
}

static void displace(struct grid *grid, const GPtrArray *chosen)
{
    for (guint i = 0; i < chosen->len; i++) {
        if (grid->steward->policy->preemption == PREEMPT_SUSPEND && !is_leaving(chosen->pdata[i]))
            invoker_yield(grid, chosen->pdata[i]);
        else
            invoker_preempt(grid, chosen->pdata[i]);
    }
}

/* A job displaces nothing unless that lets it start. */
static void make_room(struct grid *grid, struct run_queue *queue)
{
    if (queue->jobs.count == 0 || !any_preempts(grid->steward))
        return;

    g_autoptr(GArray) victims = g_array_new(FALSE, FALSE, sizeof(struct victim));
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    struct queue_cursor cursor = { 0 };

    list_victims(grid, queue, victims);
    for (struct job *job; victims->len > 0 && (job = next_preemptor(grid, queue, &cursor));) {
        if (!choose(grid, queue, job, victims, chosen))
            continue;
        displace(grid, chosen);
        if (!start(grid, queue, job)) {
            job->awaits_room = true;
            grid_touch(grid, ROW_JOB, job->id);
            return;
        }
        list_victims(grid, queue, victims);
    }
}

/* ---- Resuming ---- */

static bool would_join_other_user(const struct grid *grid, const struct job *job)
{
    for (int32_t i = 0; grid->hook.one_user_per_node && i < job->nodes.shares.count; i++)
        if (fitter_has_other_user(grid->fitter, job->nodes.shares.items[i].node,
                                  fitter_user(job->user)))
            return true;
    return false;
}

/* Limits and reservations bind the rest of a run. Hours are only for its start. */
static bool resume(struct grid *grid, struct run_queue *queue, struct job *job)
{
    struct policy_ledger *ledger = &grid->steward->ledgers[queue->index];
    struct reason why;

    standing_at(grid->steward, ledger, job);
    usage_limits_refresh(grid, ledger);
    if (job_veto(grid, job, false) || would_join_other_user(grid, job) ||
        (!job->exempt && !usage_limits_allow(grid, job, LEVEL_HARD, &why)))
        return false;
    invoker_rest_of_run(grid, job, &queue->found);
    return !(job_terms(grid, job) && steward_reservation_on(grid, job, &queue->found)) &&
           invoker_reclaim(grid, job, &queue->found);
}

/* Also starts the jobs for which real processes have made room since the last pass. */
static void settle(struct grid *grid, struct run_queue *queue)
{
    struct queue_cursor cursor = { 0 };

    for (struct job *job;
         any_preempts(grid->steward) && (job = job_queue_next(&queue->jobs, &cursor));)
        if (job->awaits_room && queued_job_is_allowed(grid, queue, job))
            start(grid, queue, job);
    for (guint i = 0; i < queue->yielded->len;)
        i += !resume(grid, queue, queue->yielded->pdata[i]);
}

/* Asks for a pass when a reservation may next let a suspended job go on. */
static void await_edge(struct grid *grid, struct run_queue *queue)
{
    const struct steward *steward = grid->steward;
    const int64_t edge =
        steward->reservations ? reservations_next_edge(steward->reservations, grid->now) : NEVER;

    if (edge <= steward_patience(grid, &steward->ledgers[queue->index]))
        run_queue_call_pass(grid, queue, edge);
}

void preemption_pass(struct grid *grid, struct run_queue *queue)
{
    settle(grid, queue);
    queued_jobs_pass(grid, queue);
    make_room(grid, queue);
    if (queue->yielded->len == 0)
        return;
    /* So that the end of a run elsewhere, which may free a limit, brings a pass. */
    queue->vetoed = true;
    await_edge(grid, queue);
}
