#include "grid/booking/nodes.h"

#include "grid/booking/books.h"
#include "grid/booking/ruled_bookings.h"
#include "grid/policy/steward.h"
#include "grid/state/sites.h"
#include "grid/state/trace.h"
#include "grid/state/wait_lists.h"

static const claim_list *claims_of(struct grid *grid, const struct allocation *nodes)
{
    grid->books->node_claims.count = 0;
    allocation_claims(nodes, grid->firm, &grid->books->node_claims);
    return &grid->books->node_claims;
}

static void count_ahead(struct grid *grid, struct job *job, int32_t sign)
{
    if (job->state == JOB_RUNNING)
        return;
    sites_count_ahead(grid, job, sign);
    if (grid->hook.one_user_per_node && job->booking == NODES_FIRM)
        ruled_count_tenant(grid, job, sign);
}

/* Firm bookings also stand among the promises, which are made again if that leaves no room. */
static void mirror(struct grid *grid, const struct allocation *nodes, const claim_list *claims)
{
    if (!grid->promised)
        return;
    tables_take(grid->books->promised, claims, 0);
    if (tables_overbooked(grid->promised, claims) == NONE)
        return;
    for (struct site_cores part = { 0 }; allocation_next_site(nodes, grid->topology, &part);)
        run_queue_break_promises(grid, grid->agents[part.site].queue);
}

/* Nodes that are cancelled for want of data were held for no time, so nobody is behind them. */
static void note_given_back(struct grid *grid, const struct job *job)
{
    if (job->booking != NODES_FIRM || (job->state != JOB_BOOKED && job->state != JOB_RUNNING))
        return;
    ruled_wake_all(grid, job);
    for (struct site_cores part = { 0 };
         allocation_next_site(&job->nodes, grid->topology, &part);) {
        struct site_agent *agent = &grid->agents[part.site];

        if (job->nodes.end > MAX(grid->now, agent->given_back_until)) {
            agent->given_back_until = job->nodes.end;
            grid_touch(grid, ROW_SITE, part.site);
        }
    }
}

static void give_back(struct grid *grid, const struct allocation *nodes, enum node_booking booking)
{
    const claim_list *claims = claims_of(grid, nodes);

    if (booking == NODES_FIRM)
        tables_release(grid->books->firm, claims);
    if (grid->promised)
        tables_release(grid->books->promised, claims);
    for (struct site_cores part = { 0 }; allocation_next_site(nodes, grid->topology, &part);) {
        if (booking == NODES_FIRM) {
            wait_lists_wake_resource(grid, part.site);
            wait_lists_wake_booked(grid, part.site);
        }
        run_queue_note_release(grid, grid->agents[part.site].queue);
    }
}

static void note_booking(struct grid *grid, struct job *job, enum node_booking booking)
{
    job->booking = booking;
    if (booking == NODES_FIRM)
        ruled_hold(grid, job, &job->nodes, 1);
    count_ahead(grid, job, 1);
    grid_touch(grid, ROW_JOB, job->id);
}

bool nodes_book(struct grid *grid, struct job *job, const struct allocation *nodes)
{
    /* Another job may have been booked while the plan was on its way. */
    if (grid->options.control_latency > 0 && job->plan && !ruled_allows(grid, job, nodes))
        return false;

    const claim_list *claims = claims_of(grid, nodes);

    if (tables_book(grid->books->firm, claims) != NONE)
        return false;
    mirror(grid, nodes, claims);
    for (struct site_cores part = { 0 };
         nodes->spans && allocation_next_site(nodes, grid->topology, &part);) {
        trace_message(grid, job->id, CENTRAL(GRID_RESERVATION), AT(SITE_RESERVATION, part.site),
                      "RESERVE");
        trace_answer(grid, job->id, AT(SITE_RESERVATION, part.site), CENTRAL(GRID_RESERVATION),
                     true);
    }
    allocation_copy(&job->nodes, nodes);
    job->limit = nodes->end;
    note_booking(grid, job, NODES_FIRM);
    return true;
}

void nodes_take(struct grid *grid, struct job *job, enum node_booking booking)
{
    const claim_list *claims = claims_of(grid, &job->nodes);

    if (booking == NODES_FIRM)
        tables_take(grid->books->firm, claims, 0);
    if (grid->promised)
        tables_take(grid->books->promised, claims, 0);
    note_booking(grid, job, booking);
}

void nodes_promise(struct grid *grid, struct job *job, const struct allocation *nodes)
{
    if (nodes != &job->nodes)
        allocation_copy(&job->nodes, nodes);
    nodes_take(grid, job, NODES_PROMISED);
}

void nodes_lift_promise(struct grid *grid, struct job *job)
{
    tables_release(grid->books->promised, claims_of(grid, &job->nodes));
    count_ahead(grid, job, -1);
    job->booking = NODES_NONE;
    grid_touch(grid, ROW_JOB, job->id);
}

void nodes_begin_gaps(struct grid *grid, int32_t site, struct gaps *gaps)
{
    gaps_begin(gaps, &grid->books->promised->profiles[tables_pool(grid->promised, site)],
               grid->now);
}

struct claim nodes_advance_promise(struct grid *grid, struct job *job, int64_t start)
{
    struct allocation *nodes = &job->nodes;
    const struct claim held = { tables_pool(grid->promised, nodes->site), nodes->start, nodes->end,
                                nodes->cores };

