/* events.h - a queue of events in a total order, so that simultaneous ones never race. */
#ifndef PBSGRID_BASE_EVENTS_H
#define PBSGRID_BASE_EVENTS_H

#include "lib/base/units.h"

#include <stdbool.h>
#include <stddef.h>

/* Ordered by time, then kind, then turn. */
struct event {
    int64_t time;
    int64_t turn;
    int64_t id; /* of what it concerns */
    int32_t kind;
};

/* Zero it to start. */
struct event_queue {
    struct event *heap;
    size_t count, capacity;
};

/* The members go apart, in registers. A processor stalls when it copies a struct whose members have
 * only just been stored. */
void events_insert(struct event_queue *queue, int64_t time, int64_t turn, int64_t id, int32_t kind);

static inline void events_push(struct event_queue *queue, struct event event)
{
    events_insert(queue, event.time, event.turn, event.id, event.kind);
}

struct event events_pop(struct event_queue *queue); /* it must not be empty */
void events_clear(struct event_queue *queue);

static inline bool events_precede(const struct event *a, const struct event *b)
{
    if (a->time != b->time)
        return a->time < b->time;
    return a->kind != b->kind ? a->kind < b->kind : a->turn < b->turn;
}

static inline const struct event *events_first(const struct event_queue *queue)
{
    return queue->count ? queue->heap : NULL;
}

/* The sum of two times or amounts that are not negative; NEVER where it would overflow. */
static inline int64_t later_by(int64_t time, int64_t length)
{
    return length > NEVER - time ? NEVER : time + length;
}

#endif
