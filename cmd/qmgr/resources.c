#include "cmd/qmgr/resources.h"

#include "cmd/common/printable.h"
#include "cmd/common/status.h"
#include "lib/script/job_values.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TYPE "resource_type"
#define FLAG "resource_flag"

bool resources_own(const char *attribute)
{
    return word_listed(TYPE " " FLAG, attribute);
}

static struct batch_status *fetch(const struct command *command)
{
    return pbs_statserver(command->connection, NULL, NULL);
}

static void refuse(struct command *command, const char *name, int32_t code, const char *why)
{
    command_say(command, "qmgr obj=%s svr=default: %s", name, why);
    command_note_failure(command, code);
}

static void show_one(int verb, const char *name, const char *type, const char *flag)
{
    char *safe = printable(name);

    if (verb == MGR_CMD_LIST)
        printf("Resource %s\n", safe);
    else
        printf("#\n# Create and define resource %s\n#\ncreate resource %s\n", safe, safe);
    for (int i = 0; i < (flag ? 2 : 1); i++) {
        if (verb == MGR_CMD_LIST)
            fputs("    ", stdout);
        else
            printf("set resource %s ", safe);
        print_text(i ? "flag = " : "type = ", i ? flag : type, "\n");
    }
    if (verb == MGR_CMD_LIST)
        putchar('\n');
    free(safe);
}

bool resources_display(const struct batch_status *server, int verb, const char *name)
{
    bool any = false;

    for (const struct attrl *item = server ? server->attribs : NULL; item; item = item->next) {
        if (strcmp(item->name, TYPE) != 0 || (*name && strcmp(item->resource, name) != 0))
            continue;
        if (!any && verb == MGR_CMD_PRINT)
            puts("#\n# Create resources and set their properties.\n#");
        show_one(verb, item->resource, item->value, status_value(server, FLAG, item->resource));
        any = true;
    }
    return any;
}

void resources_show(struct command *command, int verb, const char *name)
{
    struct batch_status *server = fetch(command);

    if (!resources_display(server, verb, name) && *name)
        refuse(command, name, PBSE_UNKRESC, "Unknown resource");
    pbs_statfree(server);
}

/* False for an attribute that a resource does not have. */
static bool translate(const struct statement *statement, const char *name,
                      struct attribute_list *changes)
{
    if (statement->verb == MGR_CMD_CREATE || statement->verb == MGR_CMD_DELETE)
        need_memory(attributes_set(changes, TYPE, name, "string"));
    if (statement->verb == MGR_CMD_DELETE)
        need_memory(attributes_set(changes, FLAG, name, ""));
    for (size_t i = 0; i < statement->attributes.count; i++) {
        const struct attribute *item = &statement->attributes.items[i];
        const bool is_type = strcmp(item->name, "type") == 0;

        if (is_type ? statement->verb == MGR_CMD_UNSET : strcmp(item->name, "flag") != 0)
            return false;
        need_memory(attributes_set(changes, is_type ? TYPE : FLAG, name, item->value));
    }
    return true;
}

void resources_change(struct command *command, const struct statement *statement, const char *name)
{
    struct batch_status *server = fetch(command);
    const bool exists = server && status_value(server, TYPE, name);
    const bool sets = statement->verb == MGR_CMD_CREATE || statement->verb == MGR_CMD_SET;
    struct attribute_list changes = { 0 };
    const bool sound = translate(statement, name, &changes);
    void *linked = linked_attributes(&changes);

    if (exists && statement->verb == MGR_CMD_CREATE)
        refuse(command, name, PBSE_DUPLIST, "Duplicate entry in list");
    else if (!exists && statement->verb != MGR_CMD_CREATE)
        refuse(command, name, PBSE_UNKRESC, "Unknown resource");
    else if (!sound)
        refuse(command, name, PBSE_NOATTR, "a resource has a type, and may have a flag");
    else if (pbs_manager(command->connection, sets ? MGR_CMD_SET : MGR_CMD_UNSET, MGR_OBJ_SERVER,
                         "", linked, NULL) != 0)
        refuse(command, name, pbs_errno, command_cause(command));
    free(linked);
    attributes_clear(&changes);
    pbs_statfree(server);
}
