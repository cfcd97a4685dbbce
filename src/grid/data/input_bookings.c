#include "grid/data/input_bookings.h"

#include "grid/booking/bandwidth.h"
#include "grid/booking/catalogue.h"
#include "grid/data/replication.h"
#include "grid/data/transfers.h"

struct input_bookings {
    claim_list claims; /* scratch space */
};

struct input_bookings *input_bookings_create(void)
{
    return g_new0(struct input_bookings, 1);
}

void input_bookings_destroy(struct input_bookings *bookings)
{
    LIST_FREE(bookings->claims);
    g_free(bookings);
}

static claim_list *no_claims(struct grid *grid)
{
    grid->input_bookings->claims.count = 0;
    return &grid->input_bookings->claims;
}

static void hold_replica(struct grid *grid, struct job *job, int32_t index, struct replica *replica)
{
    job->inputs[index].replica = replica;
    replica_pin(grid, replica);
}

static int64_t due_time(const struct job *job, const struct booking_plan *plan)
{
    return job_has_deadline(job) ? plan->nodes.start : NEVER - 1;
}

bool inputs_book_reads(struct grid *grid, struct job *job, const struct booking_plan *plan)
{
    claim_list *claims = no_claims(grid);

    for (int32_t i = 0; i < plan->fetch_count; i++) {
        const struct fetch *fetch = &plan->fetches[i];

        if (fetch->kind == FETCH_LOCAL) {
            const struct replica *replica = file_replica(job->inputs[i].file, fetch->id);

            if (!replica || replica->stale)
                return false;
        }
        reading_claims(grid->firm, &plan->nodes, plan->nodes.end, fetch->read_from,
                       fetch->read_rate, claims);
    }
    if (!bandwidth_book(grid, claims))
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
            transfer_subscribe(job->inputs[i].replica->arriving, job, ROLE_INPUT, i);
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

static bool has_room(const struct grid *grid, const struct booking_plan *plan)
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
                                    const struct booking_plan *plan,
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

bool inputs_book_transfers(struct grid *grid, struct job *job, const struct booking_plan *plan)
{
    claim_list *claims = no_claims(grid);

    for (int32_t i = 0; i < plan->fetch_count; i++) {
        const struct fetch *fetch = &plan->fetches[i];

        if (fetch->arrival > due_time(job, plan) || !still_holds(job->inputs[i].file, fetch))
            return false;
        movement_claims(grid->firm, &fetch->movement, claims);
    }
    /* Pinned first, so that making room for one input cannot evict the source of another. */
    for_each_planned_source(grid, job, plan, replica_pin);
    if (has_room(grid, plan) && bandwidth_book(grid, claims))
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
    transfer_subscribe(transfer, job, ROLE_INPUT, index);
    if (transfer->replica)
        replica_use(grid, source, job->deadline);
    replication_count_read(grid, transfer->file, transfer->movement.to_site, main_flow->from_site);
}

static int32_t count_hits(const struct job *job, int32_t site)
{
    int32_t hits = 0;

    for (int32_t i = 0; i < job->input_count; i++) {
        const struct replica *here = file_replica_at(job->inputs[i].file, site);

        hits += here && !here->arriving;
    }
    return hits;
}

void inputs_start_transfers(struct grid *grid, struct job *job, struct booking_plan *plan)
{
    if (plan->fetch_count == 0)
        return;
    job->hits = count_hits(job, plan->nodes.site);
    job->stage_in_start = job->stage_in_end = grid->now;
    for (int32_t i = 0; i < plan->fetch_count; i++) {
        struct fetch *fetch = &plan->fetches[i];

        if (fetch->kind == FETCH_MOVE)
            join_transfer(grid, job, i,
                          transfer_submit(grid, TRANSFER_STAGE_IN, job->inputs[i].file, job,
                                          &fetch->movement));
        else if (fetch->kind == FETCH_SHARED)
            join_transfer(grid, job, i, transfer_find(grid, fetch->id));
        else
            replication_count_read(grid, job->inputs[i].file, plan->nodes.site, plan->nodes.site);
        replica_use(grid, job->inputs[i].replica, job->deadline);
        job->stage_in_end = MAX(job->stage_in_end, fetch->arrival);
    }
    for_each_planned_source(grid, job, plan, replica_unpin);
}

static const claim_list *claims_of_reads(struct grid *grid, const struct job *job)
{
    claim_list *claims = no_claims(grid);

    for (int32_t i = 0; i < job->input_count; i++)
        reading_claims(grid->firm, &job->nodes, job->reads_end, job->inputs[i].read_from,
                       job->inputs[i].read_rate, claims);
    return claims;
}

void inputs_resume(struct grid *grid, struct job *job)
{
    bandwidth_restore(grid, claims_of_reads(grid, job));
    for (int32_t i = 0; i < job->input_count; i++) {
        if (job->inputs[i].replica)
            replica_pin(grid, job->inputs[i].replica);
        if (job->inputs[i].transfer)
            transfer_subscribe(job->inputs[i].transfer, job, ROLE_INPUT, i);
    }
}

void inputs_release(struct grid *grid, struct job *job)
{
    if (job->input_count > 0)
        bandwidth_release(grid, claims_of_reads(grid, job));
    for (int32_t i = 0; i < job->input_count; i++) {
        const struct job_input held = job->inputs[i];

        job->inputs[i] = (struct job_input){ .file = held.file, .read_from = NONE };
        if (held.replica)
            replica_unpin(grid, held.replica);
        if (held.transfer)
            transfer_unsubscribe(grid, held.transfer, job);
    }
}
