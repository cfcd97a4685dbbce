/* ledger.h - the booking tables as the files of this folder see them. All other code has only the
 * grid's constant pointers, so that nothing else can change a table. */
#ifndef PBSGRID_BOOKING_LEDGER_H
#define PBSGRID_BOOKING_LEDGER_H

#include "grid/state/grid.h"
#include "resource/slots.h"

struct ledger {
    struct tables *firm, *idle, *promised; /* the last is NULL unless the discipline promises */
    slot_list *slots;                      /* by node, the cores that runs use */
    claim_list node_claims;                /* scratch space of nodes.c */
};

/* Sets grid->ledger, and the grid's pointers to the tables. */
void ledger_open(struct grid *grid);
void ledger_close(struct grid *grid);

#endif
