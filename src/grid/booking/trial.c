#include "grid/booking/trial.h"

#include "grid/booking/books.h"

void trial_begin(struct trial_booking *trial, struct grid *grid, const struct tables *tables)
{
    trial->tables = tables == grid->firm ? grid->books->firm : grid->books->idle;
    trial->claims.count = trial->taken = 0;
}
