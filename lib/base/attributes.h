/* attributes.h - a list of PBS attributes, as qsub builds it and as it travels on the wire. */
#ifndef PBSGRID_BASE_ATTRIBUTES_H
#define PBSGRID_BASE_ATTRIBUTES_H

#include <stddef.h>
#include <stdint.h>

struct attribute {
    char *name;
    char *resource; /* NULL when the attribute has none */
    char *value;
    uint32_t op;  /* the wire's operator number; 0 is "set" */
    int32_t line; /* the script line that gave it, else 0 */
};

/* Zero it to start. The list owns its strings. */
struct attribute_list {
    struct attribute *items;
    size_t count, capacity;
};

/* Both copy their arguments, and return the entry (valid until the list next changes) or NULL when
 * memory runs out. attributes_set replaces an entry of that name and resource where it stands. */
struct attribute *attributes_append(struct attribute_list *list, const char *name,
                                    const char *resource, const char *value);
struct attribute *attributes_set(struct attribute_list *list, const char *name,
                                 const char *resource, const char *value);

/* The first match, or NULL. */
struct attribute *attributes_find(const struct attribute_list *list, const char *name,
                                  const char *resource);
const char *attributes_value(const struct attribute_list *list, const char *name,
                             const char *resource);

void attributes_remove(struct attribute_list *list, const char *name, const char *resource);

/* Frees the entries and leaves the list empty. */
void attributes_clear(struct attribute_list *list);

#endif
