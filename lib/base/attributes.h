/* attributes.h - a list of PBS attributes, as qsub builds it and as it travels on the wire. */
#ifndef PBSGRID_BASE_ATTRIBUTES_H
#define PBSGRID_BASE_ATTRIBUTES_H

#include <stdbool.h>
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
    /* May be set at the start, in a list that is soon cleared. Its strings then share a few blocks,
     * which is much faster, and none is freed before the rest. */
    bool pooled;
    struct text_pool *pool; /* private */
    uint64_t pooled_names;  /* private: the attribute_bit of each that such a list has had */
};

/* One of 64 bits, by the first letters. A few of them together show that most names are absent. */
static inline uint64_t attribute_bit(const char *name)
{
    return UINT64_C(1) << (*name ? (unsigned char)name[0] + 5 * (unsigned char)name[1] : 0) % 64;
}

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
