#include "grid/data/transfers.h"

#include "grid/data/checkpoint.h"
#include "grid/run/runs.h"
#include "grid/run/stage_out.h"
#include "grid/schedule/run_queue.h"
#include "grid/state/wait_lists.h"

#include <stdlib.h>

void transfer_free(struct transfer *transfer)
{
    movement_clear(&transfer->movement);
    LIST_FREE(transfer->subscriptions);
    g_free(transfer);
}

static void for_each_source(struct grid *grid, const struct transfer *transfer,
                            void (*act)(struct grid *, struct replica *))
{
    for (int32_t i = 0; i < transfer->movement.flow_count; i++)
        if (transfer->movement.flows[i].replica != NONE)
            act(grid, file_replica(transfer->file, transfer->movement.flows[i].replica));
}

static bool is_current(const struct transfer *transfer)
{
    return !file_replica(transfer->file, transfer->movement.flows[0].replica)->stale;
}

void fts_enter(struct grid *grid, struct transfer *transfer)
{
    for_each_source(grid, transfer, replica_pin);
    if (transfer->shareable && is_current(transfer))
        LIST_APPEND(transfer->file->shared, transfer);
    g_hash_table_insert(grid->transfers, ID_KEY(transfer->id), transfer);
    grid_touch(grid, ROW_TRANSFER, transfer->id);
    if (transfer->movement.arrival >= grid->now)
        grid_post(grid, EVENT_TRANSFER_END, transfer->movement.arrival, transfer->id);
}

void fts_order(struct grid *grid, const struct transfer *transfer)
{
    const struct job *job = job_find(grid, transfer->job);

    grid_emit(grid, (struct record){ .kind = RECORD_ORDER,
                                     .order = &(struct order_record){
                                         ORDER_COPY, transfer->job, job ? job->run_count : 0,
                                         transfer->id, transfer->file->name } });
}

struct transfer *fts_start(struct grid *grid, enum transfer_kind kind, struct file *file,
                           const struct job *job, struct movement *movement)
{
    struct transfer *transfer = g_new(struct transfer, 1);

    *transfer = (struct transfer){
        .id = grid->next_transfer++,
        .kind = kind,
        .file = file,
        .job = job ? job->id : NONE,
        .movement = *movement,
        .shareable = !job || (kind == TRANSFER_STAGE_IN && !job_has_deadline(job)),
        .unconfirmed = job && job->executed,
    };
    *movement = (struct movement){ 0 };
    fts_enter(grid, transfer);
    if (transfer->movement.target != NONE)
        transfer->replica =
            replica_create(grid, file, transfer->movement.target, transfer->movement.size,
                           kind == TRANSFER_STAGE_OUT, transfer);
    if (transfer->unconfirmed)
        fts_order(grid, transfer);
    return transfer;
}

struct transfer *fts_find_shared(const struct file *file, int32_t site)
{
    struct transfer *soonest = NULL;

    for (int32_t i = 0; i < file->shared.count; i++) {
        struct transfer *transfer = file->shared.items[i];

        if (transfer->movement.to_site == site &&
            (!soonest || transfer->movement.arrival < soonest->movement.arrival))
            soonest = transfer;
    }
    return soonest;
}

void fts_subscribe(struct transfer *transfer, struct job *job, int32_t index)
{
    LIST_APPEND(transfer->subscriptions, ((struct subscription){ job->id, index }));
    transfer->subscribers++;
    job->awaited++;
}

