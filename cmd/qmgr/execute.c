#include "cmd/qmgr/execute.h"

#include "cmd/qmgr/display.h"

#include "cmd/qmgr/resources.h"
#include "lib/base/openpbs.h"
#include "lib/wire/batch.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DEFAULT_SERVER "default"

/* One object of a statement. An empty name is the server itself, or all queues or nodes. */
struct target {
    struct qmgr *qmgr;
    struct statement *statement;
    const char *server;
    char *name;
};

struct place {
    char text[32];
};

static struct place place_of(const struct qmgr *qmgr)
{
    struct place place = { "" };

    if (qmgr->line)
        snprintf(place.text, sizeof place.text, " (line %zu)", qmgr->line);
    return place;
}

void report_mistake(struct qmgr *qmgr, const struct statement *statement)
{
    const struct command *command = &qmgr->command;
    const char *word = statement->text + statement->mistake;

    if (statement->word_refused) {
        command_say(command, "qmgr: %s: %.*s%s", statement->problem, (int)strcspn(word, " \t;#"),
                    word, place_of(qmgr).text);
        command_say(command, "Try 'help' if you are having trouble.");
    } else {
        command_say(command, "qmgr: %s%s", statement->problem, place_of(qmgr).text);
        command_say(command, "%.*s", (int)statement->length, statement->text);
        command_say(command, "%*s^", (int)statement->mistake, "");
    }
    qmgr->command.status = EXIT_USAGE;
}

/* The attribute that the server did not know, whose name is the detail of its refusal. */
static const struct attribute *unknown_attribute(const struct attribute_list *attributes,
                                                 const char *cause)
{
    if (pbs_errno != PBSE_NOATTR && pbs_errno != PBSE_UNKNODEATR)
        return NULL;
    if (attributes->count == 1)
        return attributes->items;
    return attributes_find(attributes, batch_refusal_detail(cause), NULL);
}

/* Torque's qmgr knows the attributes itself. Ours leaves that to the server, but keeps the words.
 */
static void report_refusal(const struct target *target, const char *name)
{
    struct command *command = &target->qmgr->command;
    const char *cause = command_cause(command);
    const struct attribute *unknown = unknown_attribute(&target->statement->attributes, cause);

    if (unknown && !command_is_openpbs()) {
        target->statement->problem = "Syntax error - cannot locate attribute";
        target->statement->mistake = (size_t)unknown->line;
        report_mistake(target->qmgr, target->statement);
        return;
    }
    command_say(command, "qmgr obj=%s svr=%s: %s%s", name,
                *target->server ? target->server : DEFAULT_SERVER, cause,
                place_of(target->qmgr).text);
    if (command_is_openpbs())
        command_say(command, "qmgr: Error (%d) returned from server",
                    openpbs_error_number(pbs_errno));
    command_note_failure(command, pbs_errno);
}

/* NULL, with the failure reported, unless pbs_errno is 0. */
static struct batch_status *fetch(const struct target *target, enum mgr_obj kind,
                                  struct attrl *wanted)
{
    const int connection = target->qmgr->command.connection;
    char *view = command_is_openpbs() ? OPENPBS_VIEW OPENPBS_RESOURCES : NULL;
    struct batch_status *objects = kind == MGR_OBJ_SERVER ? pbs_statserver(connection, wanted, view)
                                   : kind == MGR_OBJ_QUEUE
                                       ? pbs_statque(connection, target->name, wanted, view)
                                       : pbs_statnode(connection, target->name, wanted, view);

    if (pbs_errno != PBSE_NONE)
        report_refusal(target, target->name);
    return objects;
}

static void show(const struct target *target, enum mgr_obj kind, struct attrl *wanted)
{
    struct batch_status *objects = fetch(target, kind, wanted);

    (target->statement->verb == MGR_CMD_LIST ? display_list : display_print)(objects, kind);
    pbs_statfree(objects);
}

/* Torque asks for the queues first, but they may use the resources that the server declares. */
static void print_whole_server(const struct target *target)
{
    struct batch_status *queues = fetch(target, MGR_OBJ_QUEUE, NULL);
    struct batch_status *server = fetch(target, MGR_OBJ_SERVER, NULL);

    resources_display(server, MGR_CMD_PRINT, "");
    display_print(queues, MGR_OBJ_QUEUE);
    display_print(server, MGR_OBJ_SERVER);
    pbs_statfree(queues);
    pbs_statfree(server);
}

static void change(const struct target *target, char *name, struct attropl *attributes)
{
    const struct command *command = &target->qmgr->command;

    if (pbs_manager(command->connection, target->statement->verb, target->statement->object, name,
                    attributes, NULL) != 0)
        report_refusal(target, name);
    else if (pbs_geterrmsg(command->connection))
        command_say(command, "qmgr: %s%s", pbs_geterrmsg(command->connection),
                    place_of(target->qmgr).text);
}

