#include "grid/booking/ledger.h"

#include "grid/state/discipline.h"

void ledger_open(struct grid *grid)
{
    struct ledger *ledger = g_new0(struct ledger, 1);

    grid->ledger = ledger;
    grid->firm = ledger->firm = tables_create(grid->topology, &grid->now);
    grid->idle = ledger->idle = tables_create(grid->topology, &grid->now);
    if (grid->options.discipline->promises)
        grid->promised = ledger->promised = tables_create(grid->topology, &grid->now);
    ledger->slots = g_new0(slot_list, (gsize)grid->topology->node_count);
}

void ledger_close(struct grid *grid)
{
    struct ledger *ledger = grid->ledger;

    tables_destroy(ledger->firm);
    tables_destroy(ledger->idle);
    tables_destroy(ledger->promised);
    for (int32_t i = 0; i < grid->topology->node_count; i++)
        LIST_FREE(ledger->slots[i]);
    g_free(ledger->slots);
    LIST_FREE(ledger->node_claims);
    g_free(ledger);
}
