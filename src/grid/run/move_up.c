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

static bool has_its_data(const struct grid *grid, struct job *job)
{
    int32_t limited = 0;
    bool has = true;

    if (job->awaited == 0 || job->awaits_bandwidth)
        return job->awaited == 0;
    for (int32_t i = 0; i < job->input_count; i++) {
        const struct transfer *transfer = job->inputs[i].transfer;

        if (transfer && is_limited(grid, &transfer->movement))
            limited++;
        else if (transfer)
            has &= could_end_at_once(grid, transfer);
    }
    job->awaits_bandwidth = limited == job->awaited;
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

/* A test that changes no table, and rules most jobs out. */
static bool has_cores_meanwhile(const struct grid *grid, const struct job *job,
                                struct free_spell *spell)
{
    if (job->nodes.spans)
        return true;
    if (spell->site != job->site || spell->cores != job->need->cores)
        *spell = (struct free_spell){ job->site, job->need->cores, grid->now, false };
    if (spell->until >= job->nodes.start)
        return true;

    const int64_t length = at_speed(job->walltime, fitter_top_speed(grid->fitter, job->site));
    const int64_t end = MIN(later_by(grid->now, MAX(length, 1)), job->nodes.start);

    if (spell->until < end && !spell->ends) {
        const struct profile *pool = &grid->firm->profiles[tables_pool(grid->firm, job->site)];
        /* The jobs that follow mostly ask about a little longer. */
        const int64_t horizon = later_by(end, end - grid->now);

        spell->until = profile_lasts(pool, spell->until, horizon, spell->cores);
        spell->ends = spell->until < horizon;
    }
    return spell->until >= end;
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

static struct queue_filter narrow_enough(const struct grid *grid, int32_t list)
{
    const int64_t cores = free_cores(grid, list);

    return (struct queue_filter){ cores, NEVER, cores, NEVER };
}

static bool could_run_now(struct grid *grid, struct job *job, struct free_spell *spell)
{
    return has_cores_meanwhile(grid, job, spell) && !job_veto(grid, job, true) &&
           !job_machine_full(grid, job);
}

/* A quick yes for a plain job, which changes no table: its own nodes are free until its start. */
static bool has_nodes_meanwhile(const struct grid *grid, const struct job *job)
{
    const struct allocation *nodes = &job->nodes;
    const int64_t until = MIN(later_by(grid->now, nodes->end - nodes->start), nodes->start);

    if (grid->steward || !job->need->fluid || nodes->spans || !conditions_all_up(grid))
        return false;
    /* A site of one node has been asked already, by has_cores_meanwhile. */
    if (grid->topology->sites[job->site].nodes.count == 1 && nodes->cores == job->need->cores)
        return nodes->shares.count > 0 && nodes->end > nodes->start;
    for (int32_t i = 0; i < nodes->shares.count; i++) {
        const struct share *share = &nodes->shares.items[i];
        const int32_t cores = tables_node(grid->firm, share->node, NODE_CORES);

        if (profile_min(&grid->firm->profiles[cores], grid->now, until) < share->cores)
            return false;
    }
    return nodes->shares.count > 0 && nodes->end > nodes->start;
}

/* Whether the job was booked behind cores that have been given back, and lacks only its paced
 * inputs. spare counts the free cores that no job ahead of it awaits its inputs for. */
static bool lacks_only_data(struct grid *grid, struct job *job, int64_t spare,
                            struct free_spell *spell, struct allocation *found)
{
    /* A hastened input fills its route, and under drop that would reject the jobs that follow. */
    return spare > 0 && !grid->options.eager && !grid->options.drop &&
           job->nodes.start <= grid->agents[job->site].given_back_until &&
           job->need->cores <= spare && could_run_now(grid, job, spell) &&
           (has_nodes_meanwhile(grid, job) ||
            nodes_free_now(grid, job, has_data_on_node(grid, job), found));
}

static void hasten_inputs(struct grid *grid, struct job *job)
{
    int32_t blocked = 0; /* by one and the same resource */

    if (job->blocked_at > 0 && job->blocked_at == bandwidth_releases(grid, job->blocked_on))
        return;
    for (int32_t i = 0; i < job->input_count; i++) {
        struct transfer *transfer = job->inputs[i].transfer;
        const int32_t resource = transfer && transfer->traffic == CLASS_DEADLINE
                                     ? booked_transfer_hasten(grid, transfer)
                                     : NONE;

        if (resource != NONE && blocked == 0)
            job->blocked_on = resource;
        blocked += resource != NONE && resource == job->blocked_on;
    }
    job->blocked_at = blocked == job->awaited ? bandwidth_releases(grid, job->blocked_on) : 0;
}

void move_up_bookings(struct grid *grid, int32_t list)
{
    const struct job_queue *booked = wait_list_jobs(grid, WAIT_START, list);
    struct queue_cursor cursor = { 0 };
    struct allocation found = { 0 };
    struct free_spell spell = { .site = NONE };
    struct queue_filter narrow = narrow_enough(grid, list);
    int64_t spoken_for = 0;

    /* What one job leaves may let an earlier one move, in a further round. */
    wait_list_rearm(grid, WAIT_START, list);
    for (struct job *job; (job = job_queue_seek(booked, &cursor, narrow));) {
        if (job->nodes.start <= grid->now)
            continue;
        if (has_its_data(grid, job)) {
            if (could_run_now(grid, job, &spell) && find_and_move_reads(grid, job, &found)) {
                start_early(grid, job, &found);
                spell.site = NONE;
                narrow = narrow_enough(grid, list);
            }
        } else if (lacks_only_data(grid, job, narrow.cores - spoken_for, &spell, &found)) {
            hasten_inputs(grid, job);
            spoken_for += job->need->cores;
        }
    }
    LIST_FREE(found.shares);
}
