/* OpenPBS's qstat -f: every attribute, as text, as a delimited line or as JSON. */
#include "cmd/qstat/openpbs_formats.h"

#include "cmd/common/printable.h"
#include "cmd/common/status.h"
#include "cmd/qstat/formats.h"
#include "lib/base/variables.h"

#include <stdlib.h>
#include <string.h>

#define WRAP_COLUMN 78

static const char *const titles[] = {
    [MGR_OBJ_SERVER] = "Server: ", [MGR_OBJ_QUEUE] = "Queue: ", [MGR_OBJ_JOB] = "Job Id: "
};

static void print_lines(const struct openpbs_view *view, const struct batch_status *object)
{
    print_text(titles[view->kind], object->name, "\n");
    for (const struct attrl *item = object->attribs; item; item = item->next) {
        char date[DATE_SIZE];
        char *value = printable(status_dated_value(item, date));
        const size_t column = print_attribute_name("    ", item, " = ");

        if (view->given['w'])
            fputs(value, stdout);
        else
            print_wrapped(value, column, WRAP_COLUMN);
        putchar('\n');
        free(value);
    }
    putchar('\n');
}

static void print_delimited(const struct openpbs_view *view, const struct batch_status *object)
{
    char date[DATE_SIZE];

    print_text(titles[view->kind], object->name, "");
    for (const struct attrl *item = object->attribs; item; item = item->next)
        openpbs_dsv_field(view->delimiter, item, status_dated_value(item, date));
    putchar('\n');
}

static void add_variables(json_t *variables, const char *list)
{
    char *const entry = need_memory(malloc(strlen(list) + 1));

    while (variable_read(&list, entry)) {
        char *value = entry;
        const char *name = strsep(&value, "=");

        json_put(variables, name, json_number_or_text(value ? value : ""));
    }
    free(entry);
}

static void add_json(const struct openpbs_view *view, const struct batch_status *object)
{
    static const char *const collections[] = {
        [MGR_OBJ_SERVER] = "Server", [MGR_OBJ_QUEUE] = "Queue", [MGR_OBJ_JOB] = "Jobs"
    };
    json_t *members = need_memory(json_object());
    char date[DATE_SIZE];

    for (const struct attrl *item = object->attribs; item; item = item->next) {
        if (strcmp(item->name, ATTR_v) == 0)
            add_variables(json_group(members, ATTR_v), item->value);
        else
            openpbs_json_add(members, item, status_dated_value(item, date));
    }
    json_put(json_group(view->document, collections[view->kind]), object->name, members);
}

void openpbs_print_full(struct openpbs_view *view, const struct batch_status *list)
{
    for (; list; list = list->next) {
        if (view->format == FORMAT_JSON)
            add_json(view, list);
        else if (view->format == FORMAT_DSV)
            print_delimited(view, list);
        else
            print_lines(view, list);
    }
}
