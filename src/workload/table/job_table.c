/* job_table.c - finds the header and the rows of a CSV job table. */
#include "workload/format/reader.h"
#include "workload/format/unread.h"
#include "workload/job_links.h"
#include "workload/table/job_cells.h"

#include <csv.h>
#include <inttypes.h>
#include <string.h>

#define MAX_COLUMNS 16384

/* From this row on, rows lie on consecutive lines of one file. */
struct landmark {
    int32_t row;
    const char *file;
    int64_t line;
};

struct job_table {
    struct workload *workload;
    const struct topology *grid;
    GStringChunk *file_names;
    GArray *landmarks;
    struct unread unread;
};

/* The reading of one file. */
struct sheet {
    struct job_table *table;
    const struct lines *lines;
    const char *file;
    struct cell_style style;
    size_t row_bytes;
    int64_t row_line; /* where the present row began; 0 between rows */
    GArray *columns;  /* int32_t: the enum column of each cell, or NONE */
    bool past_header, past_first_job;
    bool ragged; /* some job had fewer cells than the header */
    guint cell_count;
    GString *text;               /* the row's cells, each with its NUL */
    gssize starts[COLUMN_COUNT]; /* where in text; -1 for an empty cell */
    bool filled;                 /* some cell of the row is not empty */
    int64_t runtimes;            /* the sum so far */
    struct error *err;
    int status;
};

static bool recognises(const char *line)
{
    return header_separator(line) != '\0';
}

static void *create(struct workload *workload, const struct topology *grid)
{
    struct job_table *table = g_new(struct job_table, 1);

    *table = (struct job_table){ .workload = workload,
                                 .grid = grid,
                                 .file_names = g_string_chunk_new(256),
                                 .landmarks = g_array_new(FALSE, FALSE, sizeof(struct landmark)) };
    return table;
}

static void destroy(void *state)
{
    struct job_table *table = state;

    g_string_chunk_free(table->file_names);
    g_array_unref(table->landmarks);
    g_free(table);
}

static bool has_column(const struct sheet *sheet, int32_t column)
{
    for (guint i = 0; i < sheet->columns->len; i++)
        if (g_array_index(sheet->columns, int32_t, i) == column)
            return true;
    return false;
}

static int take_title(struct sheet *sheet, const char *title, size_t length)
{
    const struct title read = title_read(title, length);
    const int32_t column = read.column;

    if (sheet->columns->len == MAX_COLUMNS)
        return error_set(sheet->err, ERR_LIMIT, "a table may have at most %d columns", MAX_COLUMNS);
    if (column != NONE && has_column(sheet, column))
        return error_set(sheet->err, ERR_INVALID, "there are two columns named %s",
                         column_names[column]);
    if (column == NONE && length > 0)
        workload_warn(sheet->table->workload, "the column \"%s\" is ignored", title);
    if (column != NONE)
        sheet->style.titles[column] = read;
    g_array_append_val(sheet->columns, column);
    return 0;
}

static int take_value(struct sheet *sheet, const char *value, size_t length)
{
    const guint index = sheet->cell_count++;

    while (length > 0 && g_ascii_isspace(value[length - 1]))
        length--;
    for (; length > 0 && g_ascii_isspace(*value); length--)
        value++;
    if (length == 0)
        return 0;
    if (index >= sheet->columns->len)
        return error_set(sheet->err, ERR_INVALID,
                         "the row has more cells than the header's %u; quote a cell that holds "
                         "the separator",
                         sheet->columns->len);

    const int32_t column = g_array_index(sheet->columns, int32_t, index);

    if (column != NONE) {
        sheet->filled = true;
        sheet->starts[column] = (gssize)sheet->text->len;
        g_string_append_c(g_string_append_len(sheet->text, value, (gssize)length), '\0');
    }
    return 0;
}

static void on_cell(void *cell, size_t length, void *context)
{
    struct sheet *sheet = context;

    if (sheet->status == 0)
        sheet->status =
            sheet->past_header ? take_value(sheet, cell, length) : take_title(sheet, cell, length);
}

static void mark_row(struct sheet *sheet)
{
    GArray *landmarks = sheet->table->landmarks;
    const struct landmark here = { sheet->table->workload->job_count, sheet->file,
                                   sheet->row_line };
    const struct landmark *last =
        landmarks->len ? &g_array_index(landmarks, struct landmark, landmarks->len - 1) : NULL;

    if (!last || last->file != here.file || here.line - last->line != here.row - last->row)
        g_array_append_val(landmarks, here);
}

