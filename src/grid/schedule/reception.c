#include "grid/schedule/reception.h"

#include "grid/estimate/information.h"
#include "grid/estimate/offers.h"
#include "grid/schedule/stage_in.h"
#include "grid/schedule/stranded.h"
#include "grid/schedule/workflow_manager.h"
#include "grid/state/advances.h"
#include "grid/state/model.h"
#include "grid/state/wait_lists.h"

struct reception {
    int64_t timer;
};

struct reception *reception_create(void)
{
    struct reception *reception = g_new(struct reception, 1);

    reception->timer = NEVER;
    return reception;
}

void reception_destroy(struct reception *reception)
{
    g_free(reception);
}

int64_t reception_timer(const struct grid *grid)
{
    return grid->reception->timer;
}

void reception_set_timer(struct grid *grid, int64_t time)
{
    grid->reception->timer = time;
    if (time != NEVER)
        grid_post(grid, EVENT_BATCH, time, 0);
}

void reception_accept(struct grid *grid, struct job *job)
{
    const int64_t period = grid->options.period;
    const struct advance *advance = advance_of(grid, job);

    job->released = MIN(job->released, grid->now);
    trace_message(grid, job->id, CENTRAL(USER),
                  (struct party){ grid->options.model->reception, job->origin }, "SUBMIT");
    information_size_scratch(grid, job);
    if (stranded_take(grid, job))
        return;
    if (advance) {
        job->site = advance->occurrences.items[0].site;
        stage_in_begin(grid, job);
        return;
    }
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
    if (grid->reception->timer == NEVER)
        reception_set_timer(grid, later_by(grid->now, (period - grid->now % period) % period));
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

void reception_end_period(struct grid *grid)
{
    const struct job_queue *batch = wait_list_jobs(grid, WAIT_PERIOD, 0);

    grid->reception->timer = NEVER;
    while (batch->count > 0) {
        struct job *job = next_of_batch(grid, batch);

        wait_list_leave(grid, job);
        if (!stranded_take(grid, job))
            grid->options.model->schedule(grid, job);
        grid_tidy(grid);
    }
}
