#include "text/text_table.h"

#include "base/array.h"
#include "text/wording.h"

#include <inttypes.h>

#define GAP 2
/* A longer cell shifts only its own row. */
#define WIDEST 100

struct text_column {
    enum alignment alignment;
    int32_t width;
};

struct text_table {
    const char *indent;
    LIST_OF(struct text_column) columns;
    GPtrArray *cells; /* row by row, the headings first; NULL after the end of a short row */
};

struct text_table *text_table_create(const char *indent)
{
    struct text_table *table = g_new(struct text_table, 1);

    *table =
        (struct text_table){ .indent = indent, .cells = g_ptr_array_new_with_free_func(g_free) };
    return table;
}

void text_table_destroy(struct text_table *table)
{
    LIST_FREE(table->columns);
    g_ptr_array_unref(table->cells);
    g_free(table);
}

static int32_t width_of(const char *text)
{
    return (int32_t)g_utf8_strlen(text, -1);
}

static guint column_of(const struct text_table *table, guint cell)
{
    return cell % (guint)table->columns.count;
}

void text_table_add_column(struct text_table *table, const char *heading, enum alignment alignment,
                           int32_t width)
{
    const struct text_column column = { alignment, width };

    LIST_APPEND(table->columns, column);
    text_table_add(table, heading);
}

void text_table_add(struct text_table *table, const char *text)
{
    struct text_column *column = &table->columns.items[column_of(table, table->cells->len)];
    char *cell = escape_controls(text);
    const int32_t width = width_of(cell);

    if (width <= WIDEST)
        column->width = MAX(column->width, width);
    g_ptr_array_add(table->cells, cell);
}

void text_table_add_number(struct text_table *table, int64_t number)
{
    g_autofree char *text = g_strdup_printf("%" PRId64, number);

    text_table_add(table, text);
}

void text_table_end_row(struct text_table *table, const char *text)
{
    g_ptr_array_add(table->cells, escape_controls(text));
    while (column_of(table, table->cells->len) != 0)
        g_ptr_array_add(table->cells, NULL);
}

static void write_row(const struct text_table *table, char *const *cells, GString *out)
{
    g_autoptr(GString) line = g_string_new(table->indent);

    for (int32_t i = 0; i < table->columns.count && cells[i]; i++) {
        const struct text_column *column = &table->columns.items[i];
        const int32_t padding = MAX(column->width - width_of(cells[i]), 0);
        const int32_t before = column->alignment == ALIGN_RIGHT ? padding : 0;

        g_string_append_printf(line, "%*s%s%*s", before, "", cells[i], padding - before + GAP, "");
    }
    g_string_append_printf(out, "%s\n", g_strchomp(line->str));
}

void text_table_write(const struct text_table *table, GString *out)
{
    const guint count = (guint)table->columns.count;

    for (guint first = 0; first + count <= table->cells->len; first += count)
        write_row(table, (char *const *)&table->cells->pdata[first], out);
}
