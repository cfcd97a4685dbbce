/* Booked transfers: every stretch is a firm booking, paced or eager, so a transfer's whole future
 * is known when it begins. */
#include "grid/booking/bandwidth.h"
#include "grid/data/rates.h"
#include "grid/data/transfers.h"

/* Scratch space. */
struct booked {
    claim_list claims;
    struct trial_booking trial;
    struct movement rest; /* only its stretches are its own */
};

static void *create(const struct grid *grid)
{
    (void)grid;
    return g_new0(struct booked, 1);
}

static void destroy(void *state)
{
    struct booked *booked = state;

    LIST_FREE(booked->claims);
    LIST_FREE(booked->trial.claims);
    for (int32_t i = 0; i < MAX_FLOWS; i++)
        LIST_FREE(booked->rest.flows[i].stretches);
    g_free(booked);
}

/* What the whole route has free at time; *until is when that may next change. */
static int64_t free_along(const struct tables *tables, const struct movement *movement,
                          const struct flow *flow, int64_t time, int64_t *until)
{
    int64_t least = UNLIMITED;
    int64_t blocked_until = time;

    *until = NEVER;
    for (int32_t i = 0; i < flow_resource_count(flow); i++) {
        const int32_t resource = flow_resource(tables, movement, flow, i);
        int64_t change = NEVER;
        const int64_t left =
            resource == NONE ? UNLIMITED : profile_at(&tables->profiles[resource], time, &change);

        least = MIN(least, left);
        *until = MIN(*until, change);
        if (left <= 0)
            blocked_until = MAX(blocked_until, change);
    }
    *until = MAX(*until, blocked_until);
    return least;
}

/* This and hasten return when the last byte is sent. */
static int64_t pace(const struct movement_request *request, const struct movement *movement,
                    struct flow *flow)
{
    const int64_t span = request->due - request->from - flow->latency;
    int64_t until;

    if (span > 0) {
        const int64_t rate = MIN(scale_up(flow->bytes, SECOND, span), RATE_CEILING);

        LIST_APPEND(flow->stretches,
                    ((struct stretch){ request->from, request->from + span, rate, flow->bytes }));
        return request->from + span;
    }
    LIST_APPEND(flow->stretches,
                ((struct stretch){ request->from, request->from, 0, flow->bytes }));
    return later_by(request->from,
                    sending_time(flow->bytes, free_along(request->tables, movement, flow,
                                                         request->from, &until)));
}

static void extend(struct flow *flow, struct stretch stretch)
{
    if (flow->stretches.count > 0) {
        struct stretch *last = &flow->stretches.items[flow->stretches.count - 1];

        if (last->end == stretch.start && last->rate == stretch.rate) {
            last->end = stretch.end;
            last->bytes += stretch.bytes;
            return;
        }
    }
    LIST_APPEND(flow->stretches, stretch);
}

static int64_t hasten(const struct movement_request *request, const struct movement *movement,
                      struct flow *flow)
{
    int64_t left = flow->bytes;
    int64_t until;

    for (int64_t time = request->from; time != NEVER; time = until) {
        const int64_t rate = free_along(request->tables, movement, flow, time, &until);
        const int64_t end = later_by(time, sending_time(left, rate));

        if (end <= until && end != NEVER) {
            extend(flow, (struct stretch){ time, end, end > time ? rate : 0, left });
            return end;
        }

        const int64_t bytes =
            rate > 0 && until != NEVER ? scale_down(rate, until - time, SECOND) : 0;

        if (bytes > 0)
            extend(flow, (struct stretch){ time, until, rate, bytes });
        left -= bytes;
    }
    return NEVER;
}

static void estimate(const struct movement_request *request, struct movement *movement,
                     struct trial_booking *trial, void *state)
{
    (void)state;
    movement->arrival = request->from;
    for (int32_t i = 0; i < movement->flow_count; i++) {
        struct flow *flow = &movement->flows[i];

        /* A flow that has time to be paced does not ask what is free. */
        if (request->due == NEVER || request->due - request->from <= flow->latency)
            trial_take(trial);

        const int64_t sent =
            request->due == NEVER ? hasten(request, movement, flow) : pace(request, movement, flow);

        movement->arrival = MAX(movement->arrival, later_by(sent, flow->latency));
        flow_claims(request->tables, movement, flow, &trial->claims);
    }
}

static const claim_list *claims_of(const struct grid *grid, const struct transfer *transfer,
                                   struct booked *booked)
{
    booked->claims.count = 0;
    movement_claims(grid->firm, &transfer->movement, &booked->claims);
    return &booked->claims;
}

static void submit(struct grid *grid, struct transfer *transfer, void *state)
{
    (void)state;
    transfer_set_timer(grid, transfer, transfer->movement.arrival);
}

static void resume(struct grid *grid, struct transfer *transfer, void *state)
{
    bandwidth_restore(grid, claims_of(grid, transfer, state));
    submit(grid, transfer, state);
}

static int64_t expected_arrival(const struct transfer *transfer, void *state)
{
    (void)state;
    return transfer->movement.arrival;
}

static void finish(struct grid *grid, struct transfer *transfer, void *state)
{
    bandwidth_expire(grid, claims_of(grid, transfer, state));
}

static void cancel(struct grid *grid, struct transfer *transfer, void *state)
{
    bandwidth_release(grid, claims_of(grid, transfer, state));
}

const struct transfer_method transfers_booked = {
    .firm = true,
    .create = create,
    .destroy = destroy,
    .estimate = estimate,
    .submit = submit,
    .resume = resume,
    .expected_arrival = expected_arrival,
    .finish = finish,
    .cancel = cancel,
};

/* ---- A change of pace ---- */

