/* Starting a job, and reserving for one. */
#include "grid/booking/nodes.h"
#include "grid/discipline/maui_pass.h"
#include "grid/policy/steward.h"
#include "grid/schedule/queued_jobs.h"

#include <stdlib.h>
#include <string.h>

bool maui_allows(struct maui_pass *pass, struct job *job, enum limit_level level)
{
    struct reason why;

    if (pass->unruled)
        return true;
    if (!job_veto(pass->grid, job, false))
        return steward_allows(pass->grid, job, level, &why);
    pass->queue->vetoed = true;
    return false;
}

void maui_note_misfit(struct maui_pass *pass, const struct job *job)
{
    /* Its files or its user can narrow the choice, and then it speaks for no other job. */
    if ((job->site == NONE && job->input_count + job->output_count > 0) ||
        pass->grid->hook.one_user_per_node)
        return;
    while (pass->misfits.count <= job->need->index)
        LIST_APPEND(pass->misfits, (struct misfit){ 0 });
    pass->misfits.items[job->need->index] = (struct misfit){ pass->round, job };
}

bool maui_is_misfit(const struct maui_pass *pass, const struct job *job)
{
    const int32_t index = job->need->index;

    if (index >= pass->misfits.count || pass->misfits.items[index].round != pass->round)
        return false;

    const struct job *other = pass->misfits.items[index].job;

    return other->walltime <= job->walltime && other->site == job->site && !job->exempt &&
           !job->forced && other->standing->terms.most_nodes == job->standing->terms.most_nodes &&
           memcmp(other->standing->named, job->standing->named,
                  (size_t)pass->grid->steward->policy->reservations.count * sizeof(bool)) == 0;
}

static struct fit_terms terms_for(const struct grid *grid, const struct job *job)
{
    const struct fit_terms *own = job_terms(grid, job);
    struct fit_terms terms = own ? *own : (struct fit_terms){ 0 };

    terms.applicant.known_at = grid->now;
    return terms;
}

static bool find(struct grid *grid, const struct job *job, const struct fit_terms *terms,
                 int32_t site, struct time_span starts, struct allocation *found)
{
    struct fit_query query = queued_job_query(grid, job, grid->promised, site, starts.end, false);

    query.from = starts.start;
    query.terms = terms;
    return fitter_find(grid->fitter, &query, found);
}

static int by_node(const void *left, const void *right)
{
    return ((const struct share *)left)->node - ((const struct share *)right)->node;
}

/* Moves pass->found to the nodes that the policy favours. It stays if the site states a choice of
 * its own, or if unlike chunks or a limit on nodes do not work out in that order. */
static void choose_nodes(struct maui_pass *pass, const struct job *job, struct fit_terms terms)
{
    struct allocation *found = &pass->found;

    if (pass->policy->node_order == NODES_FIRST_AVAILABLE ||
        pass->grid->topology->sites[found->site].node_choice)
        return;
    maui_order_nodes(pass, job, found->site, found->start);

    const struct index_list order = index_list_of(pass->order.items, pass->order.count);

    terms.order = &order;
    if (!find(pass->grid, job, &terms, found->site,
              (struct time_span){ found->start, found->start }, &pass->other))
        return;
    allocation_copy(found, &pass->other);
    if (job->need->shape.chunk_count == 1)
        qsort(found->shares.items, (size_t)found->shares.count, sizeof(struct share), by_node);
}

static bool has_room(struct grid *grid, const struct job *job, int32_t site,
                     struct allocation *found, void *terms)
{
    return find(grid, job, terms, site, (struct time_span){ grid->now, grid->now }, found);
}

bool maui_start(struct maui_pass *pass, struct job *job, const bool *among)
{
    struct fit_terms terms = terms_for(pass->grid, job);

    terms.among = among;
    if (job->need->cores > pass->queue->idle_cores ||
        !queued_job_place(pass->grid, job, has_room, &terms, &pass->found))
        return false;
    pass->reserving = false;
    choose_nodes(pass, job, terms);
    queued_job_start(pass->grid, job, &pass->found);
    return true;
}

