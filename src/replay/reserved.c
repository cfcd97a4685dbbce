#include "replay/reserved.h"

#include "engine/reserve.h"
#include "replay/alarm.h"
#include "study/infer_grid.h"

struct booking {
    const char *queue; /* in the engine; NULL unless it is booked for its members */
    int64_t speed;     /* of its slowest node */
    int32_t member;    /* the first to be submitted, or NONE */
};

struct reserved {
    struct engine *engine;
    const struct replay *replay;
    struct booking *bookings; /* by reservation */
    GStringChunk *queues;
    int64_t last_id;
    const char *last_queue;
};

/* No job that the record shows on a reservation's hosts has a walltime that reaches into it. So to
 * book it before any such job could start costs nothing that the site had, and cannot fail because
 * the replay has placed jobs otherwise. Maintenance is the exception. */
static int64_t booking_time(const struct reserved *reserved, int32_t index, int64_t longest)
{
    const struct workload *workload = reserved->replay->workload;
    const struct logged_reservation *held = &workload->reservations.items[index];
    const int32_t member = reserved->bookings[index].member;

    if (member != NONE)
        return MIN(held->start - longest, workload_job(workload, member).submit) - 1;
    return MAX(held->imposed ? held->imposed : held->start - longest,
               reserved->replay->window.start);
}

struct reserved *reserved_create(struct engine *engine, const struct replay *replay)
{
    const struct workload *workload = replay->workload;
    struct reserved *reserved = g_new(struct reserved, 1);
    int64_t longest = 0;

    *reserved =
        (struct reserved){ .engine = engine,
                           .replay = replay,
                           .bookings = g_new(struct booking, (gsize)workload->reservations.count),
                           .queues = g_string_chunk_new(256) };
    for (int32_t i = 0; i < workload->reservations.count; i++)
        reserved->bookings[i] = (struct booking){ .member = NONE };
    for (int32_t i = workload->job_count - 1; i >= 0; i--) {
        const int32_t row = workload_row_at(workload, i);

        longest = MAX(longest, workload_job(workload, row).walltime);
        if (workload->reserved_in[row] != NONE && window_has_job(&replay->window, workload, row))
            reserved->bookings[workload->reserved_in[row]].member = row;
    }
    for (int32_t i = 0; i < workload->reservations.count; i++) {
        const int64_t time = booking_time(reserved, i, longest);

        if (time < engine_now(engine))
            reserved_book(reserved, i);
        else
            alarm_set(engine, time, ALARM_RESERVE, i);
    }
    return reserved;
}

void reserved_destroy(struct reserved *reserved)
{
    if (!reserved)
        return;
    g_string_chunk_free(reserved->queues);
    g_free(reserved->bookings);
    g_free(reserved);
}

/* ---- Booking ---- */

/* The name has a space, which no queue of a log has. */
static bool try_booking(struct reserved *reserved, const struct shape *shape, struct time_span span)
{
    g_autofree char *queue = g_strdup_printf("reservation %" G_GINT64_FORMAT, ++reserved->last_id);

    if (!engine_reserve(reserved->engine, &(struct reservation_spec){ .id = reserved->last_id,
                                                                      .queue = queue,
                                                                      .shape = shape,
                                                                      .spans = &span,
                                                                      .span_count = 1 }))
        return false;
    reserved->last_queue = g_string_chunk_insert(reserved->queues, queue);
    return true;
}

/* Takes each piece from the first second from which it is free until the end. It goes as deep as
 * the logarithm of their number. */
static void book_as_freed(struct reserved *reserved, struct shape shape, struct time_span span)
{
    if (try_booking(reserved, &shape, span))
        return;
    if (shape.chunk_count > 1) {
        struct shape rest = shape;

        shape.chunk_count /= 2;
        rest.chunks += shape.chunk_count;
        rest.chunk_count -= shape.chunk_count;
        book_as_freed(reserved, shape, span);
        book_as_freed(reserved, rest, span);
        return;
    }

    int64_t busy = span.start / SECOND;
    int64_t clear = scale_up(span.end, 1, SECOND);

    while (clear - busy > 1) {
        const int64_t middle = busy + (clear - busy) / 2;
        const bool fits =
            try_booking(reserved, &shape, (struct time_span){ middle * SECOND, span.end });

        if (fits)
            engine_cancel_reservation(reserved->engine, reserved->last_id);
        *(fits ? &clear : &busy) = middle;
    }
    if (clear * SECOND < span.end)
        try_booking(reserved, &shape, (struct time_span){ clear * SECOND, span.end });
}

/* On its hosts, as far as the grid has them and they are so large. The chunks borrow their texts.
 */
