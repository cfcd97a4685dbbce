/* compact.h - a growing array of records of integers. Past its first quarter of a million records
 * it keeps each field in as few bits as its spread within a block needs, so that ten million jobs
 * fit in a few hundred megabytes. Reading changes nothing, so threads may share one. */
#ifndef PBSGRID_WORKLOAD_COMPACT_H
#define PBSGRID_WORKLOAD_COMPACT_H

#include "base/array.h"
#include <stddef.h>
#include <stdint.h>

#define COMPACT_PLAIN (1 << 18)

/* A record is so many int64_t, then so many int32_t, then padding up to its size. */
struct compact_layout {
    size_t size;
    int32_t wide, narrow;
};

struct compact {
    struct compact_layout layout;
    int32_t count;
    char *plain; /* the first COMPACT_PLAIN records */
    LIST_OF(struct compact_block) blocks;
    int32_t last_edit;
};

struct compact *compact_create(struct compact_layout layout);
struct compact *compact_copy(const struct compact *compact); /* NULL gives NULL */
void compact_destroy(struct compact *compact);               /* may be NULL */

void compact_append(struct compact *compact, const void *record);

/* The record itself, until the next edit or append. Edits in order keep the array compact. */
void *compact_edit(struct compact *compact, int32_t index);

const void *compact_unpack(const struct compact *compact, int32_t index, void *scratch);

/* The record's value. */
#define COMPACT_GET(compact, type, index) \
    (*((index) < COMPACT_PLAIN ? (const type *)(compact)->plain + (index) \
                               : (const type *)compact_unpack((compact), (index), &(type){ 0 })))

#endif
