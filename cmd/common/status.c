#include "cmd/common/status.h"

#include "cmd/common/printable.h"
#include "lib/base/units.h"
#include "lib/script/job_values.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define ELLIPSIS "..."

const char *status_value(const struct batch_status *object, const char *name, const char *resource)
{
    for (const struct attrl *item = object->attribs; item; item = item->next)
        if (*item->name == *name && strcmp(item->name, name) == 0 &&
            strcmp(item->resource ? item->resource : "", resource ? resource : "") == 0)
            return item->value;
    return NULL;
}

const char *status_dated_value(const struct attrl *item, char date[DATE_SIZE])
{
    static const char dates[] = "ctime etime mtime qtime start_time comp_time Execution_Time "
                                "stime obittime last_state_change_time last_used_time";
    /* A job's dates are mostly the same. */
    static int64_t last_seconds = -1;
    static char last_date[DATE_SIZE];
    int64_t seconds;
    struct tm local;

    if (!isdigit((unsigned char)*item->value) || !word_listed(dates, item->name) ||
        parse_integer(item->value, 0, INT64_MAX, &seconds, NULL) < 0)
        return item->value;
    if (seconds != last_seconds) {
        if (!localtime_r(&(time_t){ seconds }, &local) ||
            !strftime(date, DATE_SIZE, "%a %b %e %H:%M:%S %Y", &local))
            return item->value;
        last_seconds = seconds;
        memcpy(last_date, date, DATE_SIZE);
    }
    return memcpy(date, last_date, DATE_SIZE);
}

size_t print_attribute_name(const char *before, const struct attrl *item, const char *after)
{
    const size_t length = print_text(before, item->name, item->resource ? "." : after);

    return item->resource ? length + print_text("", item->resource, after) : length;
}

bool list_has(const char *list, const char *item)
{
    const size_t length = strlen(item);

    for (; list; list = strchr(list, ',')) {
        list += *list == ',';
        if (strcspn(list, ",") == length && strncmp(list, item, length) == 0)
            return true;
    }
    return false;
}

static size_t count_characters(const char *text)
{
    size_t count = 0;

    for (; *text; text++)
        count += !continues_character(*text);
    return count;
}

static char *skip_characters(char *text, size_t count)
{
    for (; count > 0; count--)
        do
            text++;
        while (continues_character(*text));
    return text;
}

/* printf would take a third of a long listing's time. */
static void put_padded(size_t before, const char *text, size_t after)
{
    for (; before > 0; before--)
        putchar_unlocked(' ');
    for (; *text; text++)
        putchar_unlocked(*text);
    for (; after > 0; after--)
        putchar_unlocked(' ');
}

void print_cell(const char *value, size_t width, enum fit fit, const char *separator)
{
    char *text = printable(value && *value ? value : "--");
    const size_t count = count_characters(text);
    const size_t padding = count < width ? width - count : 0;

    for (char *space = strchr(text, ' '); space; space = strchr(space, ' '))
        *space = '_';
    if (count > width && fit == FIT_START)
        *skip_characters(text, width) = '\0';
    if (count > width && fit == FIT_END) {
        put_padded(0, ELLIPSIS, 0);
        put_padded(0, skip_characters(text, count - width + strlen(ELLIPSIS)), 0);
    } else if (fit == FIT_WHOLE_RIGHT) {
        put_padded(padding, text, 0);
    } else {
        put_padded(0, text, padding);
    }
    put_padded(0, separator, 0);
    free(text);
}