static void drop_future_stretches(struct flow *flow, int64_t now)
{
    while (flow->stretches.count > 0) {
        struct stretch *last = &flow->stretches.items[flow->stretches.count - 1];

        if (last->end <= now)
            return;
        if (last->start < now) {
            last->bytes = scale_down(last->bytes, now - last->start, last->end - last->start);
            last->end = now;
            return;
        }
        flow->stretches.count--;
    }
}

/* Gives rest, which shares the transfer's routes, the stretches that its own bookings and the free
 * bandwidth would allow. */
static void plan_rest(struct grid *grid, const claim_list *held, struct movement *rest,
                      struct trial_booking *trial)
{
    const struct movement_request request = { .tables = grid->firm,
                                              .from = grid->now,
                                              .due = NEVER };

    trial_begin(trial, grid, grid->firm);
    for (int32_t i = 0; i < held->count; i++) {
        struct claim returned = held->items[i];

        returned.amount = -returned.amount;
        LIST_APPEND(trial->claims, returned);
    }
    trial_take(trial);
    estimate(&request, rest, trial, NULL);
    trial_end(trial);
}

static void take_rest(struct grid *grid, struct transfer *transfer, const struct movement *rest)
{
    for (int32_t i = 0; i < rest->flow_count; i++) {
        struct flow *flow = &transfer->movement.flows[i];

        drop_future_stretches(flow, grid->now);
        LIST_RESERVE(flow->stretches, flow->stretches.count + rest->flows[i].stretches.count);
        for (int32_t j = 0; j < rest->flows[i].stretches.count; j++)
            LIST_APPEND(flow->stretches, rest->flows[i].stretches.items[j]);
    }
    transfer->movement.arrival = rest->arrival;
    transfer->shortfall = (struct shortfall){ 0 };
    transfer_set_timer(grid, transfer, rest->arrival);
    grid_touch(grid, ROW_TRANSFER, transfer->id);
}

/* At most what the movement's own bookings could carry from now until then. */
static int64_t booked_until(const struct grid *grid, const struct movement *movement, int64_t time)
{
    int64_t bytes = 0;

    for (int32_t i = 0; i < movement->flow_count; i++) {
        for (int32_t j = 0; j < movement->flows[i].stretches.count; j++) {
            const struct stretch *stretch = &movement->flows[i].stretches.items[j];
            const int64_t span = MIN(stretch->end, time) - MAX(stretch->start, grid->now);

            bytes = later_by(bytes, scale_up(stretch->rate, MAX(span, 0), SECOND));
        }
    }
    return bytes;
}

bool shortfall_holds(const struct grid *grid, struct shortfall *shortfall)
{
    const struct profile *profile = &grid->firm->profiles[shortfall->resource];
    const int64_t releases = grid->releases[shortfall->resource];
    /* profile_passed may lose a byte at each step. */
    const int64_t bytes = shortfall->bytes - profile->steps.count;

    if (shortfall->releases != releases &&
        (bytes <= 0 || profile_passed(profile, grid->now, bytes) <= shortfall->by))
        return false;
    shortfall->releases = releases;
    return true;
}

/* A test that changes no table: what its own bookings cannot carry by then must find room on each
 * resource. That amount does not fall as time passes, but for a byte in rounding. */
static bool note_shortfall(const struct grid *grid, struct transfer *transfer,
                           const struct flow *rest)
{
    const struct movement *movement = &transfer->movement;
    const int64_t by = movement->arrival - SECOND - rest->latency;
    const int64_t bytes = rest->bytes - booked_until(grid, movement, by) - 1;

    for (int32_t i = 0; i < flow_resource_count(rest) && bytes > 0; i++) {
        struct shortfall shortfall = { flow_resource(grid->firm, movement, rest, i), bytes, by, 0 };

        if (shortfall.resource != NONE && shortfall_holds(grid, &shortfall)) {
            transfer->shortfall = shortfall;
            return true;
        }
    }
    return false;
}

/* Gives rest the movement's routes, with the bytes that are still to be sent and no stretches. */
static void begin_rest(const struct grid *grid, const struct transfer *transfer,
                       struct movement *rest)
{
    const struct movement *movement = &transfer->movement;

    rest->target = movement->target;
    rest->node = movement->node;
    rest->flow_count = movement->flow_count;
    for (int32_t i = 0; i < movement->flow_count; i++) {
        struct flow flow = movement->flows[i];

        flow.bytes -= transfer_bytes_sent(grid, transfer, i);
        flow.stretches = rest->flows[i].stretches;
        flow.stretches.count = 0;
        rest->flows[i] = flow;
    }
}

const struct shortfall *booked_transfer_hasten(struct grid *grid, struct transfer *transfer)
{
    if (shortfall_holds(grid, &transfer->shortfall))
        return &transfer->shortfall;

    struct booked *booked = transfer_method_state(grid, transfer);
    struct movement *rest = &booked->rest;

    begin_rest(grid, transfer, rest);
    for (int32_t i = 0; i < rest->flow_count; i++) {
        if (rest->flows[i].bytes == 0)
            return NULL;
        if (note_shortfall(grid, transfer, &rest->flows[i]))
            return &transfer->shortfall;
    }

    const claim_list *held = claims_of(grid, transfer, booked);

    plan_rest(grid, held, rest, &booked->trial);

    /* The trial lists what was returned, and then what the rest claims. */
    const claim_list wanted = { booked->trial.claims.items + held->count,
                                booked->trial.claims.count - held->count, 0 };

    if (rest->arrival <= transfer->movement.arrival - SECOND &&
        bandwidth_exchange(grid, held, &wanted))
        take_rest(grid, transfer, rest);
    return NULL;
}
