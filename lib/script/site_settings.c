#include "lib/script/site_settings.h"

#include "lib/base/plain_text.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BYTE_ORDER_MARK "\ufeff"
#define BLANKS " \t\r\n"
#define SETTINGS_MAX 1000

static int add_line(struct attribute_list *settings, char *line, struct error *err)
{
    char *end = line + strcspn(line, "#");

    while (end > line && strchr(BLANKS, end[-1]))
        end--;
    *end = '\0';

    char *value = line + strspn(line, BLANKS);
    char *name = strsep(&value, BLANKS "=");

    for (char *c = name; *c; c++)
        *c = (char)toupper((unsigned char)*c);
    if (settings->count == SETTINGS_MAX)
        return error_set(err, ERR_LIMIT, "there are more than %d settings", SETTINGS_MAX);
    if (*name &&
        !attributes_set(settings, name, NULL, value ? value + strspn(value, BLANKS "=") : ""))
        return error_set(err, ERR_SYSTEM, "out of memory");
    return 0;
}

int site_settings_load(struct attribute_list *settings, const char *path, struct error *err)
{
    FILE *stream = fopen(path, "re");
    char *line = NULL;
    size_t room = 0;
    int result = 0;
    int number = 0;

    for (ssize_t length; stream && result == 0 && (length = getline(&line, &room, stream)) > 0;) {
        const size_t mark = strlen(BYTE_ORDER_MARK);
        char *rest = line + (strncmp(line, BYTE_ORDER_MARK, mark) == 0 ? mark : 0);

        number++;
        if (strlen(line) < (size_t)length)
            result = error_set(err, ERR_INVALID, "it is " NOT_TEXT);
        /* A carriage return ends a line by itself too. */
        while (result == 0 && rest)
            result = add_line(settings, strsep(&rest, "\r"), err);
    }
    if (result < 0)
        error_prefix(err, "%s:%d: ", path, number);
    else if (!stream || ferror(stream))
        result = error_set(err, ERR_SYSTEM, "cannot read %s: %s", path, strerror(errno));
    if (stream)
        fclose(stream);
    free(line);
    return result;
}