/* A job may be named Total too, so the run time must also be the sum of those above. */
static bool is_total(struct sheet *sheet, char *const *cells)
{
    const char *id = cells[COLUMN_ID];
    int64_t runtime;

    if (!id || !cells[COLUMN_RUNTIME] || sheet->runtimes == 0 ||
        (g_ascii_strcasecmp(id, "total") != 0 && g_ascii_strcasecmp(id, "totals") != 0 &&
         g_ascii_strcasecmp(id, "grand total") != 0))
        return false;

    char *sum[COLUMN_COUNT] = { [COLUMN_RUNTIME] = cells[COLUMN_RUNTIME] };

    return job_cells_rewrite(&sheet->style, sum, NULL) == 0 &&
           parse_time(sum[COLUMN_RUNTIME], &runtime, NULL) == 0 &&
           ABS(runtime - sheet->runtimes) < SECOND;
}

/* Tables that were joined have it again. */
static bool repeats_header(const struct sheet *sheet, char *const *cells)
{
    for (int32_t column = COLUMN_COUNT - 1; column >= 0; column--) {
        if (!cells[column])
            continue;

        const struct title title = title_read(cells[column], strlen(cells[column]));

        if (title.column != column || strcmp(title.unit, sheet->style.titles[column].unit) != 0)
            return false;
    }
    return true;
}

/* A row of units, or of dashes, may stand below the header. */
static bool take_units(struct sheet *sheet, char *const *cells)
{
    for (int32_t column = COLUMN_SUBMIT; column < COLUMN_COUNT; column++)
        if (cells[column] && title_read_unit(column, cells[column]).column == NONE &&
            (column_is_time(column) || column == COLUMN_MEM || column == COLUMN_CHECKPOINT_SIZE))
            return false;
    for (int32_t column = COLUMN_SUBMIT; column < COLUMN_COUNT; column++)
        if (cells[column] && *title_read_unit(column, cells[column]).unit)
            sheet->style.titles[column] = title_read_unit(column, cells[column]);
    return true;
}

/* Deals with a row that is no job, and says whether it was one of those. */
static bool take_other(struct sheet *sheet, char *const *cells)
{
    const bool is_short = sheet->cell_count < sheet->columns->len;
    const bool cut = is_short && lines_unterminated(sheet->lines) &&
                     (!cells[COLUMN_ID] || !cells[COLUMN_SUBMIT] || !cells[COLUMN_RUNTIME] ||
                      (sheet->past_first_job && !sheet->ragged));

    if (cut || sheet->cell_count == 1) {
        unread_add(cut ? &sheet->table->unread.cut : &sheet->table->unread.stray, sheet->lines);
        return true;
    }
    if (is_total(sheet, cells)) {
        workload_warn(sheet->table->workload,
                      "the row \"%s\" adds up those above it, and is not a job", cells[COLUMN_ID]);
        return true;
    }
    if (cells[COLUMN_RUNTIME] && !g_ascii_isdigit(*cells[COLUMN_RUNTIME]) &&
        (repeats_header(sheet, cells) || (!sheet->past_first_job && take_units(sheet, cells))))
        return true;
    sheet->past_first_job = true;
    sheet->ragged |= is_short;
    return false;
}

static int take_row(struct sheet *sheet)
{
    struct workload *workload = sheet->table->workload;
    char *cells[COLUMN_COUNT];

    for (int32_t column = 0; !sheet->past_header && column <= COLUMN_RUNTIME; column++)
        if (!has_column(sheet, column))
            return error_set(sheet->err, ERR_INVALID,
                             "there is no column %s; id, submit and runtime are required",
                             column_names[column]);
    if (!sheet->filled)
        return 0;
    for (int32_t column = 0; column < COLUMN_COUNT; column++)
        cells[column] = sheet->starts[column] < 0 ? NULL : sheet->text->str + sheet->starts[column];
    if (take_other(sheet, cells))
        return 0;
    mark_row(sheet);
    if (job_cells_rewrite(&sheet->style, cells, sheet->err) < 0 ||
        job_row_add(workload, sheet->table->grid, cells, sheet->err) < 0)
        return -1;
    sheet->runtimes = MIN(sheet->runtimes + workload_job(workload, workload->job_count - 1).runtime,
                          2 * TIME_MAX);
    return 0;
}

