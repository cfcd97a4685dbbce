#include "base/archive.h"

#include <string.h>

void archive_fail(struct archive archive, const char *name)
{
    if (!*archive.fault)
        *archive.fault = name;
}

/* NONE if the field is absent or of another kind; the latter is a fault. */
static int32_t find_field(struct archive archive, const char *name, enum tree_kind kind)
{
    const int32_t field = tree_member(archive.tree, archive.object, name);

    if (field == NONE || archive.tree->nodes[field].kind == kind)
        return field;
    archive_fail(archive, name);
    return NONE;
}

void archive_number(struct archive archive, const char *name, int64_t *value, int64_t usual)
{
    if (!archive.loading) {
        if (*value != usual)
            tree_add_number(archive.tree, archive.object, name, *value);
        return;
    }

    const int32_t field = find_field(archive, name, TREE_NUMBER);

    *value = field == NONE ? usual : archive.tree->nodes[field].number;
}

static void archive_ranged(struct archive archive, const char *name, int32_t *value, int32_t usual,
                           int64_t first, int64_t limit)
{
    int64_t wide = archive.loading ? 0 : *value;

    archive_number(archive, name, &wide, usual);
    if (wide < first || wide >= limit)
        archive_fail(archive, name);
    *value = wide < first || wide >= limit ? usual : (int32_t)wide;
}

void archive_int32(struct archive archive, const char *name, int32_t *value, int32_t usual)
{
    archive_ranged(archive, name, value, usual, INT32_MIN, (int64_t)INT32_MAX + 1);
}

void archive_index(struct archive archive, const char *name, int32_t *value, int32_t first,
                   int32_t limit)
{
    archive_ranged(archive, name, value, first, first, limit);
}

void archive_flag(struct archive archive, const char *name, bool *value)
{
    int32_t number = !archive.loading && *value;

    archive_index(archive, name, &number, 0, 2);
    *value = number;
}

int32_t archive_word(struct archive archive, const char *name, int32_t value,
                     const char *const *names)
{
    if (!archive.loading) {
        if (value != 0)
            tree_add_text(archive.tree, archive.object, name, names[value]);
        return value;
    }

    const int32_t field = find_field(archive, name, TREE_TEXT);

    for (int32_t i = 0; field != NONE && names[i]; i++)
        if (strcmp(names[i], tree_text(archive.tree, field)) == 0)
            return i;
    if (field != NONE)
        archive_fail(archive, name);
    return 0;
}

/* JSON holds only Unicode, and names are bytes; so they are kept with C's escapes. */
void archive_text(struct archive archive, const char *name, const char **value,
                  GStringChunk *strings)
{
    if (!archive.loading) {
        g_autofree char *escaped = *value ? g_strescape(*value, NULL) : NULL;

        if (escaped)
            tree_add_text(archive.tree, archive.object, name, escaped);
        return;
    }

    const int32_t field = find_field(archive, name, TREE_TEXT);
    g_autofree char *text = field == NONE ? NULL : g_strcompress(tree_text(archive.tree, field));

    *value = text ? g_string_chunk_insert_const(strings, text) : NULL;
}

int32_t archive_list(struct archive archive, const char *name, int32_t count)
{
    if (archive.loading) {
        const int32_t list = find_field(archive, name, TREE_LIST);

        return list == NONE ? 0 : (int32_t)archive.tree->nodes[list].number;
    }
    if (count > 0) {
        const int32_t list = tree_add(archive.tree, archive.object, name, TREE_LIST);

        for (int32_t i = 0; i < count; i++)
            tree_add(archive.tree, list, NULL, TREE_OBJECT);
    }
    return count;
}

struct archive archive_item(struct archive archive, const char *name, int32_t index)
{
    archive.object =
        tree_item(archive.tree, tree_member(archive.tree, archive.object, name), index);
    return archive;
}
