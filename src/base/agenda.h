/* agenda.h - a queue of events for a loop that mostly posts what it will take next. That one event
 * waits in front of the heap, and so costs no sifting. */
#ifndef PBSGRID_BASE_AGENDA_H
#define PBSGRID_BASE_AGENDA_H

#include "base/events.h"

/* Zero it to start. */
struct agenda {
    bool has_front;
    struct event front; /* no other is before it */
    struct event_queue rest;
};

static inline const struct event *agenda_first(const struct agenda *agenda)
{
    return agenda->has_front ? &agenda->front : events_first(&agenda->rest);
}

static inline void agenda_push(struct agenda *agenda, struct event event)
{
    const struct event *first = agenda_first(agenda);

    if (first && !events_precede(&event, first)) {
        events_push(&agenda->rest, event);
        return;
    }
    if (agenda->has_front)
        events_push(&agenda->rest, agenda->front);
    agenda->front = event;
    agenda->has_front = true;
}

/* It must not be empty. */
static inline struct event agenda_pop(struct agenda *agenda)
{
    if (!agenda->has_front)
        return events_pop(&agenda->rest);
    agenda->has_front = false;
    return agenda->front;
}

/* For an index from 0 up, its events in no order; NULL after the last. */
static inline const struct event *agenda_at(const struct agenda *agenda, size_t index)
{
    if (index < agenda->rest.count)
        return &agenda->rest.heap[index];
    return index == agenda->rest.count && agenda->has_front ? &agenda->front : NULL;
}

/* Keeps its room. */
static inline void agenda_empty(struct agenda *agenda)
{
    agenda->has_front = false;
    agenda->rest.count = 0;
}

static inline void agenda_clear(struct agenda *agenda)
{
    agenda->has_front = false;
    events_clear(&agenda->rest);
}

#endif
