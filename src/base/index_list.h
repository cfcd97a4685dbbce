/* index_list.h - objects are named by their index in an array; this is a list of such names. */
#ifndef PBSGRID_BASE_INDEX_LIST_H
#define PBSGRID_BASE_INDEX_LIST_H

#include <stdbool.h>
#include <stdint.h>

#define NONE (-1)

/* Zero it to start. */
struct index_list {
    int32_t *items;
    int32_t count, capacity;
};

/* Borrows the items, so it is only to be read. */
static inline struct index_list index_list_of(const int32_t *items, int32_t count)
{
    return (struct index_list){ .items = (int32_t *)items, .count = count };
}

void index_list_add(struct index_list *list, int32_t item);
bool index_list_has(const struct index_list *list, int32_t item);
void index_list_clear(struct index_list *list);

#endif
