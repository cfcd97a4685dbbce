/* The event loop. An event is only a reminder: it counts if its owner's timer still agrees. */
#include "engine/engine.h"

#include "engine/internal.h"
#include "grid/booking/timeline.h"
#include "grid/data/checkpoint.h"
#include "grid/data/replication.h"
#include "grid/data/transfers.h"
#include "grid/faults.h"
#include "grid/run/invoker.h"
#include "grid/run/move_up.h"
#include "grid/run/stage_out.h"
#include "grid/schedule/advance_booking.h"
#include "grid/schedule/advance_members.h"
#include "grid/schedule/coallocation.h"
#include "grid/schedule/deadline_jobs.h"
#include "grid/schedule/preemption.h"
#include "grid/schedule/queued_jobs.h"
#include "grid/schedule/reception.h"
#include "grid/schedule/workflow_manager.h"
#include "grid/state/model.h"
#include "grid/state/wait_lists.h"

/* What the event concerns, or NULL if it is out of date. */
static void *owner_of(struct grid *grid, const struct event *event)
{
    switch ((enum event_kind)event->kind) {
    case EVENT_TRANSFER_END: {
        struct transfer *transfer = transfer_find(grid, event->id);

        return transfer && transfer->timer == event->time ? transfer : NULL;
    }
    case EVENT_OCCURRENCE: {
        struct advance *advance = advance_find(grid, event->id);

        return advance && advance_edge(advance) == event->time ? advance : NULL;
    }
    case EVENT_SHARE:
        return fair_share_timer(grid->fair_share, (int32_t)event->id) == event->time ? grid : NULL;
    case EVENT_PASS:
        return grid->queues[event->id].timer == event->time ? &grid->queues[event->id] : NULL;
    case EVENT_BATCH:
        return reception_timer(grid) == event->time ? grid : NULL;
    case EVENT_ALARM:
    case EVENT_CHANGE:
    case EVENT_MEMBERS:
    case EVENT_MIDNIGHT:
    case EVENT_MOVE_UP:
    case EVENT_OFFER:
    case EVENT_PUSH:
    case EVENT_RELEASED:
    case EVENT_SPACE:
    case EVENT_TRANSFER_QUEUE:
        return grid;
    default: {
        struct job *job = job_find(grid, event->id);

        const bool current = job && job->timer == event->time && job->serial == event->turn &&
                             (int32_t)job->timer_kind == event->kind;

        return current ? job : NULL;
    }
    }
}

static void handle_job_timer(struct engine *engine, struct job *job)
{
    struct grid *grid = engine->grid;
    const enum event_kind kind = job->timer_kind;

    job_set_timer(grid, job, kind, NEVER);
    switch (kind) {
    case EVENT_ARRIVE:
        held_job_check(engine->segments, grid, job);
        break;
    case EVENT_RUN_END:
        invoker_time_is_up(grid, job);
        break;
    case EVENT_CHECKPOINT:
        checkpoint_take(grid, job);
        invoker_set_timer(grid, job);
        break;
    case EVENT_START:
        invoker_start(grid, job);
        break;
    case EVENT_BOOK:
        grid->options.model->book(grid, job);
        break;
    case EVENT_TOGETHER:
        coallocation_book(grid, job);
        break;
    case EVENT_GIVE_UP:
        deadline_job_give_up(grid, job);
        break;
    default:
        invoker_overrun(grid, job);
    }
}

static void handle(struct engine *engine, const struct event *event, void *owner)
{
    struct grid *grid = engine->grid;

    switch ((enum event_kind)event->kind) {
    case EVENT_TRANSFER_END:
        transfer_end_if_due(grid, owner);
        break;
    case EVENT_SHARE:
        shared_transfers_advance(grid, (int32_t)event->id);
        break;
    case EVENT_TRANSFER_QUEUE:
        shared_transfers_admit(grid);
        break;
    case EVENT_PASS:
        preemption_pass(grid, owner);
        break;
    case EVENT_OCCURRENCE:
        advance_pass_edge(grid, owner);
        break;
    case EVENT_MEMBERS:
        advance_members_pass(grid);
        break;
    case EVENT_BATCH:
        reception_end_period(grid);
        break;
    case EVENT_PUSH:
        replication_push(grid);
        break;
    case EVENT_RELEASED:
        deadline_jobs_retry(grid, (int32_t)event->id);
        break;
    case EVENT_MOVE_UP:
        move_up_bookings(grid, (int32_t)event->id);
        break;
    case EVENT_SPACE:
        stage_out_retry(grid, (int32_t)event->id);
        break;
    case EVENT_OFFER:
        workflow_manager_offer(grid);
        break;
    case EVENT_ALARM:
        engine->reaction.ring(event->id, engine->reaction.context);
        break;
    case EVENT_CHANGE:
        faults_follow_timeline(grid);
        break;
    case EVENT_MIDNIGHT:
        timeline_pass_midnight(grid);
        break;
    default:
        handle_job_timer(engine, owner);
    }
}

