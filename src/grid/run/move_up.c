#include "grid/run/move_up.h"

#include "grid/booking/bandwidth.h"
#include "grid/booking/nodes.h"
#include "grid/data/transfers.h"
#include "grid/run/invoker.h"
#include "grid/state/conditions.h"
#include "grid/state/dissemination.h"
#include "grid/state/model.h"
#include "grid/state/sites.h"
#include "grid/state/wait_lists.h"

static bool is_limited(const struct grid *grid, const struct movement *movement)
{
    for (int32_t i = 0; i < movement->flow_count; i++) {
        for (int32_t j = 0; j < flow_resource_count(&movement->flows[i]); j++) {
            const int32_t resource = flow_resource(grid->firm, movement, &movement->flows[i], j);

            if (resource != NONE && grid->firm->profiles[resource].capacity != UNLIMITED)
                return true;
        }
    }
    return false;
}

/* A paced transfer is under way until the booked start, even where nothing limits it. */
static bool could_end_at_once(const struct grid *grid, const struct transfer *transfer)
{
    const struct movement *movement = &transfer->movement;

    for (int32_t i = 0; i < movement->flow_count; i++) {
        const struct flow *flow = &movement->flows[i];

        if (flow->stretches.count != 1 ||
            later_by(flow->stretches.items[0].start, flow->latency) > grid->now)
            return false;
    }
    return transfer_promised_arrival(grid, transfer) != NEVER;
}

static void end_at_once(struct grid *grid, struct transfer *transfer)
{
    for (int32_t i = 0; i < transfer->movement.flow_count; i++) {
        const struct flow *flow = &transfer->movement.flows[i];
        struct stretch *stretch = flow->stretches.items;

        stretch->end = MIN(stretch->end, grid->now - flow->latency);
        stretch->rate =
            stretch->end > stretch->start
                ? MIN(scale_up(stretch->bytes, SECOND, stretch->end - stretch->start), RATE_CEILING)
                : 0;
    }
    transfer->movement.arrival = grid->now;
    transfer_set_timer(grid, transfer, grid->now);
    transfer_end_if_due(grid, transfer);
}

static bool has_its_data(const struct grid *grid, struct booked_job *booked)
{
    const struct job *job = booked->job;
    int32_t limited = 0;
    bool has = true;

    if (job->awaited == 0)
        return true;
    for (int32_t i = 0; i < job->input_count; i++) {
        const struct transfer *transfer = job->inputs[i].transfer;

        if (transfer && is_limited(grid, &transfer->movement))
            limited++;
        else if (transfer)
            has &= could_end_at_once(grid, transfer);
    }
    booked->awaits_bandwidth = limited == job->awaited;
    return has && limited == 0;
}

/* Whether any of its inputs was brought to its first node, and not just to the site. */
static bool has_data_on_node(const struct grid *grid, const struct job *job)
{
    for (int32_t i = 0; i < job->input_count; i++) {
        const struct job_input *input = &job->inputs[i];

        if (grid->options.model->dissemination->destination == INPUTS_TO_NODE ||
            (input->read_from != NONE &&
             scale_down(input->read_rate, job->nodes.end - job->nodes.start, SECOND) <
                 input->replica->size))
            return true;
    }
    return false;
}

/* Until when a site has so many cores free. Jobs in a row mostly ask the same. */
struct free_spell {
    int32_t site; /* NONE if it is about nothing */
    int64_t cores, until;
    bool ends; /* at that time; otherwise nobody has asked beyond it */
};

/* One walk through a backlog. */
struct pass {
    struct grid *grid;
    int32_t list;
    int64_t free_cores;
    int64_t spoken_for; /* by the jobs so far that await only their inputs */
    bool unruled;       /* no rule, policy or fault keeps a job from cores that are free */
    struct free_spell spell;
    struct allocation found;
};

static bool spell_lasts(const struct grid *grid, const struct booked_job *booked,
                        struct free_spell *spell)
{
    const int64_t length = at_speed(booked->walltime, fitter_top_speed(grid->fitter, booked->site));
    const int64_t end = MIN(later_by(grid->now, MAX(length, 1)), booked->start);

