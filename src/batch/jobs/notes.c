#include "batch/jobs/notes.h"

#include <string.h>

#define NOTES_MAX 100

void notes_add(struct attribute_list *list, const char *kind, const char *format, ...)
{
    va_list args;
    size_t count = 0;

    va_start(args, format);
    g_autofree char *clause = g_strdup_vprintf(format, args);
    va_end(args);
    for (size_t i = 0; i < list->count; i++) {
        if (strcmp(list->items[i].name, kind) != 0)
            continue;
        if (strcmp(list->items[i].value, clause) == 0)
            return;
        count++;
    }
    if (count <= NOTES_MAX)
        list_add(list, kind, NULL, count < NOTES_MAX ? clause : "further notes are left out");
}

void notes_remove(struct attribute_list *list, const char *kind)
{
    while (attributes_find(list, kind, NULL))
        attributes_remove(list, kind, NULL);
}

void notes_copy(struct attribute_list *list, const struct attribute_list *from)
{
    for (size_t i = 0; i < from->count; i++)
        notes_add(list, from->items[i].name, "%s", from->items[i].value);
}

GPtrArray *notes_of(GBytes *attributes)
{
    static const char *const kinds[] = { JOB_NOTES, JOB_FINDINGS };
    GPtrArray *clauses = g_ptr_array_new();

    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (!packed_value(attributes, kinds[i], NULL))
            continue;
        for (struct packed_entry entry = { 0 }; packed_next(attributes, &entry);)
            if (*entry.name == '(' && strcmp(entry.name, kinds[i]) == 0)
                g_ptr_array_add(clauses, (char *)entry.value);
    }
    return clauses;
}