static void report_flow(const struct grid *grid, const struct transfer *transfer,
                        const struct flow *flow, bool whole)
{
    g_autofree int32_t *route = flow_route(flow, grid->topology);
    struct stretch_record record = { .transfer = transfer->id,
                                     .job = transfer->job,
                                     .kind = transfer->kind,
                                     .file = transfer->file->name,
                                     .route = route,
                                     .route_length = flow->hops.count + 1,
                                     .source = flow->source,
                                     .target = transfer->movement.target,
                                     .node = transfer->movement.node,
                                     .cancelled = !whole };

    for (int32_t i = 0; i < flow->stretches.count; i++) {
        const struct stretch *stretch = &flow->stretches.items[i];

        if (!whole && stretch->start >= grid->now)
            return;
        record.start = stretch->start;
        record.end = MIN(stretch->end, grid->now);
        record.rate = stretch->rate;
        record.bytes = record.end == stretch->end
                           ? stretch->bytes
                           : scale_down(stretch->bytes, record.end - record.start,
                                        stretch->end - stretch->start);
        grid_emit(grid, (struct record){ .kind = RECORD_STRETCH, .stretch = &record });
    }
}

/* Gives back what the transfer holds. The caller frees it. */
static void close_transfer(struct grid *grid, struct transfer *transfer, bool whole)
{
    for (int32_t i = 0; i < transfer->movement.flow_count; i++)
        report_flow(grid, transfer, &transfer->movement.flows[i], whole);
    grid->claims.count = 0;
    movement_claims(grid->firm, &transfer->movement, &grid->claims);
    if (!whole)
        tables_release(grid->firm, &grid->claims);
    line_wake_claims(grid, &grid->claims);
    for_each_source(grid, transfer, replica_unpin);
    LIST_REMOVE(transfer->file->shared, transfer);
    if (transfer->replica)
        (whole ? replica_arrive : replica_remove)(grid, transfer->replica);
    g_hash_table_steal(grid->transfers, ID_KEY(transfer->id));
    grid_touch(grid, ROW_TRANSFER, transfer->id);
}

void fts_cancel(struct grid *grid, struct transfer *transfer)
{
    tell(grid, transfer->job, CENTRAL(DMS), CENTRAL(FTS), "CANCEL");
    close_transfer(grid, transfer, false);
    transfer_free(transfer);
}

void fts_unsubscribe(struct grid *grid, struct transfer *transfer, struct job *job)
{
    job->awaited--;
    if (--transfer->subscribers == 0 && transfer->kind != TRANSFER_REPLICA)
        fts_cancel(grid, transfer);
}

static void deliver_input(struct grid *grid, struct job *job, struct job_input *input)
{
    input->transfer = NULL;
    job->stage_in_end = MAX(job->stage_in_end, grid->now);
    grid_touch(grid, ROW_JOB, job->id);
    tell(grid, job->id, CENTRAL(FTS), AT(JIM, job->site), "FILE_ARRIVED");
    if (--job->awaited == 0 && job->state == JOB_STAGING_IN)
        run_queue_join(grid, job);
    else if (job->awaited == 0)
        jim_inputs_arrived(grid, job);
}

static int by_job(const void *left, const void *right)
{
    const struct subscription *a = left;
    const struct subscription *b = right;

    return (a->job > b->job) - (a->job < b->job);
}

void fts_arrive(struct grid *grid, struct transfer *transfer)
{
    if (transfer->unconfirmed || transfer->movement.arrival > grid->now)
        return;
    close_transfer(grid, transfer, true);
    /* The order in which they came is not saved. */
    if (transfer->subscriptions.count > 1)
        qsort(transfer->subscriptions.items, (size_t)transfer->subscriptions.count,
              sizeof(struct subscription), by_job);
    for (int32_t i = 0; i < transfer->subscriptions.count; i++) {
        const struct subscription *subscription = &transfer->subscriptions.items[i];
        struct job *job = job_find(grid, subscription->job);

        if (job && subscription->index == NONE)
            checkpoint_stored(grid, job);
        else if (job && transfer->kind == TRANSFER_STAGE_OUT)
            stage_out_stored(grid, job, &job->outputs[subscription->index]);
        else if (job && subscription->index < job->input_count &&
                 job->inputs[subscription->index].transfer == transfer)
            deliver_input(grid, job, &job->inputs[subscription->index]);
    }
    transfer_free(transfer);
}
