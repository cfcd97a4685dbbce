#include "batch/attributes/packed.h"

#include <string.h>

static size_t field_size(const char *text)
{
    return text ? strlen(text) + 1 : 1;
}

static char *put_field(char *at, const char *text)
{
    return stpcpy(at, text ? text : "") + 1;
}

GBytes *packed_from_list(const struct attribute_list *list)
{
    size_t length = 0;

    for (size_t i = 0; i < list->count; i++)
        length += field_size(list->items[i].name) + field_size(list->items[i].resource) +
                  field_size(list->items[i].value);

    char *const block = g_malloc(length);
    char *end = block;

    for (size_t i = 0; i < list->count; i++) {
        end = put_field(end, list->items[i].name);
        end = put_field(end, list->items[i].resource);
        end = put_field(end, list->items[i].value);
    }
    return g_bytes_new_take(block, length);
}

GBytes *packed_from_bytes(const char *bytes, size_t length)
{
    size_t fields = 0;

    for (size_t i = 0; i < length; i++)
        fields += bytes[i] == '\0';
    if (fields % 3 != 0 || (length > 0 && bytes[length - 1] != '\0'))
        return NULL;
    return g_bytes_new(bytes, length);
}

static inline void read_entry(const char *block, struct packed_entry *entry)
{
    entry->name = block + entry->next;

    const char *resource = entry->name + strlen(entry->name) + 1;
    entry->resource = *resource ? resource : NULL;
    entry->value = resource + (*resource ? strlen(resource) : 0) + 1;
    entry->next = (size_t)(entry->value - block) + strlen(entry->value) + 1;
}

bool packed_next(GBytes *packed, struct packed_entry *entry)
{
    gsize length;
    const char *block = g_bytes_get_data(packed, &length);

    if (entry->next >= length)
        return false;
    read_entry(block, entry);
    return true;
}

const char *packed_value(GBytes *packed, const char *name, const char *resource)
{
    gsize length;
    const char *block = g_bytes_get_data(packed, &length);

    /* Most jobs have none of the server's own entries, whose names begin with a bracket. */
    if (length == 0 || !memchr(block, *name, length))
        return NULL;
    for (struct packed_entry entry = { 0 }; entry.next < length;) {
        read_entry(block, &entry);
        if (*entry.name == *name && strcmp(entry.name, name) == 0 &&
            g_strcmp0(entry.resource, resource) == 0)
            return entry.value;
    }
    return NULL;
}

void packed_to_list(GBytes *packed, struct attribute_list *list)
{
    for (struct packed_entry entry = { 0 }; packed_next(packed, &entry);)
        list_add(list, entry.name, entry.resource, entry.value);
}
