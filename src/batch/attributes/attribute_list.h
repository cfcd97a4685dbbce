/* attribute_list.h - lib/base/attributes.h as the rest of src/ uses it: like GLib, these abort when
 * memory runs out. */
#ifndef PBSGRID_ATTRIBUTES_ATTRIBUTE_LIST_H
#define PBSGRID_ATTRIBUTES_ATTRIBUTE_LIST_H

#include "lib/base/attributes.h"

#include <glib.h>
#include <stdbool.h>

void list_add(struct attribute_list *list, const char *name, const char *resource,
              const char *value);
void list_set(struct attribute_list *list, const char *name, const char *resource,
              const char *value);
void list_add_number(struct attribute_list *list, const char *name, const char *resource,
                     int64_t value);

/* Appends the entries of that name (NULL: all) and resource (NULL or empty: any). */
void list_copy(struct attribute_list *to, const struct attribute_list *from, const char *name,
               const char *resource);

/* Frees list's entries and moves from's there. */
void list_replace(struct attribute_list *list, struct attribute_list *from);

/* These read values that attribute_normalise has spelt. */
bool list_flag(const struct attribute_list *list, const char *name);
int64_t list_number(const struct attribute_list *list, const char *name, int64_t absent);
/* The items of a comma-separated value; none if it is absent. */
GStrv list_items(const struct attribute_list *list, const char *name);
bool list_has_item(const struct attribute_list *list, const char *name, const char *item);

typedef struct attribute_list attribute_list_t;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(attribute_list_t, attributes_clear)

#endif
