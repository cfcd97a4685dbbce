#include "grid/booking/nodes.h"

#include "grid/data/replication.h"
#include "grid/data/transfers.h"
#include "grid/schedule/run_queue.h"
#include "grid/state/wait_lists.h"

static const claim_list *claims_of(struct grid *grid, const struct allocation *nodes)
{
    grid->claims.count = 0;
    allocation_claims(nodes, grid->firm, &grid->claims);
    return &grid->claims;
}

static void count_ahead(struct grid *grid, const struct job *job, int32_t sign)
{
    if (job->state == JOB_RUNNING)
        return;
    for (struct site_cores part = { 0 };
         allocation_next_site(&job->nodes, grid->topology, &part);) {
        struct site_agent *agent = &grid->agents[part.site];

        agent->bound_ahead += job->nodes.shares.count > 0 ? sign : 0;
        agent->booked_cores += job->hold == NODES_FIRM ? sign * part.cores : 0;
    }
}

/* Firm bookings also stand among the promises, which are made again if that leaves no room. */
static void mirror(struct grid *grid, const struct allocation *nodes, const claim_list *claims)
{
    if (!grid->promised)
        return;
    tables_take(grid->promised, claims, 0);
    if (tables_overbooked(grid->promised, claims) == NONE)
        return;
    for (struct site_cores part = { 0 }; allocation_next_site(nodes, grid->topology, &part);)
        run_queue_break_promises(grid, grid->agents[part.site].queue);
}

static void give_back(struct grid *grid, const struct allocation *nodes, enum node_hold hold)
{
    const claim_list *claims = claims_of(grid, nodes);

    if (hold == NODES_FIRM)
        tables_release(grid->firm, claims);
    if (grid->promised)
        tables_release(grid->promised, claims);
    for (struct site_cores part = { 0 }; allocation_next_site(nodes, grid->topology, &part);) {
        if (hold == NODES_FIRM)
            line_wake_resource(grid, part.site);
        run_queue_note_release(grid, grid->agents[part.site].queue);
    }
}

static void note_hold(struct grid *grid, struct job *job, enum node_hold hold)
{
    job->hold = hold;
    count_ahead(grid, job, 1);
    grid_touch(grid, ROW_JOB, job->id);
}

bool lrs_book_nodes(struct grid *grid, struct job *job, const struct allocation *nodes)
{
    const claim_list *claims = claims_of(grid, nodes);

    if (tables_book(grid->firm, claims) != NONE)
        return false;
    mirror(grid, nodes, claims);
    for (struct site_cores part = { 0 };
         nodes->spans && allocation_next_site(nodes, grid->topology, &part);) {
        tell(grid, job->id, CENTRAL(RS), AT(LRS, part.site), "RESERVE");
        answer(grid, job->id, AT(LRS, part.site), CENTRAL(RS), true);
    }
    allocation_copy(&job->nodes, nodes);
    job->limit = nodes->end;
    note_hold(grid, job, NODES_FIRM);
    return true;
}

void lrs_take_nodes(struct grid *grid, struct job *job, enum node_hold hold)
{
    const claim_list *claims = claims_of(grid, &job->nodes);

    if (hold == NODES_FIRM)
        tables_take(grid->firm, claims, 0);
    if (grid->promised)
        tables_take(grid->promised, claims, 0);
    note_hold(grid, job, hold);
}

void lrs_promise_nodes(struct grid *grid, struct job *job, const struct allocation *nodes)
{
    if (nodes != &job->nodes)
        allocation_copy(&job->nodes, nodes);
    lrs_take_nodes(grid, job, NODES_PROMISED);
}

void lrs_lift_promise(struct grid *grid, struct job *job)
{
    tables_release(grid->promised, claims_of(grid, &job->nodes));
    count_ahead(grid, job, -1);
    job->hold = NODES_NONE;
    grid_touch(grid, ROW_JOB, job->id);
}

void lrs_move_end(struct grid *grid, struct job *job, int64_t end)
{
    struct allocation difference = job->nodes;

    difference.start = MIN(end, job->nodes.end);
    difference.end = MAX(end, job->nodes.end);
    if (end < job->nodes.end) {
        give_back(grid, &difference, NODES_FIRM);
    } else {
        tables_take(grid->firm, claims_of(grid, &difference), 0);
        mirror(grid, &difference, &grid->claims);
    }
    job->nodes.end = end;
}

void lrs_nodes_started(struct grid *grid, const struct job *job)
{
    count_ahead(grid, job, -1);
}

void lrs_release_nodes(struct grid *grid, struct job *job)
{
    if (job->hold == NODES_NONE)
        return;
    give_back(grid, &job->nodes, job->hold);
    count_ahead(grid, job, -1);
    job->hold = NODES_NONE;
}

static void hold_replica(struct grid *grid, struct job *job, int32_t index, struct replica *replica)
{
    job->inputs[index].replica = replica;
    replica_pin(grid, replica);
}

static void await(struct job *job, int32_t index, struct transfer *transfer)
{
    job->inputs[index].transfer = transfer;
    fts_subscribe(transfer, job, index);
}

static int64_t due_time(const struct job *job, const struct plan *plan)
{
    return job_has_deadline(job) ? plan->nodes.start : NEVER - 1;
}

