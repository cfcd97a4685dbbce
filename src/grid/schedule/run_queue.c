#include "grid/schedule/run_queue.h"

#include "grid/booking/nodes.h"
#include "grid/estimate/information.h"
#include "grid/run/runs.h"
#include "grid/schedule/grid_scheduler.h"
#include "grid/state/discipline.h"
#include "grid/state/model.h"
#include "grid/state/wait_lists.h"

static void add_work(struct grid *grid, const struct job *job, int32_t sign)
{
    struct site_agent *agent = &grid->agents[job->site];

    agent->queued_cores += sign * job->need->cores;
    agent->queued_work += (work_t)sign * job->need->cores * job->walltime;
}

void run_queue_count(struct grid *grid, struct job *job)
{
    job->counted = job->site != NONE;
    if (job->counted)
        add_work(grid, job, 1);
}

void run_queue_uncount(struct grid *grid, struct job *job)
{
    if (job->counted)
        add_work(grid, job, -1);
    job->counted = false;
}

void run_queue_join(struct grid *grid, struct job *job)
{
    struct run_queue *queue = grid->agents[MAX(job->site, 0)].queue;

    if (job->need->split) {
        run_queue_uncount(grid, job);
        job_set_timer(grid, job, EVENT_TOGETHER, grid->now);
        job_enter(grid, job, JOB_QUEUED, "waiting for nodes at several sites");
        return;
    }
    if (job->forced && run_queue_start_if_fits(grid, queue, job))
        return;
    line_join(grid, job, LINE_RUN, (int32_t)(queue - grid->queues), line_rank(grid, job));
    run_queue_call_pass(grid, queue, grid->now);
    job_enter(grid, job, JOB_QUEUED, "waiting for nodes");
}

void run_queue_call_pass(struct grid *grid, struct run_queue *queue, int64_t time)
{
    const int64_t cycle = grid->hook.cycle;

    if (cycle > 0)
        time = later_by(time, (cycle - time % cycle) % cycle);
    if (time >= queue->timer)
        return;
    queue->timer = time;
    grid_touch(grid, ROW_SITE, queue - grid->queues);
    grid_post(grid, EVENT_PASS, time, queue - grid->queues);
}

void run_queue_note_release(struct grid *grid, struct run_queue *queue)
{
    if (queue->jobs.count == 0)
        return;
    queue->released = true;
    run_queue_call_pass(grid, queue, grid->now);
}

void run_queue_break_promises(struct grid *grid, struct run_queue *queue)
{
    if (queue->jobs.count == 0)
        return;
    queue->broken = true;
    run_queue_call_pass(grid, queue, grid->now);
}

static void rank_again(struct job *job, void *grid)
{
    job->rank = line_rank(grid, job);
}

void run_queue_pass(struct grid *grid, struct run_queue *queue)
{
    queue->timer = NEVER;
    grid_touch(grid, ROW_SITE, queue - grid->queues);
    if (queue->ranked != grid->charges)
        job_queue_sort(&queue->jobs, rank_again, grid);
    queue->ranked = grid->charges;
    queue->vetoed = false;
    grid->options.discipline->pass(grid, queue);
}

struct index_list run_queue_sites(struct grid *grid, const struct job *job)
{
    if (job->site != NONE)
        return index_list_of(&job->site, 1);
    return gis_able_sites(grid, job);
}

struct fit_query run_queue_query(const struct grid *grid, const struct job *job,
                                 const struct tables *tables, int32_t site, int64_t until,
                                 bool may_count)
{
    return (struct fit_query){
        .tables = tables,
        .need = job->need,
        .site = site,
        .walltime = job->walltime,
        .from = grid->now,
        .until = until,
        .deadline = NEVER,
        .by_count = may_count && job->need->fluid && grid->agents[site].bound_ahead == 0 &&
                    fitter_one_speed(grid->fitter, site),
        .user = grid->hook.one_user_per_node && !job->exempt && !job->forced
                    ? fitter_user(job->user)
                    : 0,
    };
}

bool run_queue_fit(struct grid *grid, const struct job *job, const struct tables *tables,
                   int64_t until, bool may_count, struct allocation *found)
{
    const struct index_list sites = run_queue_sites(grid, job);
    struct allocation rival = { 0 };
    bool any = false;

    for (int32_t i = 0; i < sites.count && until >= grid->now; i++) {
        const struct fit_query query =
            run_queue_query(grid, job, tables, sites.items[i], until, may_count);

        if (!fitter_find(grid->fitter, &query, any ? &rival : found))
            continue;
        if (any)
            allocation_copy(found, &rival);
        any = true;
        until = found->start - 1;
    }
    LIST_FREE(rival.shares);
    return any;
}

void run_queue_start(struct grid *grid, struct job *job, const struct allocation *nodes)
{
    const int32_t site = nodes->site;
    const bool central = grid->options.model->central;
    const struct party scheduler = central ? CENTRAL(GSS) : AT(SSS, site);
    const struct party service = central ? CENTRAL(RS) : AT(LRS, site);

    line_leave(grid, job);
    run_queue_uncount(grid, job);
    tell(grid, job->id, scheduler, service, "RESERVE");
    if (!answer(grid, job->id, service, scheduler, lrs_book_nodes(grid, job, nodes)))
        g_assert_not_reached();
    if (central)
        gjdm_dispatch(grid, job, site);
    tell(grid, job->id, AT(SSS, site), AT(JIM, site), "INVOKE");
    jim_start(grid, job);
}

bool run_queue_start_if_fits(struct grid *grid, const struct run_queue *queue, struct job *job)
{
    if (job->need->cores > queue->idle_cores ||
        !run_queue_fit(grid, job, grid->firm, grid->now, false, &grid->found))
        return false;
    run_queue_start(grid, job, &grid->found);
    return true;
}

bool run_queue_allows(struct grid *grid, struct run_queue *queue, struct job *job)
{
    if (!job_veto(grid, job, false))
        return true;
    queue->vetoed = true;
    return false;
}

struct job *run_queue_start_heads(struct grid *grid, struct run_queue *queue,
                                  struct queue_cursor *cursor)
{
    for (struct job *job; queue->idle_cores > 0 && (job = job_queue_next(&queue->jobs, cursor));)
        if (run_queue_allows(grid, queue, job) && !run_queue_start_if_fits(grid, queue, job))
            return job;
    return NULL;
}
