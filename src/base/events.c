#include "base/events.h"

#include <glib.h>

/* As events_precede, without a branch: which of two children is first cannot be predicted. */
static size_t is_before(const struct event *a, const struct event *b)
{
    const size_t by_kind =
        (size_t)((a->kind < b->kind) | ((a->kind == b->kind) & (a->turn < b->turn)));

    return (size_t)(a->time < b->time) | ((size_t)(a->time == b->time) & by_kind);
}

void events_insert(struct event_queue *queue, int64_t time, int64_t turn, int64_t id, int32_t kind)
{
    const struct event event = { time, turn, id, kind };

    if (queue->count == queue->capacity) {
        queue->capacity = MAX(16, 2 * queue->capacity);
        queue->heap = g_renew(struct event, queue->heap, queue->capacity);
    }

    size_t hole = queue->count++;

    for (; hole > 0 && events_precede(&event, &queue->heap[(hole - 1) / 2]); hole = (hole - 1) / 2)
        queue->heap[hole] = queue->heap[(hole - 1) / 2];
    queue->heap[hole] = (struct event){ time, turn, id, kind };
}

struct event events_pop(struct event_queue *queue)
{
    struct event *heap = queue->heap;
    const struct event first = heap[0];
    const struct event last = heap[--queue->count];
    size_t hole = 0;

    for (size_t child = 1; child < queue->count; child = 2 * hole + 1) {
        if (child + 1 < queue->count)
            child += is_before(&heap[child + 1], &heap[child]);
        if (!events_precede(&heap[child], &last))
            break;
        heap[hole] = heap[child];
        hole = child;
    }
    heap[hole] = last;
    return first;
}

void events_clear(struct event_queue *queue)
{
    g_free(queue->heap);
    *queue = (struct event_queue){ 0 };
}
