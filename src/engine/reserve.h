/* reserve.h - advance reservations: nodes that are booked at one site for the jobs of one queue.
 * Those jobs run there and nowhere else, and have no deadline. When an occurrence ends, so do the
 * runs in it. The jobs that still wait after the last are the driver's to delete. */
#ifndef PBSGRID_ENGINE_RESERVE_H
#define PBSGRID_ENGINE_RESERVE_H

#include "engine/engine.h"
#include "resource/need.h"
#include "resource/share.h"
#include "resource/spans.h"

struct reservation_spec {
    int64_t id; /* the caller's choice; it and the queue are never used again */
    const char *queue, *user, *group;
    const struct shape *shape;
    const struct time_span *spans; /* in order, apart, and none empty or in the past */
    int32_t span_count;
};

/* False, with nothing changed, if no site has room for all the spans. */
bool engine_reserve(struct engine *engine, const struct reservation_spec *spec);

/* Gives the present or next occurrence that span, or returns false if there is no room. One that
 * has begun takes only the end. */
bool engine_move_reservation(struct engine *engine, int64_t id, struct time_span span);

/* Gives all its occurrences that shape, and the first that span as well. False, with nothing
 * changed, if there is no room, or if its running jobs would not be within it. */
bool engine_resize_reservation(struct engine *engine, int64_t id, const struct shape *shape,
                               struct time_span span);

void engine_cancel_reservation(struct engine *engine, int64_t id); /* if it has one of that id */

/* Of the present or next occurrence. The shares are valid until the engine is next used. */
struct reservation_status {
    bool begun;
    bool degraded; /* one of its nodes is not up */
    struct time_span span;
    int32_t left; /* occurrences, with this one */
    const struct need *need;
    const struct share *shares;
    int32_t share_count;
};

/* False for a reservation that has ended. */
bool engine_reservation_status(const struct engine *engine, int64_t id,
                               struct reservation_status *status);

#endif
