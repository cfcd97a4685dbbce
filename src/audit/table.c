#include "audit/table.h"

#include "lib/base/units.h"

#include <csv.h>
#include <errno.h>
#include <glib.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct reading {
    struct row row;
    void (*take)(struct row *row, void *context);
    void *context;
    GString *text;   /* the cells of the row in hand, each with its NUL */
    GArray *offsets; /* of gsize: where each begins */
    guint width;     /* of the header; 0 until that is read */
    guint positions[TABLE_MAX_COLUMNS];
    int32_t first_optional;
    int64_t line;
};

void cell_refuse(struct row *row, int32_t column, const char *cause)
{
    if (!row->refused)
        error_set(row->err, ERR_INVALID, "%s \"%.80s\" %s", row->columns[column],
                  row->cells[column], cause);
    row->refused = true;
}

static int64_t read_time(struct row *row, int32_t column, const char *text)
{
    int64_t time;

    if (parse_time(text, &time, NULL) == 0)
        return time;
    cell_refuse(row, column, "is not a time");
    return 0;
}

int64_t cell_time(struct row *row, int32_t column)
{
    return read_time(row, column, row->cells[column]);
}

int64_t cell_signed_time(struct row *row, int32_t column)
{
    const char *text = row->cells[column];

    return *text == '-' ? -read_time(row, column, text + 1) : read_time(row, column, text);
}

int64_t cell_number(struct row *row, int32_t column)
{
    int64_t number;

    if (parse_integer(row->cells[column], 0, INT64_MAX, &number, NULL) == 0)
        return number;
    cell_refuse(row, column, "is not a whole number");
    return 0;
}

int32_t cell_word(struct row *row, int32_t column, const char *const *words)
{
    for (int32_t i = 0; words[i]; i++)
        if (strcmp(words[i], row->cells[column]) == 0)
            return i;
    cell_refuse(row, column, "is not known");
    return 0;
}

/* Without the apostrophe that keeps a spreadsheet from running it. */
static const char *text_at(const struct reading *reading, guint position)
{
    const char *text = reading->text->str + g_array_index(reading->offsets, gsize, position);

    if (*text != '\'')
        return text;

    const char first = text[strspn(text, "'")];

    return first && strchr("=+-@\t\r", first) ? text + 1 : text;
}

static void add_cell(void *text, size_t length, void *context)
{
    struct reading *reading = context;

    if (reading->offsets->len == 0 && !reading->row.refused)
        reading->row.origin.line = reading->line;
    g_array_append_val(reading->offsets, reading->text->len);
    g_string_append_len(reading->text, text, (gssize)length + 1);
}

static int take_header(struct reading *reading)
{
    reading->width = reading->offsets->len;
    for (int32_t i = 0; reading->row.columns[i]; i++) {
        guint at = 0;

        while (at < reading->width && strcmp(text_at(reading, at), reading->row.columns[i]) != 0)
            at++;
        if (at == reading->width && i < reading->first_optional)
            return error_set(reading->row.err, ERR_INVALID, "there is no column %s",
                             reading->row.columns[i]);
        reading->positions[i] = at;
    }
    return 0;
}

static int take_row(struct reading *reading)
{
    if (reading->offsets->len != reading->width)
        return error_set(reading->row.err, ERR_INVALID, "the row has %u cells, and the header %u",
                         reading->offsets->len, reading->width);
    for (int32_t i = 0; reading->row.columns[i]; i++)
        reading->row.cells[i] =
            reading->positions[i] < reading->width ? text_at(reading, reading->positions[i]) : "";
    reading->take(&reading->row, reading->context);
    return 0;
}

static void end_row(int terminator, void *context)
{
    struct reading *reading = context;

    (void)terminator;
    if (!reading->row.refused && (reading->width ? take_row : take_header)(reading) < 0)
        reading->row.refused = true;
    g_string_truncate(reading->text, 0);
    g_array_set_size(reading->offsets, 0);
}

static int is_padding(unsigned char byte)
{
    (void)byte;
    return 0;
}

/* Line by line, so that each row knows where it is. */
static int parse(struct reading *reading, FILE *file)
{
    const struct row *row = &reading->row;
    struct csv_parser parser;
    char *line = NULL;
    size_t room = 0;
    bool parsed = true;

    csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI | CSV_APPEND_NULL);
    csv_set_space_func(&parser, is_padding);
    for (ssize_t length; parsed && !row->refused && (length = getline(&line, &room, file)) > 0;) {
        reading->line++;
        /* libcsv grows a cell by a fixed step, which would copy a long one again and again. */
        csv_set_blk_size(&parser, csv_get_buffer_size(&parser) + (size_t)length);
        parsed =
            csv_parse(&parser, line, (size_t)length, add_cell, end_row, reading) == (size_t)length;
    }

    const int cause = ferror(file) ? errno : 0;

    parsed = parsed && csv_fini(&parser, add_cell, end_row, reading) == 0;
    csv_free(&parser);
    free(line);
    if (cause)
        return error_set(row->err, ERR_SYSTEM, "cannot read %s: %s", row->origin.path,
                         g_strerror(cause));
    if (row->refused)
        return error_prefix(row->err, "%s:%" PRId64 ": ", row->origin.path, row->origin.line);
    if (!parsed)
        return error_set(row->err, ERR_INVALID, "%s:%" PRId64 ": a quote is out of place",
                         row->origin.path, reading->line);
    return reading->width ? 0 : error_set(row->err, ERR_INVALID, "%s is empty", row->origin.path);
}

int table_read_optional(const char *path, const char *const *columns, int32_t first_optional,
                        void (*take)(struct row *row, void *context), void *context,
                        struct error *err)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GArray) offsets = g_array_new(FALSE, FALSE, sizeof(gsize));
    struct reading reading = { .row = { .origin.path = path, .columns = columns, .err = err },
                               .take = take,
                               .first_optional = first_optional,
                               .context = context,
                               .text = text,
                               .offsets = offsets };
    FILE *file = fopen(path, "rbe");

    if (!file)
        return error_set(err, ERR_SYSTEM, "cannot read %s: %s", path, g_strerror(errno));

    const int status = parse(&reading, file);

    fclose(file);
    return status;
}

int table_read(const char *path, const char *const *columns,
               void (*take)(struct row *row, void *context), void *context, struct error *err)
{
    return table_read_optional(path, columns, TABLE_MAX_COLUMNS, take, context, err);
}