bool lrs_book_reads(struct grid *grid, struct job *job, const struct plan *plan)
{
    grid->claims.count = 0;
    for (int32_t i = 0; i < plan->fetch_count; i++) {
        const struct fetch *fetch = &plan->fetches[i];

        if (fetch->kind == FETCH_LOCAL) {
            const struct replica *replica = file_replica(job->inputs[i].file, fetch->id);

            if (!replica || replica->stale)
                return false;
        }
        read_claims(grid->firm, &plan->nodes, plan->nodes.end, fetch->read_from, fetch->read_rate,
                    &grid->claims);
    }
    if (tables_book(grid->firm, &grid->claims) != NONE)
        return false;
    job->reads_end = job_has_deadline(job) ? plan->nodes.end : 0;
    for (int32_t i = 0; i < plan->fetch_count; i++) {
        const struct fetch *fetch = &plan->fetches[i];

        job->inputs[i].read_from = fetch->read_from;
        job->inputs[i].read_rate = fetch->read_rate;
        if (fetch->kind != FETCH_LOCAL)
            continue;
        hold_replica(grid, job, i, file_replica(job->inputs[i].file, fetch->id));
        if (job->inputs[i].replica->arriving)
            await(job, i, job->inputs[i].replica->arriving);
    }
    return true;
}

/* Whether what the fetch was planned on is still there, and still needed. */
static bool still_holds(const struct file *file, const struct fetch *fetch)
{
    const struct movement *movement = &fetch->movement;

    for (int32_t i = 0; i < movement->flow_count; i++) {
        const struct replica *source = file_replica(file, movement->flows[i].replica);

        if (!source || !replica_is_readable(source))
            return false;
    }
    return fetch->kind != FETCH_MOVE || movement->target == NONE ||
           !file_replica_at(file, movement->to_site);
}

static bool has_room(const struct grid *grid, const struct plan *plan)
{
    const struct index_list *storage = &grid->topology->sites[plan->nodes.site].storage;

    for (int32_t s = 0; s < storage->count; s++) {
        int64_t wanted = 0;

        for (int32_t i = 0; i < plan->fetch_count; i++)
            if (plan->fetches[i].kind == FETCH_MOVE &&
                plan->fetches[i].movement.target == storage->items[s])
                wanted = later_by(wanted, plan->fetches[i].movement.size);
        if (wanted > 0 && wanted > space_room(grid, storage->items[s]))
            return false;
    }
    return true;
}

static void for_each_planned_source(struct grid *grid, const struct job *job,
                                    const struct plan *plan,
                                    void (*act)(struct grid *, struct replica *))
{
    for (int32_t i = 0; i < plan->fetch_count; i++) {
        const struct movement *movement =
            job->inputs[i].transfer && plan->fetches[i].kind == FETCH_MOVE
                ? &job->inputs[i].transfer->movement
                : &plan->fetches[i].movement;

        for (int32_t j = 0; j < movement->flow_count; j++)
            act(grid, file_replica(job->inputs[i].file, movement->flows[j].replica));
    }
}

bool rs_book_transfers(struct grid *grid, struct job *job, const struct plan *plan)
{
    grid->claims.count = 0;
    for (int32_t i = 0; i < plan->fetch_count; i++) {
        const struct fetch *fetch = &plan->fetches[i];

        if (fetch->arrival > due_time(job, plan) || !still_holds(job->inputs[i].file, fetch))
            return false;
        movement_claims(grid->firm, &fetch->movement, &grid->claims);
    }
    /* Pinned first, so that making room for one input cannot evict the source of another. */
    for_each_planned_source(grid, job, plan, replica_pin);
    if (has_room(grid, plan) && tables_book(grid->firm, &grid->claims) == NONE)
        return true;
    for_each_planned_source(grid, job, plan, replica_unpin);
    return false;
}

static void join_transfer(struct grid *grid, struct job *job, int32_t index,
                          struct transfer *transfer)
{
    const struct flow *main_flow = &transfer->movement.flows[0];
    struct replica *source = file_replica(transfer->file, main_flow->replica);

    hold_replica(grid, job, index, transfer->replica ? transfer->replica : source);
    await(job, index, transfer);
    if (transfer->replica)
        replica_use(grid, source, job->deadline);
    if (main_flow->from_site != transfer->movement.to_site)
        drs_count_read(grid, transfer->file, transfer->movement.to_site, main_flow->from_site);
}

void rs_start_transfers(struct grid *grid, struct job *job, struct plan *plan)
{
    if (plan->fetch_count == 0)
        return;
    job->stage_in_start = job->stage_in_end = grid->now;
    for (int32_t i = 0; i < plan->fetch_count; i++) {
        struct fetch *fetch = &plan->fetches[i];

        if (fetch->kind == FETCH_MOVE)
            join_transfer(
                grid, job, i,
                fts_start(grid, TRANSFER_STAGE_IN, job->inputs[i].file, job, &fetch->movement));
        else if (fetch->kind == FETCH_SHARED)
            join_transfer(grid, job, i, g_hash_table_lookup(grid->transfers, ID_KEY(fetch->id)));
        replica_use(grid, job->inputs[i].replica, job->deadline);
        job->stage_in_end = MAX(job->stage_in_end, fetch->arrival);
    }
    for_each_planned_source(grid, job, plan, replica_unpin);
}

void lrs_read_claims(const struct grid *grid, const struct job *job, claim_list *claims)
{
    for (int32_t i = 0; i < job->input_count; i++)
        read_claims(grid->firm, &job->nodes, job->reads_end, job->inputs[i].read_from,
                    job->inputs[i].read_rate, claims);
}

void lrs_release_inputs(struct grid *grid, struct job *job)
{
    grid->claims.count = 0;
    lrs_read_claims(grid, job, &grid->claims);
    tables_release(grid->firm, &grid->claims);
    line_wake_claims(grid, &grid->claims);
    for (int32_t i = 0; i < job->input_count; i++) {
        const struct job_input held = job->inputs[i];

        job->inputs[i] = (struct job_input){ .file = held.file, .read_from = NONE };
        if (held.replica)
            replica_unpin(grid, held.replica);
        if (held.transfer)
            fts_unsubscribe(grid, held.transfer, job);
    }
}
