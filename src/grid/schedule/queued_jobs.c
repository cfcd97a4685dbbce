#include "grid/schedule/queued_jobs.h"

#include "grid/booking/nodes.h"
#include "grid/booking/ruled_bookings.h"
#include "grid/estimate/information.h"
#include "grid/estimate/offers.h"
#include "grid/estimate/placement_view.h"
#include "grid/policy/ruled_pass.h"
#include "grid/policy/steward.h"
#include "grid/run/invoker.h"
#include "grid/schedule/advance_members.h"
#include "grid/schedule/dispatch.h"
#include "grid/state/discipline.h"
#include "grid/state/model.h"
#include "grid/state/queue_lines.h"
#include "grid/state/sites.h"
#include "grid/state/wait_lists.h"

void queued_job_join(struct grid *grid, struct job *job)
{
    struct run_queue *queue = grid->agents[MAX(job->site, 0)].queue;

    if (advance_of(grid, job)) {
        advance_member_join(grid, job);
        return;
    }
    if (job->need->split) {
        site_uncount_queued(grid, job);
        job_set_timer(grid, job, EVENT_TOGETHER, grid->now);
        job_enter(grid, job, JOB_QUEUED, BECAUSE(REASON_NODES_AT_SITES));
        return;
    }
    if (job->forced && queued_job_start_if_fits(grid, queue, job))
        return;
    if (grid->steward)
        steward_job_joins(grid, job, queue);
    wait_list_join(grid, job, WAIT_RUN, queue->index,
                   grid->steward ? ruled_pass_rank_of(grid, job, grid->now)
                                 : wait_list_rank(grid, job));
    run_queue_call_pass(grid, queue, grid->now);
    job_enter(grid, job, JOB_QUEUED, BECAUSE(REASON_NODES));
}

void queued_jobs_pass(struct grid *grid, struct run_queue *queue)
{
    queue->timer = NEVER;
    queue->vetoed = false;
    grid_touch(grid, ROW_SITE, queue->index);
    if (!grid->steward) {
        queue_lines_review(grid, queue, wait_list_rank);
        if (!queue->lines)
            wait_list_update_ranks(grid, queue);
    }

    const int64_t timer = grid->steward
                              ? ruled_pass(grid, queue)
                              : grid->options.discipline->pass(grid, queue, grid->discipline);

    if (timer != NEVER)
        run_queue_call_pass(grid, queue, timer);
}

struct index_list queued_job_sites(struct grid *grid, const struct job *job)
{
    if (job->site != NONE)
        return index_list_of(&job->site, 1);
    return information_able_sites(grid, job);
}

struct fit_query queued_job_query(const struct grid *grid, const struct job *job,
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
        .not_full = !job->need->split,
        .user = job_tenant(grid, job),
        .terms = job_terms(grid, job),
    };
}

int64_t queued_job_first_start(const struct grid *grid, const struct job *job, int32_t site,
                               int64_t until)
{
    const struct fit_query query = queued_job_query(grid, job, grid->firm, site, until, false);
    struct allocation *found = &grid->agents[site].queue->found;

    return fitter_find(grid->fitter, &query, found) ? found->start : NEVER;
}

bool queued_job_fit(struct grid *grid, const struct job *job, const struct tables *tables,
                    int64_t until, bool may_count, struct allocation *found)
{
    const struct index_list sites = queued_job_sites(grid, job);
    struct allocation rival = { 0 };
    bool any = false;

    for (int32_t i = 0; i < sites.count; i++) {
        if (any)
            until = found->start - (fitter_top_speed(grid->fitter, sites.items[i]) <= found->speed);
        if (until < grid->now)
            continue;

        const struct fit_query query =
            queued_job_query(grid, job, tables, sites.items[i], until, may_count);

        if (!fitter_find(grid->fitter, &query, any ? &rival : found))
            continue;
        if (any && (rival.start < found->start || rival.speed > found->speed))
            allocation_copy(found, &rival);
        any = true;
    }
    LIST_FREE(rival.shares);
    return any;
}

bool queued_job_fits_unruled(struct grid *grid, const struct job *job, struct allocation *found)
{
    const struct index_list sites = queued_job_sites(grid, job);

    for (int32_t i = 0; i < sites.count; i++) {
        struct fit_query query =
            queued_job_query(grid, job, grid->firm, sites.items[i], grid->now, false);

        query.terms = NULL;
        if (fitter_find(grid->fitter, &query, found))
            return true;
    }
    return false;
}