    nodes->end -= nodes->start - start;
    nodes->start = start;
    grid_touch(grid, ROW_JOB, job->id);
    return tables_bring_forward(grid->books->promised, &held, start);
}

void nodes_move_end(struct grid *grid, struct job *job, int64_t end)
{
    struct allocation difference = job->nodes;

    difference.start = MIN(end, job->nodes.end);
    difference.end = MAX(end, job->nodes.end);
    ruled_hold(grid, job, &difference, end < job->nodes.end ? -1 : 1);
    if (end < job->nodes.end) {
        note_given_back(grid, job);
        give_back(grid, &difference, NODES_FIRM);
    } else {
        const claim_list *claims = claims_of(grid, &difference);

        tables_take(grid->books->firm, claims, 0);
        mirror(grid, &difference, claims);
    }
    job->nodes.end = end;
}

void nodes_note_start(struct grid *grid, struct job *job)
{
    count_ahead(grid, job, -1);
}

void nodes_release(struct grid *grid, struct job *job)
{
    if (job->booking == NODES_NONE)
        return;
    note_given_back(grid, job);
    if (job->booking == NODES_FIRM)
        ruled_hold(grid, job, &job->nodes, -1);
    give_back(grid, &job->nodes, job->booking);
    count_ahead(grid, job, -1);
    job->booking = NODES_NONE;
}

void nodes_reserve(struct grid *grid, const struct allocation *nodes)
{
    const claim_list *claims = claims_of(grid, nodes);

    tables_take(grid->books->firm, claims, 0);
    mirror(grid, nodes, claims);
    grid->agents[nodes->site].bound_ahead++;
}

void nodes_unreserve(struct grid *grid, const struct allocation *nodes)
{
    give_back(grid, nodes, NODES_FIRM);
    grid->agents[nodes->site].bound_ahead--;
}

void nodes_uncover(struct grid *grid, struct job *job)
{
    nodes_release(grid, job);
    job->nodes.cover = COVER_NONE;
    job->nodes.end = grid->now;
    note_booking(grid, job, NODES_FIRM);
}

bool nodes_are_free(struct grid *grid, const struct allocation *nodes)
{
    const claim_list *claims = claims_of(grid, nodes);

    if (tables_book(grid->books->firm, claims) != NONE)
        return false;
    tables_release(grid->books->firm, claims);
    return true;
}

void nodes_suppose_gone(struct grid *grid, const struct job *job, bool gone)
{
    nodes_use_slots(grid, job, gone ? -1 : 1);
    if (gone)
        tables_release(grid->books->firm, claims_of(grid, &job->nodes));
    else
        tables_take(grid->books->firm, claims_of(grid, &job->nodes), 0);
}

static bool same_nodes_fit_now(struct grid *grid, struct job *job, struct allocation *found)
{
    allocation_copy(found, &job->nodes);
    found->start = grid->now;
    found->end = grid->now + (job->nodes.end - job->nodes.start);
    return steward_admits(grid, job, found) && nodes_are_free(grid, found) &&
           ruled_allows(grid, job, found);
}

static void suppose_unruled(struct grid *grid, struct job *job, bool unruled)
{
    ruled_hold(grid, job, &job->nodes, unruled ? -1 : 1);
    if (grid->hook.one_user_per_node)
        ruled_count_tenant(grid, job, unruled ? -1 : 1);
}

bool nodes_free_now(struct grid *grid, struct job *job, bool same, struct allocation *found)
{
    const struct fit_query query = { .tables = grid->firm,
                                     .need = job->need,
                                     .site = job->nodes.site,
                                     .walltime = job->walltime,
                                     .from = grid->now,
                                     .until = grid->now,
                                     .deadline = job->nodes.end,
                                     .terms = job_terms(grid, job) };

    tables_release(grid->books->firm, claims_of(grid, &job->nodes));
    suppose_unruled(grid, job, true);

    const bool fits =
        same ? same_nodes_fit_now(grid, job, found) : ruled_find(grid, job, query, found);

    suppose_unruled(grid, job, false);
    tables_take(grid->books->firm, claims_of(grid, &job->nodes), 0);
    return fits;
}

bool nodes_are_overbooked(struct grid *grid, const struct job *job)
{
    return tables_overbooked(grid->firm, claims_of(grid, &job->nodes)) != NONE;
}

/* A run of no length holds nothing, so it just names each node's first cores. */
void nodes_choose_slots(struct grid *grid, struct job *job)
{
    const slot_list none = { 0 };

    for (int32_t i = 0; i < job->nodes.shares.count; i++) {
        const struct share *share = &job->nodes.shares.items[i];

        slots_choose(job_run_has_length(job) ? &grid->books->slots[share->node] : &none,
                     share->node, share->slots, &job->slots);
    }
}

void nodes_use_slots(struct grid *grid, const struct job *job, int32_t sign)
{
    const uint64_t user = fitter_user(job->user);

    for (int32_t i = 0; i < job->slots.count; i++) {
        const struct slot_range *range = &job->slots.items[i];

        if (sign > 0)
            slots_take(&grid->books->slots[range->node], range);
        else
            slots_free(&grid->books->slots[range->node], range);
        fitter_count_user(grid->fitter, range->node, user, sign);
    }
}

int32_t nodes_slots_end(const struct grid *grid, int32_t node)
{
    const slot_list *slots = &grid->books->slots[node];

    if (slots->count == 0)
        return 0;
    return slots->items[slots->count - 1].first + slots->items[slots->count - 1].count;
}
