#include "base/row_codec.h"

#include "lib/base/units.h"

#include <string.h>

#define USUAL_FIELDS 20
#define DEPTH_MAX 16

void codec_init(struct row_codec *codec)
{
    *codec = (struct row_codec){ g_new(struct codec_field, USUAL_FIELDS), 1, USUAL_FIELDS,
                                 g_string_new(NULL) };
    codec->fields[CODEC_ROOT] =
        (struct codec_field){ NULL, 0, CODEC_OBJECT, NONE, NONE, NONE, NONE };
}

void codec_clear(struct row_codec *codec)
{
    g_free(codec->fields);
    if (codec->text)
        g_string_free(codec->text, true);
}

/* ---- Children ---- */

int32_t codec_member(const struct row_codec *codec, int32_t object, const char *name)
{
    if (object == NONE || codec->fields[object].kind != CODEC_OBJECT)
        return NONE;

    int32_t child = codec->fields[object].first;

    while (child != NONE &&
           (*codec->fields[child].name != *name || strcmp(codec->fields[child].name, name) != 0))
        child = codec->fields[child].next;
    return child;
}

static int32_t seek_child(struct row_codec *codec, struct codec_field *parent, int32_t place)
{
    if (place < parent->recent_place) {
        parent->recent = parent->first;
        parent->recent_place = 0;
    }
    for (; parent->recent_place < place; parent->recent_place++)
        parent->recent = codec->fields[parent->recent].next;
    return parent->recent;
}

int32_t codec_item(struct row_codec *codec, int32_t list, int32_t place)
{
    if (list == NONE || codec->fields[list].kind != CODEC_LIST ||
        place >= codec->fields[list].number)
        return NONE;
    return seek_child(codec, &codec->fields[list], place);
}

int32_t codec_add(struct row_codec *codec, int32_t parent, const char *name, enum codec_kind kind)
{
    if (codec->count == codec->capacity) {
        codec->capacity *= 2;
        codec->fields = g_renew(struct codec_field, codec->fields, (gsize)codec->capacity);
    }

    const int32_t child = codec->count++;
    struct codec_field *above = &codec->fields[parent];

    codec->fields[child] = (struct codec_field){ name, 0, kind, NONE, NONE, NONE, NONE };
    if (above->number == 0)
        above->first = child;
    else
        codec->fields[seek_child(codec, above, (int32_t)above->number - 1)].next = child;
    above->recent = child;
    above->recent_place = (int32_t)above->number++;
    return child;
}

void codec_add_number(struct row_codec *codec, int32_t parent, const char *name, int64_t number)
{
    const int32_t child = codec_add(codec, parent, name, CODEC_NUMBER);

    codec->fields[child].number = number;
}

void codec_add_text(struct row_codec *codec, int32_t parent, const char *name, const char *text)
{
    const int32_t child = codec_add(codec, parent, name, CODEC_TEXT);

    codec->fields[child].number = (int64_t)codec->text->len;
    g_string_append_len(codec->text, text, (gssize)strlen(text) + 1);
}

/* ---- Writing ---- */

static char *print_string(char *at, const char *text)
{
    *at++ = '"';
    for (; *text; *at++ = *text++)
        if (*text == '"' || *text == '\\')
            *at++ = '\\';
    *at++ = '"';
    return at;
}

static char *print_field(char *at, const struct row_codec *codec, int32_t index)
{
    const struct codec_field *field = &codec->fields[index];

    if (field->name) {
        *at++ = '"';
        at = stpcpy(at, field->name);
        *at++ = '"';
        *at++ = ':';
    }
    if (field->kind == CODEC_NUMBER)
        return print_integer(at, field->number);
    if (field->kind == CODEC_TEXT)
        return print_string(at, codec_text(codec, index));
    *at++ = field->kind == CODEC_LIST ? '[' : '{';
    for (int32_t child = field->first; child != NONE; child = codec->fields[child].next) {
        if (child != field->first)
            *at++ = ',';
        at = print_field(at, codec, child);
    }
    *at++ = field->kind == CODEC_LIST ? ']' : '}';
    return at;
}

char *codec_format(const struct row_codec *codec)
{
    size_t most = 2 * codec->text->len;

    for (int32_t i = 0; i < codec->count; i++)
        most += (codec->fields[i].name ? strlen(codec->fields[i].name) : 0) +
                sizeof "'':-9223372036854775808,";

    char *text = g_malloc(most);

    *print_field(text, codec, CODEC_ROOT) = '\0';
    return text;
}

/* ---- Reading. Each function returns the end of what it read, or NULL. ---- */

static char *skip_space(char *at)
{
    while (*at == ' ' || *at == '\n' || *at == '\t' || *at == '\r')
        at++;
    return at;
}

/* Leaves the text in place after the opening quote. */
static char *read_text(char *at)
{
    if (*at++ != '"')
        return NULL;

    char *out = at;

    for (; *at != '"'; *out++ = *at++)
        if (!*at || (*at == '\\' && *++at != '\\' && *at != '"'))
            return NULL;
    *out = '\0';
    return at + 1;
}

static char *read_number(char *at, int64_t *number)
{
    const int64_t sign = *at == '-' ? -1 : 1;
    const char *digits = at += sign < 0;

    for (*number = 0; *at >= '0' && *at <= '9'; at++)
        if (__builtin_mul_overflow(*number, 10, number) ||
            __builtin_add_overflow(*number, sign * (*at - '0'), number))
            return NULL;
    return at > digits ? at : NULL;
}

static char *read_name(char *at)
{
    at = read_text(at);
    at = at ? skip_space(at) : NULL;
    return at && *at == ':' ? skip_space(at + 1) : NULL;
}

static char *read_children(char *at, struct row_codec *codec, int32_t parent, int32_t depth)
{
    const char closer = *at == '{' ? '}' : ']';

    codec->fields[parent].kind = closer == '}' ? CODEC_OBJECT : CODEC_LIST;
    if (*skip_space(at + 1) == closer)
        return skip_space(at + 1) + 1;
    do {
        at = skip_space(at + 1);

        const char *name = closer == '}' ? at + 1 : NULL;

        at = name ? read_name(at) : at;
        if (!at || depth == DEPTH_MAX)
            return NULL;

        const int32_t child =
            codec_add(codec, parent, name, *at == '"' ? CODEC_TEXT : CODEC_NUMBER);

        if (*at == '{' || *at == '[') {
            at = read_children(at, codec, child, depth + 1);
        } else if (*at == '"') {
            codec->fields[child].number = at + 1 - codec->text->str;
            at = read_text(at);
        } else {
            at = read_number(at, &codec->fields[child].number);
        }
        at = at ? skip_space(at) : NULL;
    } while (at && *at == ',');
    return at && *at == closer ? at + 1 : NULL;
}

bool codec_parse(struct row_codec *codec, const char *text, size_t length)
{
    codec_init(codec);

    char *at = skip_space(g_string_append_len(codec->text, text, (gssize)length)->str);

    at = *at == '{' ? read_children(at, codec, CODEC_ROOT, 0) : NULL;
    return at && skip_space(at) == codec->text->str + length;
}
