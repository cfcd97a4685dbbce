#include "lib/base/job_id.h"

#include "lib/base/units.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#define SPACE " \t\r\n"
#define NUMBER_DIGITS_MAX 18

static bool take_number(const char **text, int64_t *number)
{
    const size_t digits = strspn(*text, "0123456789");

    if (digits == 0 || digits > NUMBER_DIGITS_MAX)
        return false;
    *number = 0;
    for (size_t i = 0; i < digits; i++)
        *number = *number * 10 + (*(*text)++ - '0');
    return true;
}

static bool take(const char **text, char expected)
{
    if (**text != expected)
        return false;
    (*text)++;
    return true;
}

static bool take_span(const char **text, size_t length, char *copy, size_t size)
{
    if (length >= size)
        return false;
    memcpy(copy, *text, length);
    copy[length] = '\0';
    *text += length;
    return true;
}

static bool take_index(const char **text, int64_t *index)
{
    *index = JOB_ID_NO_INDEX;
    if (!take(text, '['))
        return true;
    *index = JOB_ID_WHOLE_ARRAY;
    return take(text, ']') || (take_number(text, index) && take(text, ']'));
}

/* The rest of an operand: nothing, or @SERVER, which as a path may have spaces inside. */
static bool take_server(const char *text, char server[PATH_MAX])
{
    const bool present = take(&text, '@');
    size_t length = strlen(text);

    while (length > 0 && strchr(SPACE, text[length - 1]))
        length--;
    return present == (length > 0) && take_span(&text, length, server, PATH_MAX);
}

int job_id_parse(const char *text, struct job_id *id, struct error *err)
{
    const char *rest = text + strspn(text, SPACE);
    bool sound = take_number(&rest, &id->number) && take_index(&rest, &id->index);

    id->suffix[0] = '\0';
    if (sound && take(&rest, '.'))
        sound = take_span(&rest, strcspn(rest, "@" SPACE), id->suffix, sizeof id->suffix);
    if (!sound || !take_server(rest, id->server))
        return error_set(err, ERR_INVALID, "illegally formed job identifier: %s", text);
    return 0;
}

void job_id_format(const struct job_id *id, const char *server_name, char text[JOB_ID_SIZE])
{
    const char *suffix = id->suffix[0] ? id->suffix : server_name;
    char *at = print_integer(text, id->number);

    if (id->index != JOB_ID_NO_INDEX) {
        *at++ = '[';
        if (id->index != JOB_ID_WHOLE_ARRAY)
            at = print_integer(at, id->index);
        *at++ = ']';
    }
    if (*suffix)
        *at++ = '.';
    at = mempcpy(at, suffix, strnlen(suffix, JOB_ID_SIZE - 1 - (size_t)(at - text)));
    *at = '\0';
}

int destination_parse(const char *text, struct destination *destination, struct error *err)
{
    const char *rest = text + strspn(text, SPACE);

    if (!take_span(&rest, strcspn(rest, "@" SPACE), destination->queue,
                   sizeof destination->queue) ||
        !take_server(rest, destination->server))
        return error_set(err, ERR_INVALID, "illegally formed destination: %s", text);
    return 0;
}