static void change_all(const struct target *target, struct attropl *attributes)
{
    struct batch_status *objects = fetch(target, target->statement->object, NULL);

    for (const struct batch_status *object = objects; object; object = object->next)
        change(target, object->name, attributes);
    pbs_statfree(objects);
}

static const char *address_of(const char *server)
{
    server += *server == '@';
    return strcmp(server, DEFAULT_SERVER) == 0 ? "" : server;
}

static void act_on(struct qmgr *qmgr, struct statement *statement, const char *server, char *name)
{
    const struct target target = { qmgr, statement, address_of(server), name };
    const int verb = statement->verb;
    const enum mgr_obj kind = statement->object;

    if (!command_connect(&qmgr->command, target.server)) {
        qmgr->command.status = qmgr->command.outage_status;
        return;
    }

    void *attributes = linked_attributes(&statement->attributes);

    if (verb == MGR_CMD_PRINT && kind == MGR_OBJ_SERVER && !attributes)
        print_whole_server(&target);
    else if (kind == OBJECT_RESOURCE && (verb == MGR_CMD_LIST || verb == MGR_CMD_PRINT))
        resources_show(&qmgr->command, verb, name);
    else if (kind == OBJECT_RESOURCE)
        resources_change(&qmgr->command, statement, name);
    else if (verb == MGR_CMD_LIST || verb == MGR_CMD_PRINT)
        show(&target, kind, attributes);
    else if (kind != MGR_OBJ_SERVER && verb != MGR_CMD_CREATE && (!*name || *name == ':'))
        change_all(&target, attributes);
    else
        change(&target, name, attributes);
    free(attributes);
}

/* given is NAME, which is looked for at each active server, or [NAME]@SERVER. */
static void act_on_named(struct qmgr *qmgr, struct statement *statement, const char *given)
{
    const struct attribute_list *servers = &qmgr->active[MGR_OBJ_SERVER];
    const char *server = strchr(given, '@');
    char *name = need_memory(strndup(given, strcspn(given, "@")));

    if (statement->object == MGR_OBJ_SERVER)
        act_on(qmgr, statement, given, "");
    else if (server)
        act_on(qmgr, statement, server, name);
    else
        for (size_t i = 0; i < servers->count; i++)
            act_on(qmgr, statement, servers->items[i].name, name);
    free(name);
}

static void activate(struct qmgr *qmgr, struct statement *statement)
{
    struct attribute_list *active = &qmgr->active[statement->object];

    if (statement->names.count > 0) {
        attributes_clear(active);
        *active = statement->names;
        statement->names = (struct attribute_list){ 0 };
        return;
    }
    printf("Active %ss:\n", object_word(statement->object));
    for (size_t i = 0; i < active->count; i++)
        printf("%s\n", *active->items[i].name ? active->items[i].name : DEFAULT_SERVER);
}

static bool same_host(const char *a, const char *b)
{
    const size_t length = strcspn(a, ".");

    return length == strcspn(b, ".") && strncmp(a, b, length) == 0;
}

/* In "list server WORD", the word is a server if it looks like an address, or is the name of the
 * active one; else it is an attribute. */
static bool names_server(struct qmgr *qmgr, const char *word)
{
    const char *active = address_of(qmgr->active[MGR_OBJ_SERVER].items[0].name);

    if (strpbrk(word, "/:@") || !*address_of(word))
        return true;
    if (!command_connect(&qmgr->command, active))
        return false;

    /* Over TCP, only the server knows its name. */
    struct batch_status *server =
        pbs_statserver(qmgr->command.connection, &(struct attrl){ .name = ATTR_pbsversion }, NULL);
    const bool named = same_host(word, pbs_server) || (server && same_host(word, server->name));

    pbs_statfree(server);
    return named;
}

void execute(struct qmgr *qmgr, struct statement *statement)
{
    const bool shows = statement->verb == MGR_CMD_LIST || statement->verb == MGR_CMD_PRINT;

    if (statement->verb == MGR_CMD_ACTIVE) {
        activate(qmgr, statement);
        return;
    }
    if (shows && statement->object == MGR_OBJ_SERVER && statement->names_last &&
        !names_server(qmgr, statement->names.items[0].name))
        statement_names_to_attributes(statement);

    const struct attribute_list *names =
        statement->names.count ? &statement->names : &qmgr->active[statement->object];

    for (size_t i = 0; i < names->count; i++)
        act_on_named(qmgr, statement, names->items[i].name);
    if (names->count > 0)
        return;
    if (shows) {
        act_on_named(qmgr, statement, "");
        return;
    }
    command_say(&qmgr->command, "No Active %s, nothing done.%s",
                statement->object == MGR_OBJ_QUEUE  ? "Queues"
                : statement->object == MGR_OBJ_NODE ? "Nodes"
                                                    : "Resources",
                place_of(qmgr).text);
    qmgr->command.status = EXIT_USAGE;
}
