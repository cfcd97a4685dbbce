#include "cmd/qmgr/display.h"

#include "cmd/common/command.h"
#include "cmd/common/printable.h"
#include "cmd/common/status.h"
#include "cmd/qmgr/resources.h"
#include "cmd/qmgr/statement.h"
#include "lib/script/job_values.h"
#include "lib/wire/reservation_request.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LINE_WIDTH 80
#define TAB_WIDTH 8

/* What a server only reports, and what Torque leaves out of a node's statements. */
static const char unprinted[] =
    "server_state total_jobs state_count resources_assigned pbs_version net_counter mtime "
    "power_state jobs mom_service_port mom_manager_port gpu_status mic_status total_sockets "
    "total_numa_nodes total_cores total_threads dedicated_sockets dedicated_numa_nodes "
    "dedicated_cores dedicated_threads joined";
static const char unprinted_by_openpbs[] =
    "server_host license_count Mom ntype pcpus license last_state_change_time last_used_time resv";

/* The attributes that += can extend, an entry at a time. */
static const char lists[] =
    "acl_hosts acl_users acl_groups acl_roots acl_users_hosts acl_groups_hosts managers operators "
    "submit_hosts authorized_users route_destinations disallowed_types extra_resc properties state "
    "status";

/* A line is broken after a comma, and goes on under the value's start. */
static void list_attribute(const struct attrl *item)
{
    char date[DATE_SIZE];
    char *const value = printable(status_dated_value(item, date));
    const size_t indent = command_is_openpbs()
                              ? print_attribute_name("    ", item, " = ")
                              : print_attribute_name("\t", item, " = ") - 1 + TAB_WIDTH;
    size_t column = indent;

    for (const char *piece = value; *piece;) {
        size_t length = strcspn(piece, ",");

        if (piece > value && column + length >= LINE_WIDTH) {
            printf("\n%*s", (int)indent, "");
            column = indent;
        }
        length += piece[length] == ',';
        column += fwrite(piece, 1, length, stdout);
        piece += length;
    }
    putchar('\n');
    free(value);
}

void display_list(const struct batch_status *objects, enum mgr_obj kind)
{
    const char *word = object_word(kind);

    for (; objects; objects = objects->next) {
        printf("%c%s", toupper(*word), word + 1);
        print_text(" ", objects->name, "\n");
        for (const struct attrl *item = objects->attribs; item; item = item->next)
            if (!resources_own(item->name))
                list_attribute(item);
        putchar('\n');
    }
}

static bool needs_quotes(const char *value)
{
    return !*value || strpbrk(value, ",;#\"'") || *value == ' ' ||
           strchr(" \\", value[strlen(value) - 1]);
}

static void print_quoted(const char *value)
{
    putchar('"');
    for (; *value; value++) {
        if (*value == '"')
            putchar('"');
        putchar(*value);
    }
    puts("\"");
}

static void print_statements(const struct batch_status *object, enum mgr_obj kind,
                             const struct attrl *item)
{
    char *const value = printable(item->value);
    const char *const separators = word_listed(lists, item->name) ? "," : "";
    /* Torque prints a node's status bare, though it cannot be read back. */
    const bool bare = strcmp(item->name, ATTR_NODE_status) == 0;
    char *rest = value;

    for (const char *entry; (entry = strsep(&rest, separators));) {
        printf("set %s ", object_word(kind));
        if (kind != MGR_OBJ_SERVER)
            print_text("", object->name, " ");
        print_attribute_name("", item, entry == value ? " = " : " += ");
        if (!bare && needs_quotes(entry))
            print_quoted(entry);
        else
            puts(entry);
    }
    free(value);
}

static bool is_printed(const struct attrl *item)
{
    if (command_is_openpbs() && (word_listed(unprinted_by_openpbs, item->name) ||
                                 strcmp(item->value, "default_shared") == 0))
        return false;
    return !word_listed(unprinted, item->name);
}

void display_print(const struct batch_status *objects, enum mgr_obj kind)
{
    static const char *const headings[] = {
        [MGR_OBJ_SERVER] = "Set server attributes.",
        [MGR_OBJ_QUEUE] = "Create queues and set their attributes.",
        [MGR_OBJ_NODE] = "Create nodes and set their properties.",
    };

    if (objects)
        printf("#\n# %s\n#\n", headings[kind]);
    for (; objects; objects = objects->next) {
        /* No statement could make such a queue again. */
        if (kind == MGR_OBJ_QUEUE && status_value(objects, QUEUE_RESERVATION, NULL))
            continue;
        if (kind != MGR_OBJ_SERVER) {
            printf("#\n# Create and define %s", object_word(kind));
            print_text(" ", objects->name, "\n#\n");
            printf("create %s", object_word(kind));
            print_text(" ", objects->name, "\n");
        }
        for (const struct attrl *item = objects->attribs; item; item = item->next)
            if (is_printed(item) && !resources_own(item->name))
                print_statements(objects, kind, item);
    }
}
