#include "lib/base/attributes.h"

#include <stdlib.h>
#include <string.h>

/* The allocator is fastest for blocks of up to a kilobyte. */
#define POOL_BYTES 1000
#define POOLED_ITEMS 32

struct text_pool {
    struct text_pool *older;
    size_t room;
    char text[]; /* filled from the end */
};

static char *copy_text(struct attribute_list *list, const char *text)
{
    if (!list->pooled)
        return strdup(text);

    const size_t size = strlen(text) + 1;

    if (!list->pool || size > list->pool->room) {
        const size_t room = size > POOL_BYTES ? size : POOL_BYTES;
        struct text_pool *pool = malloc(sizeof *pool + room);

        if (!pool)
            return NULL;
        pool->older = list->pool;
        pool->room = room;
        list->pool = pool;
    }
    list->pool->room -= size;
    return memcpy(list->pool->text + list->pool->room, text, size);
}

static void attribute_free(const struct attribute_list *list, struct attribute *item)
{
    if (list->pooled)
        return;
    free(item->name);
    free(item->resource);
    free(item->value);
}

struct attribute *attributes_append(struct attribute_list *list, const char *name,
                                    const char *resource, const char *value)
{
    if (list->count == list->capacity) {
        const size_t first = list->pooled ? POOLED_ITEMS : 8;
        const size_t capacity = list->capacity ? 2 * list->capacity : first;
        struct attribute *items = reallocarray(list->items, capacity, sizeof *items);

        if (!items)
            return NULL;
        list->items = items;
        list->capacity = capacity;
    }

    struct attribute *item = &list->items[list->count];

    *item = (struct attribute){ .name = copy_text(list, name),
                                .resource = resource ? copy_text(list, resource) : NULL,
                                .value = copy_text(list, value) };
    if (!item->name || !item->value || (resource && !item->resource)) {
        attribute_free(list, item);
        return NULL;
    }
    list->pooled_names |= attribute_bit(resource ? resource : name);
    list->count++;
    return item;
}

struct attribute *attributes_set(struct attribute_list *list, const char *name,
                                 const char *resource, const char *value)
{
    struct attribute *item = attributes_find(list, name, resource);

    if (!item)
        return attributes_append(list, name, resource, value);

    char *copy = copy_text(list, value);

    if (!copy)
        return NULL;
    if (!list->pooled)
        free(item->value);
    item->value = copy;
    return item;
}

static bool is_same(const char *a, const char *b)
{
    return a && b ? *a == *b && strcmp(a, b) == 0 : a == b;
}

struct attribute *attributes_find(const struct attribute_list *list, const char *name,
                                  const char *resource)
{
    const char initial = *name;

    if (list->pooled && !(list->pooled_names & attribute_bit(resource ? resource : name)))
        return NULL;
    for (size_t i = 0; i < list->count; i++) {
        struct attribute *item = &list->items[i];

        if (*item->name == initial && (!initial || item->name[1] == name[1]) &&
            is_same(item->resource, resource) && strcmp(item->name, name) == 0)
            return item;
    }
    return NULL;
}

const char *attributes_value(const struct attribute_list *list, const char *name,
                             const char *resource)
{
    const struct attribute *item = attributes_find(list, name, resource);

    return item ? item->value : NULL;
}

void attributes_remove(struct attribute_list *list, const char *name, const char *resource)
{
    struct attribute *item = attributes_find(list, name, resource);

    if (!item)
        return;
    attribute_free(list, item);
    list->count--;
    memmove(item, item + 1, (size_t)(list->items + list->count - item) * sizeof *item);
}

void attributes_clear(struct attribute_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        attribute_free(list, &list->items[i]);
    for (struct text_pool *pool = list->pool, *older; pool; pool = older) {
        older = pool->older;
        free(pool);
    }
    free(list->items);
    *list = (struct attribute_list){ 0 };
}
