#include "grid/booking/trial.h"

#include "grid/booking/books.h"

void trial_begin(struct trial_booking *trial, struct grid *grid, const struct tables *tables)
{
    trial->tables = tables == grid->firm ? grid->books->firm : grid->books->idle;
    trial->claims.count = trial->taken = 0;
}

int64_t trial_add_bytes(struct trial_booking *trial, int32_t resource, int64_t bytes)
{
    const int64_t now = *trial->tables->now;

    for (int32_t i = 0; i < trial->claims.count; i++) {
        struct claim *claim = &trial->claims.items[i];
        const int64_t before = claim->amount;

        if (claim->resource == resource && claim->start == claim->end) {
            claim->amount = later_by(before, bytes);
            return before;
        }
    }
    LIST_APPEND(trial->claims, ((struct claim){ resource, now, now, bytes }));
    return 0;
}