static struct agenda *sooner_queue(struct grid *grid)
{
    const struct event *event = agenda_first(&grid->events);
    const struct event *housekeeping = agenda_first(&grid->housekeeping);

    return housekeeping && (!event || events_precede(housekeeping, event)) ? &grid->housekeeping
                                                                           : &grid->events;
}

int64_t engine_now(const struct engine *engine)
{
    return engine->grid->now;
}

void engine_set_alarm(struct engine *engine, int64_t time, int64_t number)
{
    grid_post(engine->grid, EVENT_ALARM, MAX(time, engine->grid->now), number);
}

void engine_run_until(struct engine *engine, int64_t time)
{
    struct grid *grid = engine->grid;

    engine_react(engine);
    for (;;) {
        struct agenda *queue = sooner_queue(grid);

        if (!agenda_first(queue) || agenda_first(queue)->time > time)
            break;

        const struct event event = agenda_pop(queue);
        void *owner = owner_of(grid, &event);

        if (!owner)
            continue;
        g_assert(event.time >= grid->now);
        grid->now = event.time;
        handle(engine, &event, owner);
        grid_tidy(grid);
        engine_react(engine);
    }
    grid->now = MAX(grid->now, time);
    grid->turn++;
}

/* Without the edges of advance reservations. */
static int64_t next_event(struct engine *engine)
{
    struct agenda *events = &engine->grid->events;

    while (agenda_first(events) && !owner_of(engine->grid, agenda_first(events)))
        agenda_pop(events);

    const int64_t next = agenda_first(events) ? agenda_first(events)->time : NEVER;
    const int64_t change = timeline_next(engine->grid);

    return engine->grid->jobs.count > 0 ? MIN(next, change) : next;
}

int64_t engine_next_event(struct engine *engine)
{
    const int64_t next = next_event(engine);
    const int64_t edge = advances_next_edge(engine->grid);

    return MIN(next, edge);
}

static bool holds_live(struct grid *grid, const struct agenda *queue, uint32_t kinds, int64_t by)
{
    const struct event *event;

    for (size_t i = 0; (event = agenda_at(queue, i)); i++)
        if ((kinds >> event->kind & 1) && event->time <= by && owner_of(grid, event))
            return true;
    return false;
}

/* Starts that are planned behind a run whose end is not the clock's to bring would be put off again
 * and again, for ever. */
static bool is_held_up(struct grid *grid, int64_t next)
{
    const uint32_t starts = 1U << EVENT_PASS | 1U << EVENT_START;

    return timeline_next(grid) == NEVER && (starts >> agenda_first(&grid->events)->kind & 1) &&
           holds_live(grid, &grid->housekeeping, 1U << EVENT_OVERRUN, next) &&
           !holds_live(grid, &grid->events, ~starts, NEVER);
}

/* A clock that runs ahead must not use up a reservation that nothing waits for, nor cut short a
 * real run. */
static bool edge_is_awaited(struct grid *grid)
{
    bool awaited = wait_list_jobs(grid, WAIT_MEMBER, 0)->count > 0;

    for (int32_t i = 0; i < grid->topology->site_count; i++)
        awaited |= grid->queues[i].jobs.count > 0;
    for (guint i = 0; i < grid->advances->len; i++)
        awaited |= advance_is_in_use(grid, grid->advances->pdata[i]);
    return awaited && !holds_live(grid, &grid->housekeeping, 1U << EVENT_OVERRUN, NEVER);
}

int64_t engine_next_progress(struct engine *engine)
{
    struct grid *grid = engine->grid;
    const int64_t next = next_event(engine);
    const int64_t edge = advances_next_edge(grid);

    if (edge < next && edge_is_awaited(grid))
        return edge;
    return next != NEVER && is_held_up(grid, next) ? NEVER : next;
}

void engine_drain(struct engine *engine)
{
    engine_react(engine);
    for (int64_t time; (time = engine_next_progress(engine)) != NEVER;)
        engine_run_until(engine, time);
}
