/* Shared transfers: they book nothing, and share max-min fairly what the firm bookings leave. A
 * flow has no stretch while it is queued, and then one, whose end is NEVER until its last byte is
 * sent. */
#include "grid/data/transfers.h"
#include "grid/state/policy_views.h"
#include "grid/state/wait_lists.h"

struct shared {
    const struct grid *grid;
    LIST_OF(int32_t) route; /* scratch space */
};

static void *create(const struct grid *grid)
{
    struct shared *shared = g_new0(struct shared, 1);

    shared->grid = grid;
    return shared;
}

static void destroy(void *state)
{
    struct shared *shared = state;

    LIST_FREE(shared->route);
    g_free(shared);
}

/* The resources that could hold the flow up. The list is good until the next call. */
static struct index_list route_of(struct shared *shared, const struct movement *movement,
                                  const struct flow *flow)
{
    const struct grid *grid = shared->grid;

    shared->route.count = 0;
    for (int32_t i = 0; i < flow_resource_count(flow) && flow->bytes > 0; i++) {
        const int32_t resource = flow_resource(grid->firm, movement, flow, i);

        if (resource != NONE && (fair_share_limits_rate(grid->fair_share, resource) ||
                                 fair_share_limits_count(grid->fair_share, resource)))
            LIST_APPEND(shared->route, resource);
    }
    return index_list_of(shared->route.items, shared->route.count);
}

static bool any_of(const struct grid *grid, struct index_list route,
                   bool (*holds)(const struct fair_share *, int32_t))
{
    for (int32_t i = 0; i < route.count; i++)
        if (holds(grid->fair_share, route.items[i]))
            return true;
    return false;
}

/* ---- Estimates ---- */

static int64_t estimate_flow(const struct grid *grid, const struct movement_request *request,
                             struct index_list route, int64_t bytes, struct trial_booking *trial)
{
    struct fair_question question = { .from = request->from,
                                      .bytes = bytes,
                                      .queues = any_of(grid, route, fair_share_is_full) };
    int64_t sent = request->from;

    for (int32_t i = 0; i < route.count; i++) {
        const int32_t resource = route.items[i];

        question.beside = trial_add_bytes(trial, resource, bytes);

        const int64_t passed =
            request->tables == grid->firm
                ? fair_share_passed_after(grid->fair_share, resource, &question, sent)
                : profile_passed(&request->tables->profiles[resource], request->from,
                                 later_by(bytes, question.beside));

        sent = MAX(sent, passed);
    }
    return sent;
}

static void estimate(const struct movement_request *request, struct movement *movement,
                     struct trial_booking *trial, void *state)
{
    struct shared *shared = state;

    movement->arrival = request->from;
    for (int32_t i = 0; i < movement->flow_count; i++) {
        const struct flow *flow = &movement->flows[i];
        const int64_t sent = estimate_flow(shared->grid, request, route_of(shared, movement, flow),
                                           flow->bytes, trial);

        movement->arrival = MAX(movement->arrival, later_by(sent, flow->latency));
    }
}

static int64_t expected_end(struct shared *shared, const struct transfer *transfer, int32_t index)
{
    const struct grid *grid = shared->grid;
    const struct flow *flow = &transfer->movement.flows[index];
    const struct portion *portion = &transfer->portions[index];

    if (!portion->lane)
        return flow->stretches.items[0].end;

    const struct index_list route = route_of(shared, &transfer->movement, flow);
    const struct fair_question question = {
        .from = grid->now,
        .bytes = fair_share_bytes_left(grid->fair_share, portion),
        .queues = !portion->sending,
        .portion = portion,
    };
    int64_t end = grid->now;

    for (int32_t i = 0; i < route.count; i++)
        end = fair_share_passed_after(grid->fair_share, route.items[i], &question, end);
    return end;
}

static int64_t expected_arrival(const struct transfer *transfer, void *state)
{
    int64_t arrival = 0;

    for (int32_t i = 0; i < transfer->movement.flow_count; i++) {
        const int64_t end = expected_end(state, transfer, i);

        arrival = MAX(arrival, later_by(end, transfer->movement.flows[i].latency));
    }
    return arrival;
}

/* ---- A transfer's course ---- */

static void begin_stretch(struct flow *flow, int64_t start, int64_t end)
{
    LIST_APPEND(flow->stretches, ((struct stretch){ start, end, RATE_SHARED, flow->bytes }));
}