/* The speed that a later site must pass for the policy to prefer it to these nodes; 0 if more than
 * speed may count. It spares a large grid the search of every site. */
static int64_t speed_to_beat(struct grid *grid, const struct job *job,
                             const struct allocation *nodes)
{
    return placement_takes_best_offer(grid) && job->output_count == 0 &&
                   !offers_may_take_gpus(offers_for(grid, job), nodes->site)
               ? nodes->speed
               : 0;
}

bool queued_job_place(struct grid *grid, const struct job *job, room_test *test, void *context,
                      struct allocation *found)
{
    const struct index_list sites = queued_job_sites(grid, job);
    struct index_list rooms = { 0 };
    int64_t to_beat = 0;

    if (sites.count == 1)
        return test(grid, job, sites.items[0], found, context);
    for (int32_t i = 0; i < sites.count; i++) {
        const int32_t site = sites.items[i];

        if ((to_beat > 0 && fitter_top_speed(grid->fitter, site) <= to_beat) ||
            !test(grid, job, site, found, context))
            continue;
        index_list_add(&rooms, site);
        to_beat = speed_to_beat(grid, job, found);
    }

    const bool placed = rooms.count > 0 &&
                        test(grid, job, placement_choose(grid, job, CENTRAL(GRID_SCHEDULER), rooms),
                             found, context);

    index_list_clear(&rooms);
    return placed;
}

static bool has_room_in(struct grid *grid, const struct job *job, int32_t site,
                        struct allocation *found, void *tables)
{
    const struct fit_query query = queued_job_query(grid, job, tables, site, grid->now, false);

    return fitter_find(grid->fitter, &query, found);
}

bool queued_job_place_in(struct grid *grid, const struct job *job, const struct tables *tables,
                         struct allocation *found)
{
    return queued_job_place(grid, job, has_room_in, (void *)tables, found);
}

void queued_job_start(struct grid *grid, struct job *job, const struct allocation *nodes)
{
    const int32_t site = nodes->site;
    const bool central = model_has_one_queue(grid->options.model);
    const struct party scheduler = { grid->options.model->queue_scheduler, site };
    const struct party service = central ? CENTRAL(GRID_RESERVATION) : AT(SITE_RESERVATION, site);

    wait_list_leave(grid, job);
    site_uncount_queued(grid, job);
    trace_message(grid, job->id, scheduler, service, "RESERVE");
    if (!trace_answer(grid, job->id, service, scheduler, nodes_book(grid, job, nodes)))
        g_assert_not_reached();
    if (central)
        dispatch_to_site(grid, job, site);
    trace_message(grid, job->id, AT(SITE_SCHEDULER, site), AT(JOB_INVOKER, site), "INVOKE");
    invoker_start(grid, job);
}

bool queued_job_start_if_fits(struct grid *grid, struct run_queue *queue, struct job *job)
{
    if (job->need->cores > queue->idle_cores ||
        !queued_job_place_in(grid, job, grid->firm, &queue->found))
        return false;
    queued_job_start(grid, job, &queue->found);
    return true;
}

bool queued_job_is_allowed(struct grid *grid, struct run_queue *queue, struct job *job)
{
    const struct reason *veto = job_veto(grid, job, false);

    if (!veto)
        return !grid->steward || ruled_pass_allows(grid, queue, job);
    if (!grid->hook.looks_ahead(grid->hook.context))
        queue_walk_skip_wide(job, veto->code == REASON_CORE_LIMIT ||
                                          veto->code == REASON_CORE_LIMIT_TOO_LOW ||
                                          veto->code == REASON_RESOURCE_LIMIT
                                      ? job->need->cores
                                      : 1);
    queue->vetoed = true;
    return false;
}

struct job *queued_jobs_start_heads(struct grid *grid, struct run_queue *queue,
                                    struct queue_cursor *cursor)
{
    for (struct job *job;
         queue->idle_cores > 0 && (job = queue_walk(grid, queue, cursor, &QUEUE_ANY));)
        if (queued_job_is_allowed(grid, queue, job) && !queued_job_start_if_fits(grid, queue, job))
            return job;
    return NULL;
}