static void on_row_end(int terminator, void *context)
{
    struct sheet *sheet = context;

    (void)terminator;
    if (sheet->status < 0 || (sheet->status = take_row(sheet)) < 0)
        return;
    sheet->past_header = true;
    sheet->filled = false;
    sheet->row_line = 0;
    sheet->row_bytes = 0;
    sheet->cell_count = 0;
    g_string_truncate(sheet->text, 0);
    for (int32_t column = 0; column < COLUMN_COUNT; column++)
        sheet->starts[column] = -1;
}

static int is_padding(unsigned char c)
{
    return c == ' ';
}

static void feed(struct sheet *sheet, struct csv_parser *parser, const char *text, size_t length)
{
    sheet->row_bytes += length;
    /* libcsv grows a cell by a fixed step, which would copy a long one again and again. */
    csv_set_blk_size(parser, sheet->row_bytes + 1);
    if (sheet->status == 0 && sheet->row_bytes > LINES_MAX_LENGTH)
        sheet->status = error_set(sheet->err, ERR_LIMIT,
                                  "the row is over the limit of %d MiB; is a quote never closed?",
                                  LINES_MAX_LENGTH >> 20);
    else if (csv_parse(parser, text, length, on_cell, on_row_end, sheet) < length &&
             sheet->status == 0)
        sheet->status = error_set(sheet->err, ERR_INVALID,
                                  "a quote is out of place; quote the whole cell, and double the "
                                  "quotes inside it");
}

static int read_rows(struct sheet *sheet, struct csv_parser *parser, struct lines *lines)
{
    char separator = '\0';
    int64_t header_line = 0;
    char *line;
    int status = 0;

    while (sheet->status == 0 && (status = lines_next(lines, &line, sheet->err)) > 0) {
        if (!separator)
            header_line = lines_number(lines);
        if (!separator && !(separator = header_separator(line)))
            continue; /* a title above the header */
        if (sheet->row_line == 0)
            sheet->row_line = lines_number(lines);
        if (lines_cut(lines)) {
            sheet->status = error_set(sheet->err, ERR_INVALID, "a cell holds a NUL byte");
            break;
        }
        csv_set_delim(parser, (unsigned char)separator);
        feed(sheet, parser, line, strlen(line));
        if (sheet->status == 0 && sheet->row_line == 0)
            sheet->row_line = lines_number(lines);
        feed(sheet, parser, "\n", 1);
    }
    if (status < 0)
        return -1;
    if (sheet->status == 0 && sheet->row_line != 0)
        sheet->status = error_set(sheet->err, ERR_INVALID, "a quote is never closed");
    if (sheet->status < 0)
        return error_prefix(sheet->err, "%s:%" PRId64 ": ", sheet->file, sheet->row_line);
    if (cell_style_check(&sheet->style, sheet->table->workload, sheet->err) < 0)
        return error_prefix(sheet->err, "%s:%" PRId64 ": ", sheet->file, header_line);
    return 0;
}

static int read_table(void *state, struct lines *lines, struct error *err)
{
    struct job_table *table = state;
    g_autoptr(GArray) columns = g_array_new(FALSE, FALSE, sizeof(int32_t));
    g_autoptr(GString) text = g_string_new(NULL);
    struct sheet sheet = { .table = table,
                           .lines = lines,
                           .file = g_string_chunk_insert(table->file_names, lines_name(lines)),
                           .columns = columns,
                           .text = text,
                           .err = err };
    struct csv_parser parser;
    size_t length;
    const char *head = lines_head(lines, &length);

    cell_style_survey(&sheet.style, head, length);
    csv_init(&parser, CSV_STRICT | CSV_APPEND_NULL | CSV_REPALL_NL);
    csv_set_space_func(&parser, is_padding);

    const int status = read_rows(&sheet, &parser, lines);

    csv_free(&parser);
    cell_style_clear(&sheet.style);
    return status;
}

static int finish(void *state, struct error *err)
{
    struct job_table *table = state;
    const struct landmark *landmarks = (const struct landmark *)table->landmarks->data;
    guint count = table->landmarks->len;
    int32_t row = 0;

    unread_warn(&table->unread, "row", table->workload);
    if (job_links_resolve(table->workload, table->grid, &row, err) == 0)
        return 0;
    while (landmarks[count - 1].row > row)
        count--;

    const struct landmark *last = &landmarks[count - 1];

    return error_prefix(err, "%s:%" PRId64 ": ", last->file, last->line + row - last->row);
}

const struct workload_reader job_table_reader = {
    .format = WORKLOAD_TABLE,
    .title = "a job table",
    .recognises = recognises,
    .create = create,
    .read = read_table,
    .finish = finish,
    .destroy = destroy,
};