    if (spell->until < end && !spell->ends) {
        const struct profile *pool = &grid->firm->profiles[tables_pool(grid->firm, booked->site)];
        /* The jobs that follow mostly ask about a little longer. */
        const int64_t horizon = later_by(end, end - grid->now);

        spell->until = profile_lasts(pool, spell->until, horizon, spell->cores);
        spell->ends = spell->until < horizon;
    }
    return spell->until >= end;
}

/* A test that changes no table, and rules most jobs out. */
static inline bool has_cores_meanwhile(struct pass *pass, const struct booked_job *booked)
{
    struct free_spell *spell = &pass->spell;

    if (booked->spans)
        return true;
    if (spell->site != booked->site || spell->cores != booked->cores)
        *spell = (struct free_spell){ booked->site, booked->cores, pass->grid->now, false };
    return spell->until >= booked->start || spell_lasts(pass->grid, booked, spell);
}

static void claim_reads(const struct grid *grid, const struct job *job,
                        const struct allocation *nodes, claim_list *claims)
{
    for (int32_t i = 0; i < job->input_count; i++)
        reading_claims(grid->firm, nodes, nodes->end, job->inputs[i].read_from,
                       job->inputs[i].read_rate, claims);
}

/* Its reads keep their rates, so a job that has any must keep the length of its run. */
static bool move_reads(struct grid *grid, struct job *job, const struct allocation *nodes)
{
    claim_list old = { 0 };
    claim_list new = { 0 };
    bool reads = false;

    for (int32_t i = 0; i < job->input_count; i++)
        reads |= job->inputs[i].read_from != NONE;
    if (!reads)
        return true;
    claim_reads(grid, job, &job->nodes, &old);
    claim_reads(grid, job, nodes, &new);

    const bool moved = nodes->speed == job->nodes.speed && bandwidth_exchange(grid, &old, &new);

    if (moved)
        job->reads_end = nodes->end;
    LIST_FREE(old);
    LIST_FREE(new);
    return moved;
}

static bool find_and_move_reads(struct grid *grid, struct job *job, struct allocation *found)
{
    if (!has_data_on_node(grid, job) && nodes_free_now(grid, job, false, found) &&
        move_reads(grid, job, found))
        return true;
    return job->input_count > 0 && nodes_free_now(grid, job, true, found) &&
           move_reads(grid, job, found);
}

static void start_early(struct grid *grid, struct job *job, const struct allocation *nodes)
{
    const struct party scheduler = AT(SITE_SCHEDULER, job->site);
    const struct party reservation =
        nodes->spans ? CENTRAL(GRID_RESERVATION) : AT(SITE_RESERVATION, job->site);

    trace_message(grid, job->id, scheduler, reservation, "MOVE_UP");
    nodes_release(grid, job);
    if (!trace_answer(grid, job->id, reservation, scheduler, nodes_book(grid, job, nodes)))
        g_assert_not_reached();
    for (int32_t i = 0; i < job->input_count; i++)
        if (job->inputs[i].transfer)
            end_at_once(grid, job->inputs[i].transfer);
    trace_message(grid, job->id, scheduler, AT(JOB_INVOKER, job->site), "INVOKE");
    invoker_start(grid, job);
}

static int64_t free_cores(const struct grid *grid, int32_t list)
{
    return list == grid->topology->site_count
               ? UNLIMITED
               : profile_min(&grid->firm->profiles[tables_pool(grid->firm, list)], grid->now,
                             grid->now);
}

static bool could_run_now(struct pass *pass, const struct booked_job *booked)
{
    return has_cores_meanwhile(pass, booked) && !job_veto(pass->grid, booked->job, true) &&
           !job_machine_full(pass->grid, booked->job);
}

/* A quick yes for a plain job, which changes no table: its own nodes are free until its start. */
static bool has_own_nodes_meanwhile(const struct grid *grid, const struct job *job)
{
    const struct allocation *nodes = &job->nodes;
    const int64_t until = MIN(later_by(grid->now, nodes->end - nodes->start), nodes->start);

    if (!job->need->fluid || nodes->spans)
        return false;
    for (int32_t i = 0; i < nodes->shares.count; i++) {
        const struct share *share = &nodes->shares.items[i];
        const int32_t cores = tables_node(grid->firm, share->node, NODE_CORES);

        if (profile_min(&grid->firm->profiles[cores], grid->now, until) < share->cores)
            return false;
    }
    return nodes->shares.count > 0 && nodes->end > nodes->start;
}

