#include "grid/data/transfers.h"

#include "grid/booking/catalogue.h"

#include <stdlib.h>

struct method_in_use {
    const struct transfer_method *method;
    void *state;
};

struct transfers {
    GHashTable *by_id;
    int64_t next_id;
    struct method_in_use methods[TRANSFER_CLASSES];
    arrival_handler *const *handlers;
    struct trial_booking trial;
};

void transfer_free(struct transfer *transfer)
{
    movement_clear(&transfer->movement);
    LIST_FREE(transfer->subscriptions);
    g_free(transfer);
}

struct transfers *transfers_create(arrival_handler *const *handlers)
{
    struct transfers *transfers = g_new0(struct transfers, 1);

    transfers->by_id = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)transfer_free);
    transfers->handlers = handlers;
    return transfers;
}

void transfers_set_method(struct grid *grid, enum transfer_class traffic,
                          const struct transfer_method *method)
{
    struct method_in_use *use = &grid->transfers->methods[traffic];

    if (use->method)
        use->method->destroy(use->state);
    *use = (struct method_in_use){ method, method->create(grid) };
}

void transfers_destroy(struct transfers *transfers)
{
    for (enum transfer_class traffic = 0; traffic < TRANSFER_CLASSES; traffic++)
        transfers->methods[traffic].method->destroy(transfers->methods[traffic].state);
    g_hash_table_destroy(transfers->by_id);
    LIST_FREE(transfers->trial.claims);
    g_free(transfers);
}

struct transfer *transfer_find(const struct grid *grid, int64_t id)
{
    return g_hash_table_lookup(grid->transfers->by_id, ID_KEY(id));
}

static gint by_id(gconstpointer left, gconstpointer right)
{
    const struct transfer *a = left;
    const struct transfer *b = right;

    return (a->id > b->id) - (a->id < b->id);
}

GList *transfers_in_order(const struct grid *grid)
{
    return g_list_sort(g_hash_table_get_values(grid->transfers->by_id), by_id);
}

int64_t *transfers_next_id(struct grid *grid)
{
    return &grid->transfers->next_id;
}

static const struct method_in_use *method_of(const struct grid *grid,
                                             const struct transfer *transfer)
{
    return &grid->transfers->methods[transfer->traffic];
}

void *transfer_method_state(const struct grid *grid, const struct transfer *transfer)
{
    return method_of(grid, transfer)->state;
}

/* ---- Beginning ---- */

int64_t transfer_estimate(struct grid *grid, enum transfer_class traffic,
                          const struct movement_request *request, struct movement *movement,
                          struct trial_booking *trial)
{
    const struct method_in_use *use = &grid->transfers->methods[traffic];
    struct movement_request routed = *request;

    routed.firm = use->method->firm;
    if (!routing_choose(grid, &routed, movement, trial))
        return NEVER;
    use->method->estimate(request, movement, trial, use->state);
    return movement->arrival;
}

bool transfer_reserve(struct grid *grid, const struct movement_request *request,
                      struct movement *movement)
{
    const struct method_in_use *use = &grid->transfers->methods[CLASS_BEST_EFFORT];
    struct trial_booking *trial = &grid->transfers->trial;