static int64_t first_end(const job_list *jobs, int64_t from)
{
    int64_t first = NEVER;

    for (int32_t i = 0; i < jobs->count; i++)
        if (jobs->items[i]->booking != NODES_NONE && jobs->items[i]->nodes.end >= from)
            first = MIN(first, jobs->items[i]->nodes.end);
    return first;
}

/* The first time from that one on at which a booking or a known reservation ends, or the hours
 * change. With none left, it is that time itself. */
static int64_t next_end(const struct maui_pass *pass, int32_t site, int64_t from)
{
    const struct grid *grid = pass->grid;
    const struct steward *steward = grid->steward;
    int64_t first;

    profile_at(&grid->firm->profiles[tables_pool(grid->firm, site)], from - 1, &first);
    first = MIN(first, first_end(&pass->ledger->running, from));
    first = MIN(first, first_end(&pass->reserved, from));
    first = MIN(first, hours_next_edge(steward->policy, &grid->topology->rules.clock, from - 1));
    for (int32_t i = 0; i < steward->policy->reservations.count; i++)
        first = MIN(first, reservation_span(steward->reservations, i, grid->now, from - 1).end);
    return first == NEVER ? from : first;
}

/* Where a short overlap admits a job, what counts is also the overlap of a start now. Returns
 * whether there is such a reservation, and notes when that overlap next changes the answer. */
static bool watch_overlaps(struct maui_pass *pass, const struct job *job, int32_t site)
{
    const struct grid *grid = pass->grid;
    const struct steward *steward = grid->steward;
    const bool one_speed = fitter_one_speed(grid->fitter, site);
    const int64_t length = at_speed(job->walltime, fitter_top_speed(grid->fitter, site));
    bool any = false;

    for (int32_t i = 0; i < steward->policy->reservations.count; i++) {
        const int64_t most = steward->policy->reservations.items[i].max_overlap;

        for (struct time_span span =
                 reservation_span(steward->reservations, i, grid->now, grid->now);
             most > 0 && span.start != NEVER;
             span = reservation_span(steward->reservations, i, grid->now, span.end)) {
            maui_wake_by(pass, span.start - length);
            maui_wake_by(pass, span.start - length + most + 1);
            any = true;
        }
    }
    /* Each speed has times of its own. */
    if (any && !one_speed)
        maui_wake_by(pass, grid->now + 1);
    return any;
}

static bool find_promise(struct maui_pass *pass, const struct job *job, int32_t site, int64_t until,
                         struct allocation *found)
{
    struct grid *grid = pass->grid;
    struct fit_terms terms = terms_for(grid, job);
    const bool by_overlap = terms.reservations && watch_overlaps(pass, job, site);
    struct fit_terms as_now = terms;

    as_now.applicant.judged_at = grid->now;
    for (int64_t from = grid->now;
         find(grid, job, &terms, site, (struct time_span){ from, until }, found);) {
        const struct time_span at = { found->start, found->start };

        if (!by_overlap || at.start == grid->now)
            return true;
        from = next_end(pass, site, at.start);
        if (from > at.start)
            continue;
        if (find(grid, job, &as_now, site, at, found))
            return find(grid, job, &terms, site, at, found);
        from = next_end(pass, site, at.start + 1);
        if (from == at.start + 1)
            break;
    }
    return false;
}

void maui_reserve(struct maui_pass *pass, struct job *job)
{
    const struct index_list sites = queued_job_sites(pass->grid, job);
    struct fit_terms terms = terms_for(pass->grid, job);
    int64_t until = NEVER;

    for (int32_t i = 0; i < sites.count && until >= pass->grid->now; i++) {
        if (find_promise(pass, job, sites.items[i], until, &pass->other)) {
            allocation_copy(&pass->found, &pass->other);
            until = pass->found.start - 1;
        }
    }
    if (until == NEVER)
        return;
    pass->reserving = true;
    choose_nodes(pass, job, terms);
    nodes_promise(pass->grid, job, &pass->found);
    LIST_APPEND(pass->reserved, job);
}
