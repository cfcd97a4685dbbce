/* books.h - the booking tables as the files of this folder see them. All other code has only the
 * grid's constant pointers, so that nothing else can change a table. */
#ifndef PBSGRID_BOOKING_BOOKS_H
#define PBSGRID_BOOKING_BOOKS_H

#include "grid/state/grid.h"
#include "resource/slots.h"

struct books {
    struct tables *firm, *idle, *promised; /* the last is NULL unless the discipline promises */
    slot_list *slots;                      /* by node, the cores that runs use */
    int64_t *releases;
    int64_t *wanted;        /* by resource; scratch space of trial.c, all zero */
    claim_list node_claims; /* scratch space of nodes.c */
};

/* Sets grid->books, and the grid's pointers to the tables. */
void books_open(struct grid *grid);
void books_close(struct grid *grid);

#endif
