#include "grid/schedule/grid_scheduler.h"

#include "grid/booking/nodes.h"
#include "grid/data/data_manager.h"
#include "grid/estimate/information.h"
#include "grid/estimate/placement_view.h"
#include "grid/run/runs.h"
#include "grid/schedule/run_queue.h"
#include "grid/schedule/stranded.h"
#include "grid/schedule/workflow_manager.h"
#include "grid/state/model.h"
#include "grid/state/wait_lists.h"

void gjss_accept(struct grid *grid, struct job *job)
{
    const int64_t period = grid->options.period;

    job->released = MIN(job->released, grid->now);
    tell(grid, job->id, CENTRAL(user),
         grid->options.model->distributed ? AT(SJSS, job->origin) : CENTRAL(GJSS), "SUBMIT");
    if (stranded_take(grid, job))
        return;
    if (job->segment && !job_has_deadline(job)) {
        manager_accept(grid, job);
        return;
    }
    if (period == 0) {
        grid->options.model->schedule(grid, job);
        return;
    }
    line_join(grid, job, LINE_BATCH, 0, line_rank(grid, job));
    job_enter(grid, job, JOB_QUEUED, "waiting for the scheduler's next period");
    if (grid->batch_timer == NEVER) {
        grid->batch_timer = later_by(grid->now, (period - grid->now % period) % period);
        grid_post(grid, EVENT_BATCH, grid->batch_timer, 0);
    }
}

static int64_t best_finish(struct grid *grid, const struct job *job)
{
    struct placement_view *view = placement_view_of(grid, job);
    const struct index_list sites = gis_able_sites(grid, job);

    if (sites.count == 0)
        return NEVER;
    return placement_offer(view, placement_best_offer(view, sites.items, sites.count)).finish;
}

static struct job *next_of_batch(struct grid *grid)
{
    const struct order_policy *order = grid->options.order;
    struct job *next = job_queue_first(&grid->batch);
    struct queue_cursor cursor = { 0 };
    int64_t least = NEVER;

    for (struct job *job; order->rank_by_finish && (job = job_queue_next(&grid->batch, &cursor));) {
        const int64_t rank = order->rank_by_finish(best_finish(grid, job));

        if (rank < least) {
            least = rank;
            next = job;
        }
    }
    return next;
}

void gjss_end_period(struct grid *grid)
{
    grid->batch_timer = NEVER;
    while (grid->batch.count > 0) {
        struct job *job = next_of_batch(grid);

        line_leave(grid, job);
        if (!stranded_take(grid, job))
            grid->options.model->schedule(grid, job);
        grid_tidy(grid);
    }
}

int32_t gss_choose_site(struct grid *grid, const struct job *job)
{
    return placement_choose(grid, job, CENTRAL(GSS), gis_able_sites(grid, job));
}

/* Bookings rule a site out only once the job has something to wait for. */
static int32_t keep_hopeful(struct grid *grid, const struct job *job, int32_t *sites, int32_t count,
                            int32_t tried, bool bookings)
{
    struct placement_view *view = placement_view_of(grid, job);
    int32_t kept = 0;

    for (int32_t i = 0; i < count; i++)
        if (sites[i] != tried && placement_has_hope(view, sites[i], bookings))
            sites[kept++] = sites[i];
    return kept;
}

bool gss_plan_anywhere(struct grid *grid, struct job *job, struct refusal *refusal)
{
    if (job->site == NONE)
        job->site = gss_choose_site(grid, job);
    if (plan_earliest(grid, job, job->site, refusal))
        return true;

    const struct index_list able = gis_able_sites(grid, job);
    g_autofree int32_t *untried = g_memdup2(able.items, (gsize)able.count * sizeof *able.items);
    int32_t count = able.count;

    do {
        count = keep_hopeful(grid, job, untried, count, job->site,
                             !refusal || refusal->resource != NONE);
        job->site = count == 0
                        ? NONE
                        : placement_choose(grid, job, CENTRAL(GSS), index_list_of(untried, count));
    } while (job->site != NONE && !plan_earliest(grid, job, job->site, refusal));
    return job->site != NONE;
}

void gss_queue(struct grid *grid, struct job *job,
               bool (*book)(struct grid *, struct job *, struct party))
{
    if (job->input_count > 0 || job->asked_by != NONE || job->need->split)
        job->site = gss_choose_site(grid, job);
    stage_in(grid, job, CENTRAL(GSS), book);
}

void gss_book_together(struct grid *grid, struct job *job)
{
    const struct model *model = grid->options.model;
    const struct party scheduler = model->distributed ? AT(SSS, job->origin) : CENTRAL(GSS);
    struct fit_query query = run_queue_query(grid, job, grid->firm, job->site, NEVER, false);

    query.user = 0;
    tell(grid, job->id, scheduler, CENTRAL(RS), "RESERVE");
    if (!answer(grid, job->id, CENTRAL(RS), scheduler,
                fitter_find(grid->fitter, &query, &grid->found) &&
                    lrs_book_nodes(grid, job, &grid->found))) {
        job_reject(grid, job, "its sites never have room for all its parts at once");
        return;
    }
    if (model->central)
        gjdm_dispatch(grid, job, job->site);
    jim_accept(grid, job);
}

void gjdm_dispatch(struct grid *grid, struct job *job, int32_t site)
{
    job->site = site;
    tell(grid, job->id, CENTRAL(GSS), CENTRAL(GJDM), "DISPATCH");
    tell(grid, job->id, CENTRAL(GJDM), AT(SJSS, site), "SUBMIT");
    tell(grid, job->id, AT(SJSS, site), AT(SSS, site), "SCHEDULE");
}
