/* pieces.h - which of a job's chunks lie on which of its nodes. */
#ifndef PBSGRID_PIECES_H
#define PBSGRID_PIECES_H

#include "base/array.h"
#include "resource/need.h"
#include "resource/share.h"

/* So many pieces of the shape's chunk of that index. */
struct pieces {
    int32_t chunk, node, count;
};

typedef LIST_OF(struct pieces) pieces_list;

/* Deals the need's pieces out to its shares, so that they add up to each, and puts them in an empty
 * list by chunk. The list stays empty if no way is found. */
void pieces_deal(const struct topology *topology, const struct need *need,
                 const struct share *shares, int32_t share_count, pieces_list *list);

#endif
