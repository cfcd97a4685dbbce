/* shape.h - what a job asks of nodes. */
#ifndef PBSGRID_SHAPE_H
#define PBSGRID_SHAPE_H

#include "lib/base/error.h"

#include <stdbool.h>
#include <stdint.h>

#define SHAPE_MAX_CORES 1000000000

/* count equal pieces, each of which lies within one node. */
struct chunk {
    int32_t count;
    int32_t cores, gpus; /* of one piece; cores is at least 1 */
    int32_t per_node;    /* under ARRANGE_FREE, the most of its pieces on one node; 0 for any */
    int64_t memory;      /* of one piece; 0 asks for none */
    char *host;          /* the node that it must be on, or NULL */
    char *properties;    /* that its nodes must all have, separated by colons, or NULL; each piece
                          * uses up those that are amounts of the grid's consumables */
    int64_t speed;       /* that its nodes must have at least; 0 for any */
    int64_t scratch;     /* that the job takes on each of its nodes; the same in all its chunks */
};

enum arrangement {
    ARRANGE_FREE,    /* any pieces may share a node: a count of cores, or place=free */
    ARRANGE_NODES,   /* the pieces of one chunk lie on distinct nodes: Torque's nodes= */
    ARRANGE_SCATTER, /* all pieces lie on distinct nodes */
    ARRANGE_PACK,    /* all pieces lie on one node */
};

/* Chunks whose properties name different sites are co-allocated; any others go to the first site
 * that is named. Otherwise a job stays within one site.
 * Zero it to start. A shape owns its chunks and their strings. */
struct shape {
    struct chunk *chunks;
    int32_t chunk_count, chunk_capacity;
    enum arrangement arrangement;
    bool exclusive; /* no other job may use its nodes */
    bool shared;    /* it asks to share even the nodes that by default are not */
    char *uses;     /* as in amounts.h: what run limits count of it, beside its chunks; or NULL */
};

/* Appends a copy of chunk. */
void shape_add(struct shape *shape, const struct chunk *chunk);

/* Each of these three fills an empty shape. */
void shape_copy(struct shape *shape, const struct shape *from);
/* So many cores anywhere within one site. */
void shape_of_cores(struct shape *shape, int32_t cores);
/* Torque's "2:ppn=4:gpus=1:fast+node07". On failure the shape is left empty. */
int shape_parse_nodes(struct shape *shape, const char *text, struct error *err);

/* Divides a whole job's memory among its pieces, by their cores. */
void shape_spread_memory(struct shape *shape, int64_t bytes);

static inline int64_t shape_cores(const struct shape *shape)
{
    int64_t cores = 0;

    for (int32_t i = 0; i < shape->chunk_count; i++)
        cores += (int64_t)shape->chunks[i].count * shape->chunks[i].cores;
    return cores;
}

int64_t shape_pieces(const struct shape *shape);
/* How much of a resource the whole job takes: mem, ngpus, nodect, or one of its uses. */
int64_t shape_use(const struct shape *shape, const char *resource);
bool shape_equal(const struct shape *a, const struct shape *b);
uint32_t shape_hash(const struct shape *shape);

/* Frees what it owns and leaves it empty. */
void shape_clear(struct shape *shape);

#endif
