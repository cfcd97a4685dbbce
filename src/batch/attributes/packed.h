/* packed.h - an attribute list in one block, as it is kept in memory and in the store: name,
 * resource and value of each entry, each ended by a NUL. Values may hold any other byte. */
#ifndef PBSGRID_ATTRIBUTES_PACKED_H
#define PBSGRID_ATTRIBUTES_PACKED_H

#include "batch/attributes/attribute_list.h"

/* Zero it to start. The strings point into the block. */
struct packed_entry {
    const char *name, *resource, *value; /* resource is NULL when there is none */
    size_t next;
};

GBytes *packed_from_list(const struct attribute_list *list);
/* NULL if the bytes are not a packed list. */
GBytes *packed_from_bytes(const char *bytes, size_t length);

/* Moves to the next entry; false after the last. */
bool packed_next(GBytes *packed, struct packed_entry *entry);

/* The first match, or NULL. */
const char *packed_value(GBytes *packed, const char *name, const char *resource);

void packed_to_list(GBytes *packed, struct attribute_list *list); /* appends */

#endif
