/* fit_outlook.h - the fitter's cache of when each node could next hold a piece. A deep queue asks
 * about the same piece and length again and again, while few nodes change. */
#ifndef PBSGRID_FIT_OUTLOOK_H
#define PBSGRID_FIT_OUTLOOK_H

#include "resource/need.h"
#include "resource/tables.h"

struct search;

struct outlook {
    const struct tables *tables; /* NULL if this is about nothing */
    const struct need *need;     /* the first of those whose pieces are alike */
    int32_t site;
    int64_t speed, length;
    int64_t from, changes;  /* when, and at which of the tables' changes, it was last right */
    LIST_OF(int64_t) times; /* by candidate: a time before which it cannot hold one piece */
    int64_t first;          /* of those */
    int32_t widest;         /* of the nodes that suit */
    int32_t first_node;
    LIST_OF(int32_t) places; /* by node from that one on: its place among the candidates, or NONE */
};

/* The first candidate from that one on that may have room by the start, or their count. */
static inline int32_t outlook_skip_busy(const struct outlook *outlook, int32_t first, int64_t start)
{
    while (first < outlook->times.count && outlook->times.items[first] > start)
        first++;
    return first;
}

struct outlooks;

struct outlooks *outlooks_create(int32_t node_count);
void outlooks_destroy(struct outlooks *outlooks);
/* For when the nodes change in a way that the tables do not show. */
void outlooks_forget(struct outlooks *outlooks);

/* Valid until the next call. NULL for a query that is not plain, or is the first of its kind. */
const struct outlook *outlook_for(const struct search *exact);

/* The first start that the search's outlook leaves. Any time after until stands for all of them. */
int64_t outlook_first_chance(const struct search *search, int64_t until);

#endif
