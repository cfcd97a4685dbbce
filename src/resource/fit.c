/* The search through starts, speeds and sites. */
#include "resource/fit.h"

#include "resource/fit_search.h"

/* To give fewer nodes back and search costs less than a close look beforehand. */
#define LEAST_NODES_TO_SPARE 6

/* When all bookings have ended, one week shows all that reservations and hours will ever allow. */
static int64_t last_worth_trying(const struct search *search)
{
    const struct fit_terms *terms = search->query->terms;
    const struct profile *pool = pool_of(search);
    int64_t last = search->query->from;

    for (int32_t i = MAX(pool->steps.count - 2, 0); i < pool->steps.count; i++)
        if (pool->steps.items[i].time != NEVER)
            last = MAX(last, pool->steps.items[i].time);
    if (terms->reservations)
        last = MAX(last, reservations_regular_from(terms->reservations, terms->applicant.known_at));
    return later_by(last, WEEK);
}

/* The first time from start on at which the site has enough cores, within the job's hours. */
static int64_t first_opening(const struct search *search, int64_t start, int64_t until)
{
    const struct fit_query *query = search->query;

    for (;;) {
        start = profile_earliest(pool_of(search), start, search->length, query->need->cores);
        if (start > until || !query->terms || !query->terms->hours)
            return start;

        const struct hours_subject job = { query->terms->queue, query->walltime,
                                           query->need->cores };
        const int64_t open = hours_next_start(query->terms->hours,
                                              &search->fitter->topology->rules.clock, job, start);

        if (open == start || open > until)
            return open;
        start = open;
    }
}

static bool search_until(const struct search *search, int64_t until, struct allocation *found)
{
    const struct fit_query *query = search->query;

    if (query->terms && until > query->from)
        until = MIN(until, last_worth_trying(search));
    for (int64_t start = search->outlook ? outlook_first_chance(search, until) : query->from;
         start <= until; start = search_next_chance(search, start, until)) {
        start = first_opening(search, start, until);
        if (start > until)
            return false;
        if (search_nodes_at(search, start, found)) {
            found->end = later_by(start, at_speed(query->walltime, found->speed));
            return true;
        }
        if (start == until)
            return false;
    }
    return false;
}

/* Each site pushes the start on, until all agree. */
static bool search_together(const struct search *search, int64_t until, struct allocation *found)
{
    const struct need *need = search->query->need;
    struct allocation *part = &search->fitter->part;
    struct fit_query query = *search->query;
    const struct search there = { search->fitter, &query, search->speed, search->length, NULL };

    if (query.site != need->split[0].site)
        return false;
    if (query.terms) {
        int64_t last = query.from;

        for (int32_t i = 0; i < need->split_count; i++) {
            query.site = need->split[i].site;
            last = MAX(last, last_worth_trying(&there));
        }
        until = MIN(until, last);
    }
    for (int32_t i = 0; i < need->split_count;) {
        query.site = need->split[i].site;
        query.need = need->split[i].need;
        if (!search_until(&there, until, part))
            return false;
        if (i == 0) {
            allocation_copy(found, part);
        } else if (part->start == found->start) {
            allocation_append_shares(found, part);
            found->cores += part->cores;
            found->speed = MIN(found->speed, part->speed);
            found->end = MAX(found->end, part->end);
        }
        query.from = part->start;
        i = part->start == found->start ? i + 1 : 0;
    }
    found->spans = true;
    return true;
}

bool fitter_find(struct fitter *fitter, const struct fit_query *query, struct allocation *found)
{
    const bool split = query->need->split;
    const number_list *speeds = &fitter->speeds[split ? fitter->topology->site_count : query->site];
    int64_t until = query->until;
    bool any = false;

    /* Slower nodes mean a longer run, so each speed is a search of its own. */
    for (int32_t i = 0; i < speeds->count && !query->need->hostless; i++) {
        const int64_t length =
            query->at_any_speed ? query->walltime : at_speed(query->walltime, speeds->items[i]);
        struct search search = { fitter, query, speeds->items[i], MAX(length, 1), NULL };
        const int64_t last = MIN(query->deadline, NEVER - 1) - length;

        if (!query->by_count && query->until > query->from)
            search.outlook = outlook_for(&search);
        if (!(split ? search_together : search_until)(&search, MIN(until, last),
                                                      any ? &fitter->trial : found))
            continue;
        if (any)
            allocation_copy(found, &fitter->trial);
        any = true;
        until = found->start - 1;
    }
    return any;
}

/* A start that overlaps the held time needs room on those nodes just before that. So by giving them
 * back a job gains at most so many pieces. */
static int64_t pieces_ahead(const struct tables *tables, const struct part *part,
                            const struct allocation *held)
{
    const int64_t time = held->start - 1;
    int64_t pieces = 0;

    for (int32_t i = 0; i < held->shares.count; i++) {
        const struct profile *profiles =
            &tables->profiles[tables_node(tables, held->shares.items[i].node, NODE_CORES)];
        const int64_t cores = profile_min(&profiles[NODE_CORES], time, time);

        if (cores < part->cores)
            continue;

        const int64_t memory = profile_min(&profiles[NODE_MEMORY], time, time);

        pieces += part->memory ? CLAMP(memory / part->memory, 0, cores / part->cores)
                               : cores / part->cores;
    }
    return pieces;
}

bool fitter_may_improve(struct fitter *fitter, const struct fit_query *query,
                        const struct allocation *held)
{
    const number_list *speeds = &fitter->speeds[query->site];
    struct part rest = query->need->parts[0];

    if (query->by_count)
        return true;

    const int64_t gained = pieces_ahead(query->tables, &rest, held);

    if (gained >= rest.count)
        return true;
    rest.count -= (int32_t)gained;
    rest.rivals = MAX(rest.rivals - gained, 1);
    for (int32_t i = 0; i < speeds->count; i++) {
        const int64_t length = at_speed(query->walltime, speeds->items[i]);
        struct search search = { fitter, query, speeds->items[i], MAX(length, 1), NULL };

        search.outlook = outlook_for(&search);
        if (!search.outlook ||
            (search.outlook->first <= query->until &&
             (held->shares.count < LEAST_NODES_TO_SPARE ||
              search_part_has_chance(&search, &rest, search.outlook->first, query->until))))
            return true;
    }
    return false;
}
