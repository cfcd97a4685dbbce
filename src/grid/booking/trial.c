#include "grid/booking/trial.h"

#include "grid/booking/ledger.h"

void trial_begin(struct trial_booking *trial, struct grid *grid, const struct tables *tables)
{
    trial->tables = tables == grid->firm ? grid->ledger->firm : grid->ledger->idle;
    trial->claims.count = trial->taken = 0;
}
