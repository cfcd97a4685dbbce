#include "workload/table/job_cells.h"

#include <csv.h>
#include <string.h>

#define SURVEY_BYTES ((size_t)256 << 10)

/* A spreadsheet's numbers for the first day of these years. */
#define SERIAL_1970 25569
#define SERIAL_1990 32874
#define SERIAL_2050 54789
#define SERIAL_DOUBT \
    "the numbers in submit could be seconds or a spreadsheet's dates; title the column " \
    "\"submit (s)\" or \"submit (" UNIT_SERIAL ")\""

/* ---- The survey ---- */

struct survey {
    struct notation *notation;
    GByteArray *numeric; /* a flag for each cell of the header */
    bool past_header;
    guint index;
};

static void survey_cell(void *cell, size_t length, void *context)
{
    struct survey *survey = context;
    const guint index = survey->index++;

    if (!survey->past_header)
        g_byte_array_append(survey->numeric,
                            &(guint8){ column_is_number(title_read(cell, length).column) }, 1);
    else if (index < survey->numeric->len && survey->numeric->data[index])
        notation_observe(survey->notation, cell);
}

static void survey_row_end(G_GNUC_UNUSED int terminator, void *context)
{
    struct survey *survey = context;

    survey->past_header = true;
    survey->index = 0;
}

void cell_style_survey(struct cell_style *style, const char *head, size_t length)
{
    const char *const end = head + MIN(length, SURVEY_BYTES);
    g_autoptr(GByteArray) numeric = g_byte_array_new();
    struct survey survey = { .notation = &style->notation, .numeric = numeric };
    struct csv_parser parser;
    char separator = '\0';

    while (head < end && !separator) {
        g_autofree char *line = g_strndup(head, strcspn(head, "\r\n"));

        separator = header_separator(line);
        head += separator ? 0 : strlen(line) + 1;
    }
    if (!separator)
        return;
    style->notation.semicolons = separator == ';';
    csv_init(&parser, CSV_APPEND_NULL);
    csv_set_delim(&parser, (unsigned char)separator);
    csv_parse(&parser, head, (size_t)(end - head), survey_cell, survey_row_end, &survey);
    /* In a longer file the last cell may go on. */
    if (length < SURVEY_BYTES / 2)
        csv_fini(&parser, survey_cell, survey_row_end, &survey);
    csv_free(&parser);
}

void cell_style_clear(struct cell_style *style)
{
    for (int32_t column = 0; column < COLUMN_COUNT; column++)
        g_free(style->rewritten[column]);
}

/* ---- One row ---- */

static bool is_missing(const char *cell)
{
    static const char *const words[] = { "NA", "NaN", "N/A", "#N/A", "<NA>", "NaT", "null", "-" };

    for (size_t i = 0; !g_ascii_isdigit(*cell) && i < G_N_ELEMENTS(words); i++)
        if (g_ascii_strcasecmp(cell, words[i]) == 0)
            return true;
    return false;
}

static bool is_whole_or_clock(const char *cell)
{
    while (g_ascii_isdigit(*cell) || *cell == ':')
        cell++;
    return !*cell;
}

/* To the nearest second, for the decimals are cut short. Returns as notation_date does. */
static int read_serial(const struct cell_style *style, const char *cell, int64_t *time,
                       struct error *err)
{
    g_autofree char *plain = NULL;

    if (notation_number(&style->notation, cell, &plain, err) < 0)
        return -1;

    g_autofree char *days = g_strconcat(plain ? plain : cell, "d", NULL);

    if (parse_time(days, time, NULL) < 0 || *time < SERIAL_1970 * DAY)
        return error_set(err, ERR_INVALID, "\"%s\" is not the number of a day since 1970", cell);
    *time = (*time - SERIAL_1970 * DAY + SECOND / 2) / SECOND * SECOND;
    return 1;
}

static void observe_submit(struct cell_style *style, const char *cell)
{
    char *end;
    const int64_t day = g_ascii_strtoll(cell, &end, 10);
    const size_t decimals = *end == '.' ? strspn(end + 1, G_CSET_DIGITS) : 0;

    if (*style->titles[COLUMN_SUBMIT].unit || day < SERIAL_1990 || day >= SERIAL_2050 ||
        end[decimals + (*end == '.')]) {
        style->others++;
        return;
    }
    style->serials++;
    style->timed_serial |= decimals > 3;
}

int cell_style_check(const struct cell_style *style, struct workload *workload, struct error *err)
{
    if (style->others > 0 || style->serials < 2)
        return 0;
    if (style->timed_serial)
        return error_set(err, ERR_INVALID, SERIAL_DOUBT);
    workload_warn(workload, SERIAL_DOUBT ". They are taken as seconds");
    return 0;
}

/* *submit is the row's date of submission, or NEVER. Returns 1 if the cell is a date. */
static int rewrite_date(const struct cell_style *style, enum column column, const char *cell,
                        int64_t *submit, char **text, struct error *err)
{
    int64_t time;
    int found = notation_date(&style->notation, cell, &time, err);

    if (found == 0 && strcmp(style->titles[column].unit, UNIT_SERIAL) == 0)
        found = read_serial(style, cell, &time, err);
    if (found <= 0)
        return found;
    if (column == COLUMN_SUBMIT)
        *submit = time;
    else if (time < *submit)
        return error_set(err, ERR_INVALID, "the date \"%s\" needs an earlier one in submit", cell);
    *text = g_strdup(format_seconds(column == COLUMN_SUBMIT ? time : time - *submit).text);
    return 1;
}

/* Leaves *text NULL if the cell is plain already. */
static int rewrite(const struct cell_style *style, enum column column, const char *cell,
                   int64_t *submit, char **text, struct error *err)
{
    const char *unit = style->titles[column].unit;

    if (!is_whole_or_clock(cell) || (*unit && strcmp(unit, UNIT_SERIAL) == 0)) {
        const int dated =
            column_may_be_date(column) ? rewrite_date(style, column, cell, submit, text, err) : 0;

        if (dated != 0)
            return dated;
        if (notation_number(&style->notation, cell, text, err) < 0)
            return -1;
    }

    const char *number = *text ? *text : cell;

    if (*unit && !number[strspn(number, ".0123456789")]) {
        char *measure = g_strconcat(number, unit, NULL);

        g_free(*text);
        *text = measure;
    }
    return 0;
}

int job_cells_rewrite(struct cell_style *style, char **cells, struct error *err)
{
    int64_t submit = NEVER;

    for (int32_t column = COLUMN_SUBMIT; column < COLUMN_COUNT; column++) {
        if (!cells[column])
            continue;

        const bool number = column_is_number(column);
        char **text = &style->rewritten[column];

        /* In a column of names, NA may be one. */
        if ((number || column == COLUMN_NODES || column == COLUMN_OUTPUTS ||
             column == COLUMN_RERUNNABLE) &&
            column > COLUMN_RUNTIME && is_missing(cells[column])) {
            cells[column] = NULL;
        } else if (number) {
            g_clear_pointer(text, g_free);
            if (rewrite(style, (enum column)column, cells[column], &submit, text, err) < 0)
                return error_prefix(err, "%s: ", column_names[column]);
            cells[column] = *text ? *text : cells[column];
        }
    }
    if (style->others == 0 && cells[COLUMN_SUBMIT])
        observe_submit(style, cells[COLUMN_SUBMIT]);
    style->dates |= submit != NEVER;
    style->offsets |= submit == NEVER && cells[COLUMN_SUBMIT];
    if (style->dates && style->offsets)
        return error_set(err, ERR_INVALID, "submit: some rows have a date and some do not");
    return 0;
}
