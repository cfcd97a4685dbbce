/* share.h - what a job has of a node. */
#ifndef PBSGRID_SHARE_H
#define PBSGRID_SHARE_H

#include <stdint.h>

struct share {
    int32_t node;
    int32_t cores; /* held: all of the node's, if the job is exclusive */
    int32_t slots; /* the cores that it asked for there */
    int32_t gpus;
    int64_t memory;
    int64_t scratch;      /* for all its files, however many of its pieces lie there */
    const char *consumed; /* of the node's consumables, as in amounts.h; interned, or NULL */
};

/* Cores first to first + count - 1, numbered within the node. */
struct slot_range {
    int32_t node, first, count;
};

#endif
