/* Model IV. There is no grid scheduler. A job arrives at its origin, which acts as a site does in
 * Model I, and forwards to a partner what it cannot book. A job never waits for another try, and
 * never visits a site twice. */
#include "grid/estimate/information.h"
#include "grid/estimate/offers.h"
#include "grid/model/partners.h"
#include "grid/run/lifecycle.h"
#include "grid/schedule/deadline_jobs.h"
#include "grid/schedule/site_scheduler.h"
#include "grid/schedule/stage_in.h"
#include "grid/state/dissemination.h"
#include "grid/state/model.h"

static void arrive_at(struct grid *grid, struct job *job, int32_t site)
{
    if (job->site != NONE) {
        trace_message(grid, job->id, AT(SITE_SCHEDULER, job->site), AT(SITE_DISPATCHER, job->site),
                      "FORWARD");
        trace_message(grid, job->id, AT(SITE_DISPATCHER, job->site), AT(SITE_RECEPTION, site),
                      "SUBMIT");
    }
    job->site = site;
    index_list_add(&job->visited, site);
    trace_message(grid, job->id, AT(SITE_RECEPTION, site), AT(SITE_SCHEDULER, site), "SCHEDULE");
}

/* Sends the job on to a partner or, if none is left, rejects it and returns false. */
static bool forward(struct grid *grid, struct job *job)
{
    const int32_t partner = partners_choose_any(grid, job);

    if (partner == NONE) {
        job_reject(
            grid, job,
            BECAUSE(job_has_deadline(job) ? REASON_NO_PARTNER_IN_TIME : REASON_NO_PARTNER_ABLE));
        return false;
    }
    arrive_at(grid, job, partner);
    return true;
}

static bool can_run_here(struct grid *grid, const struct job *job)
{
    const struct index_list able = information_able_sites(grid, job);

    return index_list_has(&able, job->site);
}

static void move_if_sooner(struct grid *grid, struct job *job)
{
    const int32_t partner = partners_choose_near(grid, job);
    struct offers *offers = offers_for(grid, job);

    if (partner != NONE && offers_best(offers, (int32_t[]){ job->site, partner }, 2) == partner)
        arrive_at(grid, job, partner);
}

/* It stays where it is, unless it cannot run there or a partner would end it sooner. */
static void queue_without_deadline(struct grid *grid, struct job *job)
{
    if (can_run_here(grid, job))
        move_if_sooner(grid, job);
    while (!can_run_here(grid, job))
        if (!forward(grid, job))
            return;
    index_list_clear(&job->visited);
    stage_in_begin(grid, job);
}

/* Under drop, only at a site that partners_choose_any would not pass over. */
static bool plan_later_start(struct grid *grid, struct job *job)
{
    if (!grid->options.drop)
        return offers_have_later_hope(offers_for(grid, job), job->site) &&
               plan_without_waiting(grid, job, job->site);
    return offers_have_hope(offers_for(grid, job), job->site, true) &&
           plan_past_busy_storage(grid, job, job->site);
}

/* Books the job's plan or, failing that, a later start that the site's bookings allow. It also
 * returns true for a plan that is on its way, which comes back to book. */
static bool book_here(struct grid *grid, struct job *job)
{
    do {
        if (job->plan->from > grid->now) {
            deadline_job_send_plan(grid, job);
            return true;
        }
        if (site_scheduler_book(grid, job))
            return true;
    } while (plan_later_start(grid, job));
    return false;
}

static bool try_here(struct grid *grid, struct job *job)
{
    return can_run_here(grid, job) && plan_proposal(grid, job, job->site) && book_here(grid, job);
}

static void try_partners(struct grid *grid, struct job *job)
{
    while (forward(grid, job))
        if (try_here(grid, job))
            return;
}

static void schedule(struct grid *grid, struct job *job)
{
    /* A job may have its site already: the one that asked for it, or that of its first part. */
    const int32_t bound = job->need->split ? job->need->split[0].site : job->asked_by;

    arrive_at(grid, job, job->origin);
    if (bound != NONE && bound != job->origin)
        arrive_at(grid, job, bound);
    if (!job_has_deadline(job))
        queue_without_deadline(grid, job);
    else if (!try_here(grid, job))
        try_partners(grid, job);
}

static void book(struct grid *grid, struct job *job)
{
    if (!book_here(grid, job))
        try_partners(grid, job);
}

const struct model model_distributed = {
    .choice = { "4", "distributed: each site books for itself, or forwards to a partner" },
    .numeral = "IV",
    .reception = SERVICE_SITE_RECEPTION,
    .queue_scheduler = SERVICE_SITE_SCHEDULER,
    .coallocator = SERVICE_SITE_SCHEDULER,
    .dissemination = &dissemination_hierarchical,
    .schedule = schedule,
    .book = book,
};
