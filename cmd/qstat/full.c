/* qstat -f: every attribute, as "name = value". */
#include "cmd/qstat/formats.h"

#include "cmd/common/printable.h"
#include "cmd/common/status.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WRAP_COLUMN 77
#define TAB_WIDTH 8

/* Returns the column after the piece. */
static size_t print_folded(const char *piece, size_t column, size_t limit)
{
    for (; *piece; piece++) {
        putchar(*piece);
        if (++column > limit && !continues_character(piece[1])) {
            fputs("\n\t", stdout);
            column = TAB_WIDTH;
        }
    }
    return column;
}

void print_wrapped(char *value, size_t column, size_t limit)
{
    char *rest = NULL;
    const char *const first = strtok_r(value, ",", &rest);

    for (const char *piece = first; piece; piece = strtok_r(NULL, ",", &rest)) {
        if (piece != first)
            putchar(',');
        if (column + strlen(piece) < limit) {
            fputs(piece, stdout);
            column += strlen(piece);
        } else if (piece == first) {
            column = print_folded(piece, column, limit);
        } else {
            fputs("\n\t", stdout);
            column = print_folded(piece, TAB_WIDTH + 1, limit);
        }
    }
}

static void print_attribute(const struct view *view, const struct attrl *item)
{
    char date[DATE_SIZE];
    char *value =
        printable(view->kind == MGR_OBJ_JOB ? status_dated_value(item, date) : item->value);
    const size_t column = print_attribute_name("    ", item, " = ");

    if (view->one_line)
        fputs(value, stdout);
    else
        print_wrapped(value, column, WRAP_COLUMN);
    putchar('\n');
    free(value);
}

static void print_object(struct view *view, const struct batch_status *object)
{
    static const char *const titles[] = {
        [MGR_OBJ_SERVER] = "Server: ", [MGR_OBJ_QUEUE] = "Queue: ", [MGR_OBJ_JOB] = "Job Id: "
    };

    print_text(titles[view->kind], object->name, "\n");
    for (const struct attrl *item = object->attribs; item; item = item->next)
        if (strcmp(item->name, ATTR_execport) != 0)
            print_attribute(view, item);
    putchar('\n');
}

const struct format format_full = { .print = print_object };
