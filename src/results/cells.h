/* cells.h - the cells of the CSV tables that pbsgrid writes. Each ends with a comma, unless a
 * separator is given. */
#ifndef PBSGRID_RESULTS_CELLS_H
#define PBSGRID_RESULTS_CELLS_H

#include "base/index_list.h"
#include "lib/base/units.h"

#include <glib.h>
#include <string.h>

/* No spreadsheet will run it. text may be NULL. */
void cell_text(GString *out, const char *text);

/* Rows are a quarter of a short replay's work, so cells are printed in place: between cell_begin,
 * which makes room for so many bytes and a separator, and cell_end. */
static inline char *cell_begin(GString *out, size_t most)
{
    const size_t length = out->len;

    if (length + most + 1 >= out->allocated_len)
        g_string_set_size(out, length + most + 1);
    return out->str + length;
}

static inline void cell_end(GString *out, char *end, char separator)
{
    *end++ = separator;
    *end = '\0';
    out->len = (size_t)(end - out->str);
}

static inline void cell_word(GString *out, const char *word)
{
    const size_t length = strlen(word);

    cell_end(out, mempcpy(cell_begin(out, length), word, length), ',');
}

static inline void cell_time(GString *out, int64_t time)
{
    char *cell = cell_begin(out, sizeof(struct unit_text));

    cell_end(out, time == NEVER ? cell : print_seconds(cell, time), ',');
}

static inline void cell_integer_before(GString *out, int64_t value, char separator)
{
    cell_end(out, print_whole(cell_begin(out, sizeof(struct unit_text)), (uint64_t)value),
             separator);
}

static inline void cell_integer(GString *out, int64_t value)
{
    cell_integer_before(out, value, ',');
}

static inline void cell_optional(GString *out, int64_t value)
{
    if (value == NONE)
        cell_word(out, "");
    else
        cell_integer(out, value);
}

static inline void cells_end_row(GString *out)
{
    out->str[out->len - 1] = '\n';
}

#endif
