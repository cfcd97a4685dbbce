#include "batch/attributes/attribute_list.h"

#include "lib/base/units.h"

#include <string.h>

void list_add(struct attribute_list *list, const char *name, const char *resource,
              const char *value)
{
    if (!attributes_append(list, name, resource, value))
        g_error("out of memory");
}

void list_set(struct attribute_list *list, const char *name, const char *resource,
              const char *value)
{
    if (!attributes_set(list, name, resource, value))
        g_error("out of memory");
}

void list_add_number(struct attribute_list *list, const char *name, const char *resource,
                     int64_t value)
{
    char text[24];

    *print_integer(text, value) = '\0';
    list_add(list, name, resource, text);
}

void list_copy(struct attribute_list *to, const struct attribute_list *from, const char *name,
               const char *resource)
{
    for (size_t i = 0; i < from->count; i++) {
        const struct attribute *item = &from->items[i];

        if ((!name || strcmp(item->name, name) == 0) &&
            (!resource || !*resource || g_strcmp0(item->resource, resource) == 0))
            list_add(to, item->name, item->resource, item->value);
    }
}

void list_replace(struct attribute_list *list, struct attribute_list *from)
{
    attributes_clear(list);
    *list = *from;
    *from = (struct attribute_list){ 0 };
}

bool list_flag(const struct attribute_list *list, const char *name)
{
    return g_strcmp0(attributes_value(list, name, NULL), "True") == 0;
}

int64_t list_number(const struct attribute_list *list, const char *name, int64_t absent)
{
    const char *value = attributes_value(list, name, NULL);

    return value ? g_ascii_strtoll(value, NULL, 10) : absent;
}

GStrv list_items(const struct attribute_list *list, const char *name)
{
    const char *value = attributes_value(list, name, NULL);

    return g_strsplit(value ? value : "", ",", -1);
}

bool list_has_item(const struct attribute_list *list, const char *name, const char *item)
{
    g_auto(GStrv) items = attributes_find(list, name, NULL) ? list_items(list, name) : NULL;

    return items && g_strv_contains((const char *const *)items, item);
}
