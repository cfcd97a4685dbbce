#include "workload/names.h"

#include "resource/topology.h"

#include <string.h>

#define HASH_FACTOR UINT64_C(0x9e3779b97f4a7c15)

struct names {
    GHashTable *numbers; /* text -> number + 1 */
    GPtrArray *texts;    /* owns them */
};

guint names_hash(gconstpointer text)
{
    const char *rest = text;
    size_t left = strlen(rest);
    uint64_t hash = left;

    for (uint64_t word; left >= sizeof word; left -= sizeof word, rest += sizeof word) {
        memcpy(&word, rest, sizeof word);
        hash = (hash ^ hash >> 32 ^ word) * HASH_FACTOR;
    }
    while (*rest)
        hash = hash * 257 + (guchar)*rest++;
    return (guint)((hash ^ hash >> 32) * HASH_FACTOR >> 32);
}

struct names *names_create(void)
{
    struct names *names = g_new(struct names, 1);

    names->numbers = g_hash_table_new(names_hash, g_str_equal);
    names->texts = g_ptr_array_new_with_free_func(g_free);
    return names;
}

void names_destroy(struct names *names)
{
    if (!names)
        return;
    g_hash_table_destroy(names->numbers);
    g_ptr_array_unref(names->texts);
    g_free(names);
}

int32_t names_find(const struct names *names, const char *name)
{
    return name ? GPOINTER_TO_INT(g_hash_table_lookup(names->numbers, name)) - 1 : NONE;
}

int32_t names_add(struct names *names, const char *name)
{
    if (!name || !*name)
        return NONE;

    const int32_t known = names_find(names, name);

    if (known != NONE)
        return known;
    if (!g_utf8_validate(name, -1, NULL)) {
        g_autofree char *valid = g_strescape(name, NULL);

        return names_add(names, valid);
    }

    char *copy = g_strdup(name);

    g_ptr_array_add(names->texts, copy);
    g_hash_table_insert(names->numbers, copy, GINT_TO_POINTER(names_count(names)));
    return names_count(names) - 1;
}

const char *names_text(const struct names *names, int32_t number)
{
    return number == NONE ? NULL : g_ptr_array_index(names->texts, number);
}

int32_t names_count(const struct names *names)
{
    return (int32_t)names->texts->len;
}

/* Compares the runs of digits at *a and *b by value, and steps over them. */
static int compare_numbers(const char **a, const char **b)
{
    int order = 0;

    while (**a == '0')
        ++*a;
    while (**b == '0')
        ++*b;
    for (; g_ascii_isdigit(**a) && g_ascii_isdigit(**b); ++*a, ++*b)
        if (order == 0)
            order = **a - **b;
    if (g_ascii_isdigit(**a))
        return 1;
    return g_ascii_isdigit(**b) ? -1 : order;
}

int names_compare(const char *a, const char *b)
{
    const char *x = a;
    const char *y = b;

    while (*x || *y) {
        const int order = g_ascii_isdigit(*x) && g_ascii_isdigit(*y)
                              ? compare_numbers(&x, &y)
                              : (unsigned char)*x++ - (unsigned char)*y++;

        if (order != 0)
            return order;
    }
    return strcmp(a, b);
}
