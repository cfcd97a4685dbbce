#include "cmd/common/openpbs_output.h"

#include "cmd/common/printable.h"
#include "lib/script/job_values.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

enum openpbs_format openpbs_format_read(const struct command *command, const char *name)
{
    static const char *const names[] = {
        [FORMAT_TEXT] = "default", [FORMAT_DSV] = "dsv", [FORMAT_JSON] = "json"
    };

    for (enum openpbs_format format = FORMAT_TEXT; format <= FORMAT_JSON; format++)
        if (strcasecmp(name, names[format]) == 0)
            return format;
    command_usage(command, NULL);
}

void openpbs_cell(const char *value, int width, enum cut cut, const char *separator)
{
    char *const text = printable(value);
    char *last = text;
    char *end = text;
    int room = abs(width);

    for (; *end && (room > 0 || cut == CUT_NOTHING); room--)
        for (last = end++; continues_character(*end);)
            end++;
    if (*end && cut == CUT_WITH_STAR) {
        *last = '*';
        end = last + 1;
    }
    *end = '\0';
    room = room > 0 ? room : 0;
    printf("%*s%s%*s%s", width > 0 ? room : 0, "", text, width < 0 ? room : 0, "", separator);
    free(text);
}

void openpbs_dsv_field(const char *delimiter, const struct attrl *item, const char *value)
{
    char *const safe = printable(value);

    print_text(delimiter, item->name, item->resource ? "." : "=");
    if (item->resource)
        print_text("", item->resource, "=");
    for (const char *at = safe; *at; at++) {
        if (*delimiter && strncmp(at, delimiter, strlen(delimiter)) == 0)
            putchar('\\');
        putchar(*at);
    }
    free(safe);
}

void openpbs_json_add(json_t *members, const struct attrl *item, const char *value)
{
    json_t *typed = word_listed("Job_Name Account_Name project", item->name)
                        ? json_text(value)
                        : json_number_or_text(value);

    if (item->resource)
        json_put(json_group(members, item->name), item->resource, typed);
    else
        json_put(members, item->name, typed);
}

json_t *openpbs_json_begin(void)
{
    json_t *document = need_memory(json_object());

    json_put(document, "timestamp", json_integer(time(NULL)));
    json_put(document, "pbs_version", json_text(OPENPBS_VERSION));
    json_put(document, "pbs_server", json_text(command_server_name()));
    return document;
}

static void indent(int depth)
{
    for (; depth > 0; depth--)
        putchar('\t');
}

/* Scripts pick at this output line by line, so the tabs matter; Jansson indents with spaces. */
/* NOLINTNEXTLINE(misc-no-recursion): a document is four levels deep */
static void print_value(json_t *value, int depth)
{
    size_t left = json_object_size(value);
    const char *key;
    json_t *member;

    if (!json_is_object(value)) {
        json_dumpf(value, stdout, JSON_ENCODE_ANY);
        return;
    }
    puts("{");
    json_object_foreach(value, key, member)
    {
        json_t *name = json_text(key);

        indent(depth + 1);
        json_dumpf(name, stdout, JSON_ENCODE_ANY);
        json_decref(name);
        fputs(":\t", stdout);
        print_value(member, depth + 1);
        puts(--left ? "," : "");
    }
    indent(depth);
    putchar('}');
}

void openpbs_json_end(json_t *document)
{
    print_value(document, 0);
    putchar('\n');
    json_decref(document);
}
