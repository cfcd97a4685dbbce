#include "workload/table/job_header.h"

#include <string.h>

#define SEPARATORS ",;\t|"
#define NO_BREAK_SPACE "\u00a0"

bool column_is_time(int32_t column)
{
    return column == COLUMN_SUBMIT || column == COLUMN_RUNTIME || column == COLUMN_WALLTIME ||
           column == COLUMN_DEADLINE || column == COLUMN_CHECKPOINT || column == COLUMN_CANCEL;
}

bool column_may_be_date(int32_t column)
{
    return column == COLUMN_SUBMIT || column == COLUMN_DEADLINE || column == COLUMN_CANCEL;
}

static bool column_is_size(int32_t column)
{
    return column == COLUMN_MEM || column == COLUMN_CHECKPOINT_SIZE;
}

bool column_is_number(int32_t column)
{
    return column_is_time(column) || column_is_size(column) || column == COLUMN_CORES ||
           column == COLUMN_PRIORITY;
}

static void simplify(const char *text, size_t length, char plain[TITLE_SIZE])
{
    size_t kept = 0;

    for (size_t i = 0; i < length && kept < TITLE_SIZE - 1; i++)
        if (!strchr(" \"'_-#.:()[]" NO_BREAK_SPACE, text[i]))
            plain[kept++] = g_ascii_tolower(text[i]);
    plain[kept] = '\0';
}

/* What follows the name, or NULL. */
static const char *after_name(const char *plain, const char *name)
{
    for (; *name; name++)
        if (*name != '_' && *name != *plain++)
            return NULL;
    return plain;
}

static struct title with_unit(int32_t column, const char *unit)
{
    struct title title = { .column = column };
    char one[TITLE_SIZE + 2];
    int64_t value;

    if (!*unit || (column_is_time(column) && (!strcmp(unit, "hhmmss") || !strcmp(unit, "utc"))))
        return title;
    g_snprintf(one, sizeof one, "1 %s", unit);
    if ((column_may_be_date(column) && !strcmp(unit, UNIT_SERIAL)) ||
        (column_is_time(column) && parse_time(one, &value, NULL) == 0) ||
        (column_is_size(column) && parse_size(one, &value, NULL) == 0))
        g_strlcpy(title.unit, unit, sizeof title.unit);
    else
        title.column = NONE;
    return title;
}

struct title title_read(const char *text, size_t length)
{
    struct title title = { .column = NONE };
    char plain[TITLE_SIZE] = "";

    simplify(text, length, plain);
    for (int32_t column = 0; column < COLUMN_COUNT && title.column == NONE; column++) {
        const char *unit = after_name(plain, column_names[column]);

        if (unit)
            title = with_unit(column, unit);
    }
    return title;
}

struct title title_read_unit(int32_t column, const char *text)
{
    char plain[TITLE_SIZE] = "";

    simplify(text, strlen(text), plain);
    return with_unit(column, plain);
}

/* Two known titles are enough, so that a missing column can be named; they must include a required
 * one, which a result table lacks. */
char header_separator(const char *line)
{
    for (const char *separator = SEPARATORS; *separator; separator++) {
        uint32_t known = 0;

        for (const char *cell = line; *cell;) {
            const char *end = strchrnul(cell, *separator);
            const int32_t column = title_read(cell, (size_t)(end - cell)).column;

            known |= column == NONE ? 0 : 1U << column;
            cell = *end ? end + 1 : end;
        }
        if (__builtin_popcount(known) >= 2 && __builtin_ctz(known) <= COLUMN_RUNTIME)
            return *separator;
    }
    return '\0';
}
