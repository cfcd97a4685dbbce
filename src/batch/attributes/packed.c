#include "batch/attributes/packed.h"

#include <string.h>

static void append_field(GString *block, const char *text)
{
    g_string_append(block, text ? text : "");
    g_string_append_c(block, '\0');
}

GBytes *packed_from_list(const struct attribute_list *list)
{
    g_autoptr(GString) block = g_string_new(NULL);

    for (size_t i = 0; i < list->count; i++) {
        append_field(block, list->items[i].name);
        append_field(block, list->items[i].resource);
        append_field(block, list->items[i].value);
    }
    return g_bytes_new(block->str, block->len);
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

bool packed_next(GBytes *packed, struct packed_entry *entry)
{
    gsize length;
    const char *block = g_bytes_get_data(packed, &length);

    if (entry->next >= length)
        return false;
    entry->name = block + entry->next;

    const char *resource = entry->name + strlen(entry->name) + 1;
    entry->resource = *resource ? resource : NULL;
    entry->value = resource + strlen(resource) + 1;
    entry->next = (size_t)(entry->value - block) + strlen(entry->value) + 1;
    return true;
}

const char *packed_value(GBytes *packed, const char *name, const char *resource)
{
    for (struct packed_entry entry = { 0 }; packed_next(packed, &entry);)
        if (*entry.name == *name && strcmp(entry.name, name) == 0 &&
            g_strcmp0(entry.resource, resource) == 0)
            return entry.value;
    return NULL;
}

void packed_to_list(GBytes *packed, struct attribute_list *list)
{
    for (struct packed_entry entry = { 0 }; packed_next(packed, &entry);)
        list_add(list, entry.name, entry.resource, entry.value);
}
