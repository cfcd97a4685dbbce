#include "lib/base/variables.h"

#include <string.h>

void variable_write(FILE *list, const char *name, const char *value)
{
    fprintf(list, "%s=", name);
    for (size_t backslashes = 0;; value++) {
        if (*value == ',' || !*value)
            for (backslashes += *value == ','; backslashes > 0; backslashes--)
                fputc('\\', list);
        if (!*value)
            return;
        fputc(*value, list);
        backslashes = *value == '\\' ? backslashes + 1 : 0;
    }
}

bool variable_read(const char **list, char *entry)
{
    const char *next = *list;

    if (!*next)
        return false;
    for (;;) {
        const size_t run = strspn(next, "\\");
        const bool escapes = next[run] == ',' || !next[run];
        const size_t kept = escapes ? (run + !next[run]) / 2 : run;

        memset(entry, '\\', kept);
        entry += kept;
        next += run;
        if (!*next || (*next == ',' && run % 2 == 0))
            break;
        *entry++ = *next++;
    }
    *entry = '\0';
    *list = next + (*next == ',');
    return true;
}
