#include "grid/schedule/intake.h"

#include "grid/estimate/information.h"
#include "grid/estimate/offers.h"
#include "grid/schedule/stranded.h"
#include "grid/schedule/workflow_manager.h"
#include "grid/state/model.h"
#include "grid/state/wait_lists.h"

struct intake {
    int64_t timer;
};

struct intake *intake_create(void)
{
    struct intake *intake = g_new(struct intake, 1);

    intake->timer = NEVER;
    return intake;
}

void intake_destroy(struct intake *intake)
{
    g_free(intake);
}

int64_t intake_timer(const struct grid *grid)
{
    return grid->intake->timer;
}

void intake_set_timer(struct grid *grid, int64_t time)
{
    grid->intake->timer = time;
    if (time != NEVER)
        grid_post(grid, EVENT_BATCH, time, 0);
}

void intake_accept(struct grid *grid, struct job *job)
{
    const int64_t period = grid->options.period;

    job->released = MIN(job->released, grid->now);
    trace_message(grid, job->id, CENTRAL(USER),
                  (struct party){ grid->options.model->intake, job->origin }, "SUBMIT");
    if (stranded_take(grid, job))
        return;
    if (job->segment && !job_has_deadline(job)) {
        workflow_manager_accept(grid, job);
        return;
    }
    if (period == 0) {
        grid->options.model->schedule(grid, job);
        return;
    }
    wait_list_join(grid, job, WAIT_PERIOD, 0, wait_list_rank(grid, job));
    job_enter(grid, job, JOB_QUEUED, BECAUSE(REASON_PERIOD));
    if (grid->intake->timer == NEVER)
        intake_set_timer(grid, later_by(grid->now, (period - grid->now % period) % period));
}

static int64_t best_finish(struct grid *grid, const struct job *job)
{
    struct offers *offers = offers_for(grid, job);
    const struct index_list sites = information_able_sites(grid, job);

    if (sites.count == 0)
        return NEVER;
    return offer_at(offers, offers_best(offers, sites.items, sites.count)).finish;
}

static struct job *next_of_batch(struct grid *grid, const struct job_queue *batch)
{
    const struct order_policy *order = grid->options.order;
    struct job *next = job_queue_first(batch);
    struct queue_cursor cursor = { 0 };
    int64_t least = NEVER;

    for (struct job *job; order->rank_by_finish && (job = job_queue_next(batch, &cursor));) {
        const int64_t rank = order->rank_by_finish(best_finish(grid, job));

        if (rank < least) {
            least = rank;
            next = job;
        }
    }
    return next;
}

void intake_end_period(struct grid *grid)
{
    const struct job_queue *batch = wait_list_jobs(grid, WAIT_PERIOD, 0);

    grid->intake->timer = NEVER;
    while (batch->count > 0) {
        struct job *job = next_of_batch(grid, batch);

        wait_list_leave(grid, job);
        if (!stranded_take(grid, job))
            grid->options.model->schedule(grid, job);
        grid_tidy(grid);
    }
}
