#include "server/store/rows.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define ABSENT INT64_MIN

void row_archive_fields(struct archive archive, const struct row_field *fields, void *object)
{
    for (const struct row_field *field = fields; field->name; field++) {
        int64_t *value = G_STRUCT_MEMBER_P(object, field->offset);

        archive_number(archive, field->name, value, ABSENT);
        if (*value == ABSENT)
            archive_fail(archive, field->name);
    }
}

int row_damaged(const struct store_row *row, struct error *err)
{
    return error_set(err, ERR_STATE, "the store is damaged: %s %" PRId64 " cannot be read",
                     row->kind, row->key);
}

int row_read_fields(const struct store_row *row, const struct row_field *fields, void *object,
                    struct error *err)
{
    const char *fault = NULL;
    g_auto(tree_t) tree = { 0 };

    if (!tree_parse(&tree, row->value, row->length))
        return row_damaged(row, err);
    row_archive_fields((struct archive){ &tree, TREE_ROOT, true, &fault }, fields, object);
    return fault ? row_damaged(row, err) : 0;
}

void row_put_fields(struct store *store, const char *kind, int64_t key,
                    const struct row_field *fields, const void *object)
{
    g_auto(tree_t) tree = { 0 };

    tree_init(&tree);
    for (const struct row_field *field = fields; field->name; field++)
        tree_add_number(&tree, TREE_ROOT, field->name,
                        G_STRUCT_MEMBER(int64_t, object, field->offset));
    row_put_tree(store, kind, key, &tree);
}

void row_put_tree(struct store *store, const char *kind, int64_t key, const struct tree *tree)
{
    g_autofree char *text = tree_format(tree);

    store_put(store, STORE_SERVER, &(struct store_row){ kind, key, text, strlen(text) });
}

void row_put_json(struct store *store, const char *kind, int64_t key, const json_t *json)
{
    char *text = json_dumps(json, JSON_COMPACT);

    if (!text)
        g_error("out of memory");
    store_put(store, STORE_SERVER, &(struct store_row){ kind, key, text, strlen(text) });
    free(text);
}

void row_put_bytes(struct store *store, const char *kind, int64_t key, GBytes *bytes)
{
    struct store_row row = { .kind = kind, .key = key };

    row.value = g_bytes_get_data(bytes, &row.length);
    store_put(store, STORE_SERVER, &row);
}

void row_put_list(struct store *store, const char *kind, int64_t key,
                  const struct attribute_list *list)
{
    g_autoptr(GBytes) packed = packed_from_list(list);

    row_put_bytes(store, kind, key, packed);
}

int row_read_list(const struct store_row *row, struct attribute_list *list, struct error *err)
{
    g_autoptr(GBytes) packed = packed_from_bytes(row->value, row->length);

    if (!packed)
        return row_damaged(row, err);
    packed_to_list(packed, list);
    return 0;
}
