#include "lib/base/attributes.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static void attribute_free(struct attribute *item)
{
    free(item->name);
    free(item->resource);
    free(item->value);
}

struct attribute *attributes_append(struct attribute_list *list, const char *name,
                                    const char *resource, const char *value)
{
    if (list->count == list->capacity) {
        const size_t capacity = list->capacity ? 2 * list->capacity : 8;
        struct attribute *items = reallocarray(list->items, capacity, sizeof *items);

        if (!items)
            return NULL;
        list->items = items;
        list->capacity = capacity;
    }

    struct attribute *item = &list->items[list->count];

    *item = (struct attribute){ .name = strdup(name),
                                .resource = resource ? strdup(resource) : NULL,
                                .value = strdup(value) };
    if (!item->name || !item->value || (resource && !item->resource)) {
        attribute_free(item);
        return NULL;
    }
    list->count++;
    return item;
}

struct attribute *attributes_set(struct attribute_list *list, const char *name,
                                 const char *resource, const char *value)
{
    struct attribute *item = attributes_find(list, name, resource);

    if (!item)
        return attributes_append(list, name, resource, value);

    char *copy = strdup(value);

    if (!copy)
        return NULL;
    free(item->value);
    item->value = copy;
    return item;
}

static bool same_resource(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

struct attribute *attributes_find(const struct attribute_list *list, const char *name,
                                  const char *resource)
{
    for (size_t i = 0; i < list->count; i++) {
        struct attribute *item = &list->items[i];

        if (*item->name == *name && strcmp(item->name, name) == 0 &&
            same_resource(item->resource, resource))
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
    attribute_free(item);
    list->count--;
    memmove(item, item + 1, (size_t)(list->items + list->count - item) * sizeof *item);
}

void attributes_clear(struct attribute_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        attribute_free(&list->items[i]);
    free(list->items);
    *list = (struct attribute_list){ 0 };
}
