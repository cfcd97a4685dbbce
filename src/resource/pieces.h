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

/* Deals the need's pieces out to its shares, as the fitter did, and lists them by chunk. Leaves the
 * list empty if they do not come out even. */
void pieces_deal(const struct need *need, const struct share *shares, int32_t share_count,
                 pieces_list *list);

#endif
