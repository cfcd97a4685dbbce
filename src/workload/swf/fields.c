#include "workload/swf/fields.h"

#include "text/spreadsheet.h"

#include <glib.h>
#include <string.h>

static bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

/* As a spreadsheet or a data frame saves a trace. */
static void blank_out(char *line, char separator)
{
    for (; *line && *line != '{'; line++)
        if (*line == separator || *line == '"')
            *line = ' ';
}

void fields_split(struct fields *fields, char *line)
{
    const char *end = line;
    int32_t count = 0;

    while (g_ascii_isdigit(*end) || *end == '"')
        end++;
    if (*end == ',' || *end == ';')
        blank_out(line, *end);
    while (count < FIELD_MAX) {
        while (is_blank(*line))
            line++;
        if (!*line)
            break;
        fields->words[count++] = line;
        while ((unsigned char)*line > ' ' || (*line && !is_blank(*line)))
            line++;
        if (*line)
            *line++ = '\0';
    }
    fields->count = count;
}

bool fields_are_numbers(const struct fields *fields, int32_t first, int32_t end)
{
    for (int32_t i = first; i < end; i++)
        if (fields->words[i][strspn(fields->words[i], "-.0123456789eE+")])
            return false;
    return true;
}

bool fields_are_job(const char *line)
{
    g_autofree char *copy = g_strdup(line);
    struct fields fields;

    fields_split(&fields, g_strchug(copy));
    return fields.count >= FIELD_COUNT && fields_are_numbers(&fields, 0, FIELD_COUNT);
}

/* R writes 100000 as 1e+05. */
int fields_fraction(const struct fields *fields, enum field field, int64_t *value,
                    struct error *err)
{
    const char *word = fields->words[field];
    const char *text = word + (*word == '-');
    g_autofree char *plain = NULL;

    notation_number(&(struct notation){ .decimal_point = true }, text, &plain, NULL);
    if (text[strspn(text, ".0123456789eE+-")] || strpbrk(plain ? plain : text, "eE+-") ||
        parse_time(plain ? plain : text, value, NULL) < 0)
        return error_set(err, ERR_INVALID, "field %d is \"%s\", which is not a number in range",
                         (int)field + 1, word);
    if (*word == '-')
        *value = -1;
    return 0;
}
