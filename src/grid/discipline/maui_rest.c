/* How long the polls after a pass would only repeat it. They are then not run: what they do to
 * priorities and usage is made up for when it is needed. A pass that started nothing, and left the
 * same jobs with reservations, repeats while the jobs keep their order and nothing begins or ends.
 */
#include "grid/discipline/maui_pass.h"
#include "grid/policy/fair_share.h"
#include "grid/policy/priority.h"
#include "grid/policy/steward.h"
#include "grid/schedule/queued_jobs.h"
#include "grid/state/sites.h"

/* Past so many looks at the order, a pass is cheaper than another look. */
#define MOST_LOOKS 12

/* The first time at which bookings, reservations or limits differ by themselves. */
static int64_t next_change(const struct maui_pass *pass)
{
    const struct grid *grid = pass->grid;
    const struct recurring_span daily = { .recurrence = RECUR_DAILY };
    int64_t next = MIN(pass->ledger->wake, steward_next_edge(grid));

    for (int32_t site = 0; site < grid->topology->site_count; site++) {
        int64_t until = NEVER;

        if (grid->agents[site].queue == pass->queue)
            profile_at(&grid->firm->profiles[tables_pool(grid->firm, site)], grid->now, &until);
        next = MIN(next, until);
    }
    if (!grid->steward->reservations)
        return next;
    /* Another period becomes known. */
    return MIN(next, span_period_start(&daily, &grid->topology->rules.clock, grid->now, 1));
}

/* Even with no reservation in its way. */
static bool any_could_start(struct maui_pass *pass)
{
    struct grid *grid = pass->grid;

    pass->round++;
    for (int32_t i = 0; i < pass->waiting.count && pass->queue->idle_cores > 0; i++) {
        const struct job *job = pass->waiting.items[i];

        if (job->waits_in != WAIT_RUN || job->need->cores > pass->queue->idle_cores ||
            maui_is_misfit(pass, job))
            continue;
        if (queued_job_fits_unruled(grid, job, &pass->other))
            return true;
        maui_note_misfit(pass, job);
    }
    return false;
}

static bool is_settled(const struct maui_pass *pass)
{
    const struct grid *grid = pass->grid;
    int32_t reserved = 0;

    for (int32_t i = 0; i < pass->reserved_before.count; i++)
        if (pass->reserved_before.items[i]->booking != NODES_PROMISED)
            return false;
    for (int32_t i = 0; i < pass->waiting.count; i++) {
        const struct job *job = pass->waiting.items[i];
        const struct policy_standing *standing = job->standing;

        reserved += job->booking == NODES_PROMISED;
        /* A credit of 0 counts otherwise than the credits that will follow it. */
        if ((standing->earns && !standing->restarts && standing->credit == 0) ||
            (job->booking == NODES_PROMISED && job->nodes.start <= grid->now + grid->poll))
            return false;
    }
    return pass->ledger->starts == 0 && reserved == pass->reserved_before.count;
}

/* A job's priority at the first and the last poll of a span within one window of fair share. In
 * between, each share moves one way, and the rest in a straight line. */
struct course {
    const struct job *job; /* NULL for none */
    struct priority_parts ends[2];
};

static double apart_from_shares(const struct priority_parts *parts)
{
    return parts->service + parts->credential + parts->resource;
}

/* The least by which a's sum is above b's. b may be NULL, for 0. */
static double least_lead(const struct course *a, const struct course *b)
{
    static const struct course zero;
    const struct course *other = b ? b : &zero;
    double lead = MIN(apart_from_shares(&a->ends[0]) - apart_from_shares(&other->ends[0]),
                      apart_from_shares(&a->ends[1]) - apart_from_shares(&other->ends[1]));

    for (int32_t kind = 0; kind < CREDENTIAL_KINDS; kind++)
        if (!b || a->job->standing->accounts[kind] != b->job->standing->accounts[kind])
            lead += MIN(a->ends[0].shares[kind], a->ends[1].shares[kind]) -
                    MAX(other->ends[0].shares[kind], other->ends[1].shares[kind]);
    return lead;
}