/* Of a job that has its cores meanwhile. */
static bool has_nodes_meanwhile(struct pass *pass, const struct booked_job *booked)
{
    struct grid *grid = pass->grid;

    if (!grid->steward && conditions_all_up(grid) &&
        (booked->by_count || has_own_nodes_meanwhile(grid, booked->job)))
        return true;
    return nodes_free_now(grid, booked->job, has_data_on_node(grid, booked->job), &pass->found);
}

/* Whether the job was booked behind cores that have been given back, and lacks only its paced
 * inputs. */
static bool lacks_only_data(struct pass *pass, const struct booked_job *booked)
{
    if (booked->start > pass->grid->agents[booked->site].given_back_until)
        return false;
    if (pass->unruled && booked->by_count)
        return has_cores_meanwhile(pass, booked);
    return could_run_now(pass, booked) && has_nodes_meanwhile(pass, booked);
}

/* Returns a shortfall that implies one for each of its inputs, if there is such. */
static struct shortfall hasten_inputs(struct grid *grid, const struct job *job)
{
    struct shortfall common = { .resource = NONE, .bytes = UNLIMITED };
    int32_t blocked = 0;

    for (int32_t i = 0; i < job->input_count; i++) {
        struct transfer *transfer = job->inputs[i].transfer;
        const struct shortfall *own = transfer && transfer->traffic == CLASS_DEADLINE
                                          ? booked_transfer_hasten(grid, transfer)
                                          : NULL;

        if (!own || (blocked > 0 && own->resource != common.resource))
            continue;
        blocked++;
        /* Another job may hasten a copy that is to be kept, and so change what it lacks. */
        common = (struct shortfall){ own->resource,
                                     transfer->replica ? 0 : MIN(common.bytes, own->bytes),
                                     MAX(common.by, own->by), own->releases };
    }
    return blocked == job->awaited ? common : (struct shortfall){ 0 };
}

static void try_to_start(struct pass *pass, const struct booked_job *booked)
{
    if (!could_run_now(pass, booked) || !find_and_move_reads(pass->grid, booked->job, &pass->found))
        return;
    start_early(pass->grid, booked->job, &pass->found);
    pass->spell.site = NONE;
    pass->free_cores = free_cores(pass->grid, pass->list);
}

static void try_to_hasten(struct pass *pass, struct booked_job *booked)
{
    struct grid *grid = pass->grid;
    struct shortfall *shortfall = &booked->shortfall;

    if (!lacks_only_data(pass, booked))
        return;
    if (shortfall->releases != grid->releases[shortfall->resource] &&
        !shortfall_holds(grid, shortfall))
        *shortfall = hasten_inputs(grid, booked->job);
    pass->spoken_for += booked->cores;
}

void move_up_bookings(struct grid *grid, int32_t list)
{
    struct backlog *backlog = wait_list_backlog(grid, list);
    /* A hastened input fills its route, and under drop that would reject the jobs that follow. */
    const bool hastens = !grid->options.eager && !grid->options.drop;
    struct pass pass = { .grid = grid,
                         .list = list,
                         .free_cores = free_cores(grid, list),
                         .unruled = !grid->hook.veto && !grid->hook.machine_full &&
                                    !grid->steward && conditions_all_up(grid),
                         .spell.site = NONE };

    /* What one job leaves may let an earlier one move, in a further round. */
    wait_list_rearm(grid, WAIT_START, list);
    backlog_tidy(backlog);
    for (int32_t i = 0; i < backlog->entries.count && pass.free_cores >= backlog->narrowest; i++) {
        struct booked_job *booked = &backlog->entries.items[i];

        if (!booked->job || booked->cores > pass.free_cores || booked->start <= grid->now)
            continue;
        if (!booked->awaits_bandwidth && has_its_data(grid, booked))
            try_to_start(&pass, booked);
        else if (hastens && booked->cores <= pass.free_cores - pass.spoken_for)
            try_to_hasten(&pass, booked);
    }
    LIST_FREE(pass.found.shares);
}
