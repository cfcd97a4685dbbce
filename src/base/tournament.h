/* tournament.h - the lowest of a row of keys, each of which may change at any time. */
#ifndef PBSGRID_BASE_TOURNAMENT_H
#define PBSGRID_BASE_TOURNAMENT_H

#include <stddef.h>

__extension__ typedef unsigned __int128 wide_key;

#define NO_KEY (~(wide_key)0)

/* Zero it to start. Every place has NO_KEY until it is given another. */
struct tournament {
    wide_key *tree; /* each node has the lower of its two children, and the leaves are the row */
    size_t places;
};

void tournament_set(struct tournament *tournament, size_t place, wide_key key);
void tournament_clear(struct tournament *tournament);

static inline wide_key tournament_lowest(const struct tournament *tournament)
{
    return tournament->tree ? tournament->tree[1] : NO_KEY;
}

#endif