static double greatest_sum(const struct course *course)
{
    double sum = MAX(apart_from_shares(&course->ends[0]), apart_from_shares(&course->ends[1]));

    for (int32_t kind = 0; kind < CREDENTIAL_KINDS; kind++)
        sum += MAX(course->ends[0].shares[kind], course->ends[1].shares[kind]);
    return sum;
}

static bool stays_ahead(const struct grid *grid, const struct course *a, const struct course *b,
                        bool one_poll)
{
    if (!a->job || a->job->forced)
        return true;

    const bool wins_ties = a->job->serial < b->job->serial;
    const bool floored = !grid->steward->policy->priority.negative;

    if (one_poll)
        return a->ends[0].total - b->ends[0].total >= !wins_ties;
    if (wins_ties)
        return least_lead(a, b) >= 0 || (floored && greatest_sum(b) < 2) ||
               least_lead(a, NULL) >= PRIORITY_MAX;
    /* Fractions are cut towards zero, so that two points round zero are alike. */
    return least_lead(a, b) >= (floored ? 1 : 2) && (!floored || least_lead(a, NULL) >= 2) &&
           greatest_sum(b) < PRIORITY_MAX;
}

static struct course course_of(const struct grid *grid, const struct job *job,
                               struct time_span polls)
{
    return (struct course){
        job, { priority_at(grid, job, polls.start), priority_at(grid, job, polls.end) }
    };
}

/* From the first poll to the last, both included. Where running jobs stand matters only to a job
 * that is beyond a hard limit, and never among themselves. */
static bool order_holds(const struct maui_pass *pass, struct time_span polls)
{
    const struct grid *grid = pass->grid;
    const int32_t running = pass->any_over_hard ? pass->running.count : 0;
    const bool one = polls.start == polls.end;
    struct course ahead = { 0 };
    int32_t next = 0;

    for (int32_t i = 0; i <= pass->waiting.count; i++) {
        const struct course own = i < pass->waiting.count
                                      ? course_of(grid, pass->waiting.items[i], polls)
                                      : (struct course){ 0 };

        for (; next < running && (!own.job || goes_before(pass->running.items[next], own.job));
             next++) {
            const struct course run = course_of(grid, pass->running.items[next], polls);

            if (!stays_ahead(grid, &ahead, &run, one) ||
                (own.job && !stays_ahead(grid, &run, &own, one)))
                return false;
        }
        if (own.job && !stays_ahead(grid, &ahead, &own, one))
            return false;
        ahead = own;
    }
    return true;
}

/* The first poll at which the order may differ, or one at or past the limit. */
static int64_t order_lasts_until(const struct maui_pass *pass, int64_t limit)
{
    const struct grid *grid = pass->grid;
    int64_t first = grid->now + grid->poll;
    int64_t polls = 1;

    for (int32_t looks = 0; looks < MOST_LOOKS && first < limit; looks++) {
        const int64_t left =
            (MIN(limit - 1, fair_share_window_end(grid, first)) - first) / grid->poll;
        const int64_t last = first + MIN(polls - 1, left) * grid->poll;

        if (order_holds(pass, (struct time_span){ first, last })) {
            polls = 8 * ((last - first) / grid->poll + 1);
            first = last + grid->poll;
        } else if (last == first) {
            break;
        } else {
            polls = MAX((last - first) / grid->poll / 4, 1);
        }
    }
    return first;
}

int64_t maui_rest_until(struct maui_pass *pass)
{
    const struct grid *grid = pass->grid;
    const int64_t patience = steward_patience(grid, pass->ledger);
    const bool idle = pass->ledger->running.count == 0;

    if (pass->queue->jobs.count == 0 || grid->now >= patience ||
        (idle && !pass->hopeful && pass->ledger->wake == NEVER))
        return NEVER;

    const int64_t limit = MIN(next_change(pass), MIN(patience, grid->now + WEEK));

    /* With no rule in play every job ages alike, whatever the order. */
    if (!grid->steward->has_limits && !pass->any_over_hard && !grid->hook.veto &&
        !any_could_start(pass))
        return limit;
    return is_settled(pass) ? MIN(order_lasts_until(pass, limit), limit) : grid->now + grid->poll;
}