static GArray *list_pieces(const struct replay *replay, const struct logged_reservation *held,
                           int32_t member)
{
    const struct workload *workload = replay->workload;
    const int32_t origin = member == NONE ? NONE : workload_traits(workload, member)->origin;
    const int32_t site =
        origin == NONE ? NONE
                       : topology_find_site(replay->grid, names_text(workload->names, origin));
    GArray *pieces = g_array_new(FALSE, FALSE, sizeof(struct chunk));

    for (int32_t i = held->hosts.first; i < held->hosts.first + held->hosts.count; i++) {
        const struct host_share *share = &workload->shares.items[i];
        const int32_t index =
            infer_node_of_host(replay->grid, names_text(workload->hosts, share->host), site);
        const struct node *node = index == NONE ? NULL : &replay->grid->nodes[index];
        const struct chunk piece = {
            .count = 1,
            .cores = node ? MIN(share->cores, node->cores) : share->cores,
            .gpus = node ? MIN(share->gpus, node->gpus) : share->gpus,
            .memory = node ? MIN(share->memory, node->memory) : share->memory,
            .host = node ? (char *)node->name : NULL,
        };

        if (piece.cores > 0)
            g_array_append_val(pieces, piece);
    }
    return pieces;
}

static bool book_elsewhere(struct reserved *reserved, const struct shape *shape,
                           struct time_span span, int32_t member)
{
    for (int32_t i = 0; i < shape->chunk_count; i++) {
        shape->chunks[i].host = NULL;
        shape->chunks[i].properties =
            workload_shape(reserved->replay->workload, member)->chunks[0].properties;
    }
    return try_booking(reserved, shape, span);
}

static int64_t slowest_speed(const struct reserved *reserved)
{
    struct reservation_status status;
    int64_t speed = INT64_MAX;

    engine_reservation_status(reserved->engine, reserved->last_id, &status);
    for (int32_t i = 0; i < status.share_count; i++)
        speed = MIN(speed, reserved->replay->grid->nodes[status.shares[i].node].speed);
    return speed;
}

void reserved_book(struct reserved *reserved, int32_t index)
{
    const struct logged_reservation *held = &reserved->replay->workload->reservations.items[index];
    struct booking *booking = &reserved->bookings[index];
    const struct time_span span = { MAX(held->start, engine_now(reserved->engine)), held->end };
    g_autoptr(GArray) pieces = list_pieces(reserved->replay, held, booking->member);
    const struct shape shape = { .chunks = (struct chunk *)pieces->data,
                                 .chunk_count = (int32_t)pieces->len,
                                 .arrangement = ARRANGE_SCATTER,
                                 .exclusive = held->exclusive };

    if (span.end <= span.start || shape.chunk_count == 0 || shape_check(&shape, NULL) < 0)
        return;
    if (booking->member == NONE) {
        book_as_freed(reserved, shape, span);
    } else if (try_booking(reserved, &shape, span) ||
               book_elsewhere(reserved, &shape, span, booking->member)) {
        booking->queue = reserved->last_queue;
        booking->speed = slowest_speed(reserved);
    }
}

/* ---- Members ---- */

/* NEVER for a job that has no booked reservation. */
static int64_t latest_start(const struct reserved *reserved, int32_t row)
{
    const struct workload *workload = reserved->replay->workload;
    const int32_t index = workload->reserved_in[row];

    if (index == NONE || !reserved->bookings[index].queue)
        return NEVER;

    const struct workload_job job = workload_job(workload, row);

    return workload->reservations.items[index].end -
           MAX(scale_up(MIN(job.runtime, job.walltime), FACTOR_ONE,
                        reserved->bookings[index].speed),
               SECOND);
}

void reserved_admit(const struct reserved *reserved, struct job_spec *spec)
{
    const struct workload *workload = reserved->replay->workload;
    const int32_t row = (int32_t)spec->id;
    const int32_t index = workload->reserved_in[row];
    const int64_t latest = latest_start(reserved, row);

    if (index == NONE)
        return;
    if (latest == NEVER || latest < MAX(spec->submit, workload->reservations.items[index].start)) {
        spec->not_before = MAX(spec->not_before, workload->reservations.items[index].start);
        return;
    }
    spec->queue = reserved->bookings[index].queue;
    reserved_watch(reserved, row);
}

void reserved_watch(const struct reserved *reserved, int32_t row)
{
    const int64_t latest = latest_start(reserved, row);

    if (latest != NEVER)
        alarm_set(reserved->engine, latest + 1, ALARM_LEAVE, row);
}

/* The alarm rings just after a whole second, and a log's jobs start on them. */
void reserved_dismiss(const struct reserved *reserved, struct job_spec *spec)
{
    struct job_status status;

    if (!engine_job_status(reserved->engine, spec->id, &status) || status.state >= JOB_RUNNING)
        return;
    spec->held = status.reason_code == REASON_HOLD;
    spec->not_before =
        MAX(spec->not_before, scale_up(engine_now(reserved->engine), 1, SECOND) * SECOND);
    engine_alter(reserved->engine, spec, NULL);
}
