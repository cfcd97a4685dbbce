#include "base/archive.h"

#include "base/row_codec.h"

#include <string.h>

struct open_row {
    struct row_codec codec; /* first, so that freeing it frees the whole */
    const char *fault;
};

struct archive archive_create(void)
{
    struct open_row *row = g_new(struct open_row, 1);

    row->fault = NULL;
    codec_init(&row->codec);
    return (struct archive){ &row->codec, CODEC_ROOT, false, &row->fault };
}

struct archive archive_parse(const char *text, size_t length)
{
    struct open_row *row = g_new(struct open_row, 1);

    row->fault = codec_parse(&row->codec, text, length) ? NULL : "text";
    return (struct archive){ &row->codec, row->fault ? NONE : CODEC_ROOT, true, &row->fault };
}

void archive_clear(struct archive *archive)
{
    codec_clear(archive->codec);
    g_free(archive->codec);
}

char *archive_format(struct archive archive)
{
    return codec_format(archive.codec);
}

void archive_fail(struct archive archive, const char *name)
{
    if (!*archive.fault)
        *archive.fault = name;
}

/* NONE if the field is absent or of another kind; the latter is a fault. */
static int32_t find_field(struct archive archive, const char *name, enum codec_kind kind)
{
    const int32_t field = codec_member(archive.codec, archive.object, name);

    if (field == NONE || archive.codec->fields[field].kind == kind)
        return field;
    archive_fail(archive, name);
    return NONE;
}

void archive_number(struct archive archive, const char *name, int64_t *value, int64_t usual)
{
    if (!archive.loading) {
        if (*value != usual)
            codec_add_number(archive.codec, archive.object, name, *value);
        return;
    }

    const int32_t field = find_field(archive, name, CODEC_NUMBER);

    *value = field == NONE ? usual : archive.codec->fields[field].number;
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
            codec_add_text(archive.codec, archive.object, name, names[value]);
        return value;
    }

    const int32_t field = find_field(archive, name, CODEC_TEXT);

    for (int32_t i = 0; field != NONE && names[i]; i++)
        if (strcmp(names[i], codec_text(archive.codec, field)) == 0)
            return i;
    if (field != NONE)
        archive_fail(archive, name);
    return 0;
}

/* JSON holds only Unicode, and names are bytes; so they are kept with C's escapes. */
static void save_text(struct archive archive, const char *name, const char *value)
{
    g_autofree char *escaped = value ? g_strescape(value, NULL) : NULL;

    if (escaped)
        codec_add_text(archive.codec, archive.object, name, escaped);
}

static char *load_text(struct archive archive, const char *name)
{
    const int32_t field = find_field(archive, name, CODEC_TEXT);

    return field == NONE ? NULL : g_strcompress(codec_text(archive.codec, field));
}

void archive_text(struct archive archive, const char *name, const char **value,
                  GStringChunk *strings)
{
    if (!archive.loading) {
        save_text(archive, name, *value);
        return;
    }

    g_autofree char *text = load_text(archive, name);

    *value = text ? g_string_chunk_insert_const(strings, text) : NULL;
}

void archive_own_text(struct archive archive, const char *name, char **value)
{
    if (archive.loading)
        *value = load_text(archive, name);
    else
        save_text(archive, name, *value);
}

int32_t archive_list(struct archive archive, const char *name, int32_t count)
{
    if (archive.loading) {
        const int32_t list = find_field(archive, name, CODEC_LIST);

        return list == NONE ? 0 : (int32_t)archive.codec->fields[list].number;
    }
    if (count > 0) {
        const int32_t list = codec_add(archive.codec, archive.object, name, CODEC_LIST);

        for (int32_t i = 0; i < count; i++)
            codec_add(archive.codec, list, NULL, CODEC_OBJECT);
    }
    return count;
}

struct archive archive_item(struct archive archive, const char *name, int32_t index)
{
    archive.object =
        codec_item(archive.codec, codec_member(archive.codec, archive.object, name), index);
    return archive;
}

struct archive archive_append(struct archive archive, const char *name)
{
    int32_t list = codec_member(archive.codec, archive.object, name);

    if (list == NONE)
        list = codec_add(archive.codec, archive.object, name, CODEC_LIST);
    archive.object = codec_add(archive.codec, list, NULL, CODEC_OBJECT);
    return archive;
}