static void arrive_if_sent(struct grid *grid, struct transfer *transfer)
{
    for (int32_t i = 0; i < transfer->movement.flow_count; i++)
        if (transfer->portions[i].lane)
            return;
    transfer_set_timer(grid, transfer, transfer_expected_arrival(grid, transfer));
}

/* The queue moves late in the instant, when all that come in it can be put in order. */
static void call_queue(struct grid *grid)
{
    if (fair_share_may_admit(grid->fair_share))
        grid_post(grid, EVENT_TRANSFER_QUEUE, grid->now, 0);
}

/* Where jobs are ranked, a copy that no job waits for comes last. */
static int64_t rank_of(const struct grid *grid, const struct transfer *transfer)
{
    const struct job *job = job_find(grid, transfer->job);

    if (job)
        return wait_list_rank(grid, job);
    return grid->options.order->rank ? INT64_MAX : 0;
}

static struct portion *name_portion(struct transfer *transfer, int32_t index)
{
    struct portion *portion = &transfer->portions[index];

    portion->key = transfer->id * MAX_FLOWS + index;
    portion->bytes = transfer->movement.flows[index].bytes;
    return portion;
}

static void submit(struct grid *grid, struct transfer *transfer, void *state)
{
    for (int32_t i = 0; i < transfer->movement.flow_count; i++) {
        struct flow *flow = &transfer->movement.flows[i];
        struct portion *portion = name_portion(transfer, i);
        const struct index_list route = route_of(state, &transfer->movement, flow);

        if (any_of(grid, route, fair_share_limits_count))
            portion->rank = rank_of(grid, transfer);
        else
            begin_stretch(flow, grid->now, route.count > 0 ? NEVER : grid->now);
        if (route.count > 0)
            fair_share_join(grid->fair_share, portion, route);
    }
    call_queue(grid);
    arrive_if_sent(grid, transfer);
}

static void resume(struct grid *grid, struct transfer *transfer, void *state)
{
    for (int32_t i = 0; i < transfer->movement.flow_count; i++) {
        struct flow *flow = &transfer->movement.flows[i];
        struct portion *portion = name_portion(transfer, i);
        const struct index_list route = route_of(state, &transfer->movement, flow);

        portion->sending = flow->stretches.count > 0;
        if (portion->sending && flow->stretches.items[0].end != NEVER)
            continue;
        if (route.count > 0)
            fair_share_restore(grid->fair_share, portion, route);
        else if (portion->sending)
            flow->stretches.items[0].end = grid->now;
        else
            begin_stretch(flow, grid->now, grid->now);
    }
    call_queue(grid);
    arrive_if_sent(grid, transfer);
}

static void finish(struct grid *grid, struct transfer *transfer, void *state)
{
    (void)grid;
    (void)transfer;
    (void)state;
}

static void cancel(struct grid *grid, struct transfer *transfer, void *state)
{
    (void)state;
    for (int32_t i = 0; i < transfer->movement.flow_count; i++) {
        struct portion *portion = &transfer->portions[i];
        struct stretch *stretch = transfer->movement.flows[i].stretches.items;

        if (!portion->lane)
            continue;
        if (portion->sending) {
            stretch->end = grid->now;
            stretch->bytes -= fair_share_bytes_left(grid->fair_share, portion);
        }
        fair_share_leave(grid->fair_share, portion);
    }
    call_queue(grid);
}

const struct transfer_method transfers_shared = {
    .create = create,
    .destroy = destroy,
    .estimate = estimate,
    .submit = submit,
    .resume = resume,
    .expected_arrival = expected_arrival,
    .finish = finish,
    .cancel = cancel,
};

/* ---- Events ---- */

/* The transfer that the portion is part of, which is about to change. */
static struct transfer *changing(struct grid *grid, const struct portion *portion)
{
    grid_touch(grid, ROW_TRANSFER, portion->key / MAX_FLOWS);
    return transfer_find(grid, portion->key / MAX_FLOWS);
}

void shared_transfers_advance(struct grid *grid, int32_t resource)
{
    for (const struct portion *sent; (sent = fair_share_take_sent(grid->fair_share, resource));) {
        struct transfer *transfer = changing(grid, sent);

        transfer->movement.flows[sent->key % MAX_FLOWS].stretches.items[0].end = grid->now;
        arrive_if_sent(grid, transfer);
    }
    call_queue(grid);
}

void shared_transfers_admit(struct grid *grid)
{
    for (const struct portion *next; (next = fair_share_admit(grid->fair_share));)
        begin_stretch(&changing(grid, next)->movement.flows[next->key % MAX_FLOWS], grid->now,
                      NEVER);
}
