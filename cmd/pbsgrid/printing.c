#include "cmd/pbsgrid/printing.h"

#include <stdio.h>

/* Enough for a time to the microsecond, and few enough to print 0.1 as such. */
#define SECONDS_DIGITS 15

void say(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    g_autofree char *raw = g_strdup_vprintf(format, args);
    va_end(args);

    g_autofree char *text = escape_controls(raw);

    puts(text);
}

void print_table(const struct text_table *table)
{
    g_autoptr(GString) text = g_string_new(NULL);

    text_table_write(table, text);
    fputs(text->str, stdout);
}

void print_json(json_t *json)
{
    json_dumpf(json, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(SECONDS_DIGITS));
    putchar('\n');
    json_decref(json);
}
