/* row_codec.h - the text of a stored row, and its fields in one array. Only archive.c uses it.
 * The text is a subset of JSON: objects, lists, integers, and strings that escape nothing but
 * quotes and backslashes. A server writes three rows for each job and reads them all at a restart,
 * and Jansson takes ten times as long. */
#ifndef PBSGRID_BASE_ROW_CODEC_H
#define PBSGRID_BASE_ROW_CODEC_H

#include "base/index_list.h"

#include <glib.h>
#include <stdbool.h>

#define CODEC_ROOT 0

enum codec_kind { CODEC_OBJECT, CODEC_LIST, CODEC_NUMBER, CODEC_TEXT };

struct codec_field {
    const char *name; /* NULL in a list */
    int64_t number;   /* for a text, where it begins in codec.text; else how many children */
    enum codec_kind kind;
    int32_t first, next;
    int32_t recent, recent_place; /* the child that was last added or looked up */
};

typedef struct row_codec {
    struct codec_field *fields;
    int32_t count, capacity;
    GString *text;
} row_codec_t;

/* Makes an empty object. */
void codec_init(struct row_codec *codec);
/* False unless the text is one object. The codec must be cleared either way. */
bool codec_parse(struct row_codec *codec, const char *text, size_t length);
void codec_clear(struct row_codec *codec);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(row_codec_t, codec_clear)

/* The caller frees the text. */
char *codec_format(const struct row_codec *codec);

/* Returns the new last child. The name is borrowed, and needs no escapes. */
int32_t codec_add(struct row_codec *codec, int32_t parent, const char *name, enum codec_kind kind);
void codec_add_number(struct row_codec *codec, int32_t parent, const char *name, int64_t number);
void codec_add_text(struct row_codec *codec, int32_t parent, const char *name, const char *text);

/* Each takes NONE for a parent, and returns NONE if there is no such child. */
int32_t codec_member(const struct row_codec *codec, int32_t object, const char *name);
int32_t codec_item(struct row_codec *codec, int32_t list,
                   int32_t place); /* quick in ascending order */

static inline const char *codec_text(const struct row_codec *codec, int32_t field)
{
    return codec->text->str + codec->fields[field].number;
}

#endif
