/* qstat -F dsv: every attribute of an object on one line. */
#include "cmd/qstat/formats.h"

#include "cmd/common/printable.h"
#include "cmd/common/status.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A backslash goes before a delimiter within the value. */
static void print_value(const char *value, const char *delimiter)
{
    char *safe = printable(value);

    for (const char *at = safe; *at; at++) {
        if (*delimiter && strncmp(at, delimiter, strlen(delimiter)) == 0)
            putchar('\\');
        putchar(*at);
    }
    free(safe);
}

static void print_line(struct view *view, const struct batch_status *object)
{
    static const char *const titles[] = {
        [MGR_OBJ_SERVER] = "Server: ", [MGR_OBJ_QUEUE] = "Queue: ", [MGR_OBJ_JOB] = "Job Id: "
    };
    char date[DATE_SIZE];

    print_text(titles[view->kind], object->name, "");
    for (const struct attrl *item = object->attribs; item; item = item->next) {
        print_attribute_name(view->delimiter, item, "=");
        print_value(view->kind == MGR_OBJ_JOB ? status_dated_value(item, date) : item->value,
                    view->delimiter);
    }
    putchar('\n');
}

const struct format format_dsv = { .print = print_line };