    trial_begin(trial, grid, grid->firm);
    use->method->estimate(request, movement, trial, use->state);
    trial_end(trial);
    return movement->arrival != NEVER;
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

static void enter(struct grid *grid, struct transfer *transfer)
{
    transfer->timer = NEVER;
    for_each_source(grid, transfer, replica_pin);
    if (transfer->shareable && is_current(transfer))
        LIST_APPEND(transfer->file->shared, transfer);
    g_hash_table_insert(grid->transfers->by_id, ID_KEY(transfer->id), transfer);
    grid_touch(grid, ROW_TRANSFER, transfer->id);
}

void transfer_order_copy(struct grid *grid, const struct transfer *transfer)
{
    const struct job *job = job_find(grid, transfer->job);

    grid_emit(grid, (struct record){ .kind = RECORD_ORDER,
                                     .order = &(struct order_record){
                                         ORDER_COPY, transfer->job, job ? job->run_count : 0,
                                         transfer->id, transfer->file->name } });
}

struct transfer *transfer_submit(struct grid *grid, enum transfer_kind kind, struct file *file,
                                 const struct job *job, struct movement *movement)
{
    struct transfer *transfer = g_new(struct transfer, 1);
    const bool for_deadline = job && kind == TRANSFER_STAGE_IN && job_has_deadline(job);

    *transfer = (struct transfer){
        .id = grid->transfers->next_id++,
        .kind = kind,
        .file = file,
        .job = job ? job->id : NONE,
        .asked = grid->now,
        .movement = *movement,
        .traffic = for_deadline ? CLASS_DEADLINE : CLASS_BEST_EFFORT,
        .shareable = !job || (kind == TRANSFER_STAGE_IN && !for_deadline),
        .unconfirmed = job && job->executed,
    };
    *movement = (struct movement){ 0 };
    enter(grid, transfer);

    const struct method_in_use *use = method_of(grid, transfer);

    use->method->submit(grid, transfer, use->state);
    if (transfer->movement.target != NONE)
        transfer->replica =
            replica_create(grid, file, transfer->movement.target, transfer->movement.size,
                           kind == TRANSFER_STAGE_OUT, transfer);
    if (transfer->unconfirmed)
        transfer_order_copy(grid, transfer);
    return transfer;
}

void transfer_resume(struct grid *grid, struct transfer *transfer)
{
    const struct method_in_use *use = method_of(grid, transfer);

    enter(grid, transfer);
    if (transfer->replica)
        replica_set_arriving(grid, transfer->replica, transfer);
    use->method->resume(grid, transfer, use->state);
}

/* ---- On its way ---- */

void transfer_set_timer(struct grid *grid, struct transfer *transfer, int64_t time)
{
    transfer->timer = time;
    if (time >= grid->now && time != NEVER)
        grid_post(grid, EVENT_TRANSFER_END, time, transfer->id);
}

int64_t transfer_expected_arrival(const struct grid *grid, const struct transfer *transfer)
{
    const struct method_in_use *use = method_of(grid, transfer);

    return use->method->expected_arrival(transfer, use->state);
}

int64_t transfer_bytes_sent(const struct grid *grid, const struct transfer *transfer, int32_t flow)
{
    const struct portion *portion = &transfer->portions[flow];
    const struct flow *part = &transfer->movement.flows[flow];
    int64_t sent = 0;

    if (portion->lane)
        return portion->bytes - fair_share_bytes_left(grid->fair_share, portion);
    for (int32_t i = 0; i < part->stretches.count; i++) {
        const struct stretch *stretch = &part->stretches.items[i];

        if (stretch->end <= grid->now)
            sent += stretch->bytes;
        else if (stretch->start < grid->now)
            sent += scale_down(stretch->bytes, grid->now - stretch->start,
                               stretch->end - stretch->start);
    }
    return sent;
}

int64_t transfer_promised_arrival(const struct grid *grid, const struct transfer *transfer)
{
    if (transfer->unconfirmed || !method_of(grid, transfer)->method->firm)
        return NEVER;
    return transfer_expected_arrival(grid, transfer);
}

struct transfer *transfer_find_shared(const struct grid *grid, const struct file *file,
                                      int32_t site)
{
    struct transfer *soonest = NULL;

    for (int32_t i = 0; i < file->shared.count; i++) {
        struct transfer *transfer = file->shared.items[i];

        if (transfer->movement.to_site == site &&
            (!soonest ||
             transfer_expected_arrival(grid, transfer) < transfer_expected_arrival(grid, soonest)))
            soonest = transfer;
    }
    return soonest;
}

/* Where the job notes that it waits; NULL if it no longer has such a file. */
static struct transfer **awaited_as(struct job *job, enum transfer_role role, int32_t index)
{
    if (role == ROLE_INPUT)
        return index < job->input_count ? &job->inputs[index].transfer : NULL;
    return role == ROLE_OUTPUT ? &job->outputs[index].transfer : &job->checkpoints->image.transfer;
}

void transfer_subscribe(struct transfer *transfer, struct job *job, enum transfer_role role,
                        int32_t index)
{
    struct transfer **awaited = awaited_as(job, role, index);

    g_assert(awaited);
    *awaited = transfer;
    LIST_APPEND(transfer->subscriptions, ((struct subscription){ job->id, role, index }));
    transfer->subscribers++;
    job->awaited++;
}

/* ---- Ending ---- */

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
                                     .asked = transfer->asked,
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
    for_each_source(grid, transfer, replica_unpin);
    LIST_REMOVE(transfer->file->shared, transfer);
    if (transfer->replica && whole)
        replica_arrive(grid, transfer->replica);
    else if (transfer->replica)
        replica_remove(grid, transfer->replica);
    g_hash_table_steal(grid->transfers->by_id, ID_KEY(transfer->id));
    grid_touch(grid, ROW_TRANSFER, transfer->id);
}

void transfer_cancel(struct grid *grid, struct transfer *transfer)
{
    const struct method_in_use *use = method_of(grid, transfer);

    trace_message(grid, transfer->job, CENTRAL(GRID_DATA_SCHEDULER), CENTRAL(FILE_TRANSFER),
                  "CANCEL");
    use->method->cancel(grid, transfer, use->state);
    close_transfer(grid, transfer, false);
    transfer_free(transfer);
}

void transfer_unsubscribe(struct grid *grid, struct transfer *transfer, struct job *job)
{
    job->awaited--;
    if (--transfer->subscribers == 0 && transfer->kind != TRANSFER_REPLICA)
        transfer_cancel(grid, transfer);
}

static int by_job(const void *left, const void *right)
{
    const struct subscription *a = left;
    const struct subscription *b = right;

    return (a->job > b->job) - (a->job < b->job);
}

static void deliver(struct grid *grid, const struct transfer *transfer,
                    const struct subscription *subscription)
{
    struct job *job = job_find(grid, subscription->job);
    struct transfer **awaited =
        job ? awaited_as(job, subscription->role, subscription->index) : NULL;

    if (!awaited || *awaited != transfer)
        return;
    *awaited = NULL;
    job->awaited--;
    grid_touch(grid, ROW_JOB, job->id);
    grid->transfers->handlers[subscription->role](grid, job, subscription->index);
}

void transfer_end_if_due(struct grid *grid, struct transfer *transfer)
{
    const struct method_in_use *use = method_of(grid, transfer);

    if (transfer->unconfirmed || transfer->timer > grid->now)
        return;
    use->method->finish(grid, transfer, use->state);
    if (transfer->replica)
        trace_register(grid, transfer->job, transfer->movement.to_site);
    close_transfer(grid, transfer, true);
    /* The order in which they came is not saved. */
    if (transfer->subscriptions.count > 1)
        qsort(transfer->subscriptions.items, (size_t)transfer->subscriptions.count,
              sizeof(struct subscription), by_job);
    for (int32_t i = 0; i < transfer->subscriptions.count; i++)
        deliver(grid, transfer, &transfer->subscriptions.items[i]);
    transfer_free(transfer);
}
