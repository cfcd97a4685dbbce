#include "engine/reserve.h"

#include "engine/internal.h"
#include "grid/schedule/advance_booking.h"

bool engine_reserve(struct engine *engine, const struct reservation_spec *spec)
{
    struct grid *grid = engine->grid;
    struct advance *advance = g_new(struct advance, 1);

    *advance = (struct advance){ .id = spec->id,
                                 .queue = grid_keep(grid, spec->queue),
                                 .user = grid_keep(grid, spec->user),
                                 .group = grid_keep(grid, spec->group),
                                 .need = needs_intern(grid->needs, spec->shape) };

    const bool booked =
        !advance->need->split && advance_book(grid, advance, spec->spans, spec->span_count);

    if (!booked)
        advance_free(advance);
    grid_tidy(grid);
    return booked;
}

bool engine_move_reservation(struct engine *engine, int64_t id, struct time_span span)
{
    struct advance *advance = advance_find(engine->grid, id);
    const bool moved = advance && advance_move(engine->grid, advance, span);

    grid_tidy(engine->grid);
    return moved;
}

bool engine_resize_reservation(struct engine *engine, int64_t id, const struct shape *shape,
                               struct time_span span)
{
    struct grid *grid = engine->grid;
    struct advance *advance = advance_find(grid, id);
    const struct need *need = needs_intern(grid->needs, shape);
    const bool resized = advance && !need->split && advance_resize(grid, advance, need, span);

    grid_tidy(grid);
    return resized;
}

void engine_cancel_reservation(struct engine *engine, int64_t id)
{
    struct advance *advance = advance_find(engine->grid, id);

    if (advance)
        advance_cancel(engine->grid, advance);
    grid_tidy(engine->grid);
}

bool engine_reservation_status(const struct engine *engine, int64_t id,
                               struct reservation_status *status)
{
    const struct advance *advance = advance_find(engine->grid, id);

    if (!advance)
        return false;

    const struct allocation *first = &advance->occurrences.items[0];

    *status = (struct reservation_status){ .begun = advance->begun,
                                           .degraded = occurrence_is_impaired(engine->grid, first),
                                           .span = { first->start, first->end },
                                           .left = advance->occurrences.count,
                                           .need = advance->need,
                                           .shares = first->shares.items,
                                           .share_count = first->shares.count };
    return true;
}
