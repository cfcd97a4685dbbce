#include "server/store/rows.h"

#include <inttypes.h>
#include <string.h>

#define ABSENT INT64_MIN

void row_archive_fields(struct archive archive, const struct row_field *fields, void *object)
{
    for (const struct row_field *field = fields; field->name; field++) {
        int64_t *value = G_STRUCT_MEMBER_P(object, field->offset);
        int64_t copy = *value;

        if (field->words)
            copy = archive_word(archive, field->name, (int32_t)copy, field->words);
        else
            archive_number(archive, field->name, &copy, ABSENT);
        if (copy == ABSENT)
            archive_fail(archive, field->name);
        if (archive.loading)
            *value = copy;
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
    g_auto(archive_t) archive = archive_parse(row->value, row->length);

    row_archive_fields(archive, fields, object);
    return *archive.fault ? row_damaged(row, err) : 0;
}

void row_put_fields(struct store *store, const char *kind, int64_t key,
                    const struct row_field *fields, const void *object)
{
    g_auto(archive_t) archive = archive_create();

    row_archive_fields(archive, fields, (void *)object);
    row_put(store, kind, key, archive);
}

void row_put(struct store *store, const char *kind, int64_t key, struct archive archive)
{
    g_autofree char *text = archive_format(archive);

    store_put(store, STORE_SERVER, &(struct store_row){ kind, key, text, strlen(text) });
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
