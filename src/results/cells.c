#include "results/cells.h"

#define SHORT_TEXT 12

static bool looks_like_formula(const char *text)
{
    while (*text == '\'')
        text++;
    return *text == '=' || *text == '+' || *text == '-' || *text == '@' || *text == '\t' ||
           *text == '\r';
}

/* A leading apostrophe keeps a spreadsheet from running the text as a formula. Such text gets one
 * more if it has some already, so that a reader can always take one off. */
static void add_guarded(GString *out, const char *text)
{
    const size_t plain = strcspn(text, ",\"\r\n");
    const bool quoted = text[plain];

    if (quoted)
        g_string_append_c(out, '"');
    if (looks_like_formula(text))
        g_string_append_c(out, '\'');
    if (!quoted) {
        cell_end(out, mempcpy(cell_begin(out, plain), text, plain), ',');
        return;
    }
    for (const char *p = text; *p; p++)
        g_string_append_len(out, *p == '"' ? "\"\"" : p, *p == '"' ? 2 : 1);
    cell_word(out, "\"");
}

/* Most texts are a few letters and digits, which are copied as they are checked. */
void cell_text(GString *out, const char *text)
{
    char *cell = cell_begin(out, SHORT_TEXT);
    size_t length = 0;

    for (; text && length < SHORT_TEXT && (guchar)text[length] > ','; length++)
        cell[length] = text[length];
    if (!text || (!text[length] && !looks_like_formula(text))) {
        cell_end(out, cell + length, ',');
        return;
    }
    out->len = (gsize)(cell - out->str);
    add_guarded(out, text);
}
