#include "cmd/qmgr/statement.h"

#include "cmd/common/command.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define SPACE " \t\r"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."

struct keyword {
    const char *word;
    int meaning;
};

static const struct keyword verbs[] = {
    { "active", MGR_CMD_ACTIVE }, { "create", MGR_CMD_CREATE }, { "delete", MGR_CMD_DELETE },
    { "set", MGR_CMD_SET },       { "unset", MGR_CMD_UNSET },   { "list", MGR_CMD_LIST },
    { "print", MGR_CMD_PRINT },   { "quit", VERB_QUIT },        { "exit", VERB_QUIT },
    { "help", VERB_HELP },        { "?", VERB_HELP },           { NULL, 0 },
};

static const struct keyword objects[] = {
    { "servers", MGR_OBJ_SERVER },
    { "queues", MGR_OBJ_QUEUE },
    { "nodes", MGR_OBJ_NODE },
    { "resources", OBJECT_RESOURCE },
    { NULL, 0 },
};

struct parser {
    struct statement *statement;
    const char *at;
};

const char *object_word(enum mgr_obj object)
{
    if (object == OBJECT_RESOURCE)
        return "resource";
    return object == MGR_OBJ_SERVER ? "server" : object == MGR_OBJ_QUEUE ? "queue" : "node";
}

static const char *after_space(const char *at)
{
    return at + strspn(at, SPACE);
}

static bool ends_statement(const char *at)
{
    return strchr(";#", *at);
}

static bool fail(struct parser *parser, const char *problem)
{
    parser->statement->problem = problem;
    parser->statement->mistake = (size_t)(parser->at - parser->statement->text);
    return false;
}

/* Any start of a keyword will do, in any letter case. */
static bool read_keyword(struct parser *parser, const struct keyword *keywords, const char *problem,
                         int *meaning)
{
    const size_t length = strcspn(parser->at, SPACE ";#");

    for (; length > 0 && keywords->word; keywords++) {
        if (strncasecmp(parser->at, keywords->word, length) == 0) {
            *meaning = keywords->meaning;
            parser->at = after_space(parser->at + length);
            return true;
        }
    }
    parser->statement->word_refused = length > 0;
    return fail(parser, length > 0 ? problem : "Syntax error - no object type given");
}

/* A name may hold a hyphen, but not that of -=. */
static size_t attribute_length(const char *at)
{
    const size_t length = strspn(at, NAME_CHARACTERS);

    return length > 0 && at[length - 1] == '-' && at[length] == '=' ? length - 1 : length;
}

static size_t operator_length(const char *at)
{
    return *at == '=' ? 1 : (*at == '+' || *at == '-') && at[1] == '=' ? 2 : 0;
}

static bool starts_assignment(const char *at)
{
    const size_t length = attribute_length(at);

    return length > 0 && operator_length(after_space(at + length)) > 0;
}

/* Moves on to the next entry of a list, if a comma says that there is one. */
static bool take_comma(struct parser *parser)
{
    parser->at = after_space(parser->at);
    if (*parser->at != ',')
        return false;
    parser->at = after_space(parser->at + 1);
    return true;
}

static bool read_names(struct parser *parser)
{
    do {
        const size_t length = strcspn(parser->at, SPACE ",;#=");

        if (length == 0)
            return fail(parser, "Syntax error - a name is missing");

        char *name = need_memory(strndup(parser->at, length));
        struct attribute *entry =
            need_memory(attributes_append(&parser->statement->names, name, NULL, ""));

        free(name);
        parser->at += length;
        entry->line = (int32_t)(parser->at - parser->statement->text);
    } while (take_comma(parser));
    parser->statement->names_last = ends_statement(parser->at);
    return true;
}

/* Within the quotes, two of them stand for one. */
static char *read_quoted(struct parser *parser)
{
    const char quote = *parser->at;
    const char *close = strchr(parser->at + 1, quote);

    while (close && close[1] == quote)
        close = strchr(close + 2, quote);
    if (!close) {
        fail(parser, "Syntax error - the quote is not closed");
        return NULL;
    }

    char *const value = need_memory(malloc((size_t)(close - parser->at)));
    char *end = value;

    for (const char *at = parser->at + 1; at < close; at += *at == quote ? 2 : 1)
        *end++ = *at;
    *end = '\0';
    parser->at = close + 1;
    return value;
}

/* It may hold spaces, as PBS Pro prints it, and any comma that no other assignment follows. */
static char *read_bare(struct parser *parser)
{
    const char *const start = parser->at;
    const char *end = start;

    for (const char *at = start; *at && *at != ';'; at++) {
        if ((*at == '#' && strchr(SPACE, at[-1])) ||
            (*at == ',' && starts_assignment(after_space(at + 1))))
            break;
        if (!strchr(SPACE, *at))
            end = at + 1;
    }
    parser->at = end;
    if (end > start && end[-1] != ',')
        return need_memory(strndup(start, (size_t)(end - start)));
    fail(parser, "Syntax error - a value is missing");
    return NULL;
}

/* dotted, which is NAME or NAME.RESOURCE, is cut up. */
static struct attribute *add_attribute(struct statement *statement, char *dotted, const char *value)
{
    const char *name = strsep(&dotted, ".");

    return need_memory(attributes_append(&statement->attributes, name, dotted, value));
}

static bool read_attribute(struct parser *parser, bool assigned)
{
    const char *const start = parser->at;
    const size_t length = attribute_length(start);
    const char *const sign = after_space(start + length);
    const char *const after_sign = sign + operator_length(sign);
    char *value = NULL;

    if (length == 0)
        return fail(parser, "Syntax error - an attribute is missing");
    parser->at = sign;
    if (assigned != (after_sign > sign))
        return fail(parser, assigned ? "Syntax error - expected =, += or -="
                                     : "Syntax error - this command takes no value");
    if (assigned) {
        parser->at = after_space(after_sign);
        value = *parser->at == '"' || *parser->at == '\'' ? read_quoted(parser) : read_bare(parser);
        if (!value)
            return false;
    }

    char *dotted = need_memory(strndup(start, length));
    struct attribute *item = add_attribute(parser->statement, dotted, value ? value : "");

    item->op = !assigned || *sign == '=' ? SET : *sign == '+' ? INCR_OLD : DECR;
    item->line = (int32_t)(after_sign - parser->statement->text);
    free(dotted);
    free(value);
    return true;
}

void statement_names_to_attributes(struct statement *statement)
{
    for (size_t i = 0; i < statement->names.count; i++)
        add_attribute(statement, statement->names.items[i].name, "")->line =
            statement->names.items[i].line;
    attributes_clear(&statement->names);
}

static bool read_operands(struct parser *parser)
{
    struct statement *statement = parser->statement;
    const int verb = statement->verb;
    const bool assigns = verb == MGR_CMD_CREATE || verb == MGR_CMD_SET;

    if (!ends_statement(parser->at) && !starts_assignment(parser->at) && !read_names(parser))
        return false;
    if (verb != MGR_CMD_DELETE && verb != MGR_CMD_ACTIVE && !ends_statement(parser->at)) {
        do
            if (!read_attribute(parser, assigns))
                return false;
        while (take_comma(parser));
    }
    if (!ends_statement(parser->at))
        return fail(parser, "Syntax error - expected a comma or the end");
    if (verb == MGR_CMD_UNSET && statement->names_last)
        statement_names_to_attributes(statement);
    if ((verb == MGR_CMD_SET || verb == MGR_CMD_UNSET) && statement->attributes.count == 0)
        return fail(parser, "Syntax error - an attribute is missing");
    if (verb == MGR_CMD_CREATE && statement->names.count == 0)
        return fail(parser, "Syntax error - a name is missing");
    return true;
}

static bool read_parts(struct parser *parser)
{
    struct statement *statement = parser->statement;
    int object = MGR_OBJ_NONE;

    if (ends_statement(parser->at))
        return true;
    if (!read_keyword(parser, verbs, "Illegal operation", &statement->verb))
        return false;
    if (statement->verb == VERB_HELP || statement->verb == VERB_QUIT) {
        parser->at += strcspn(parser->at, ";#");
        return true;
    }
    if (!read_keyword(parser, objects, "Illegal object type", &object))
        return false;
    statement->object = object;
    return read_operands(parser);
}

bool statement_read(struct statement *statement, const char **line)
{
    struct parser parser = { .statement = statement, .at = after_space(*line) };

    *statement = (struct statement){ .text = parser.at, .verb = VERB_NONE };

    const bool sound = read_parts(&parser);
    /* After a mistake there is no telling where the next statement starts. */
    const char *end = sound ? parser.at : strchr(parser.at, '\0');

    statement->length = (size_t)(end - statement->text);
    *line = *end == ';' ? end + 1 : strchr(end, '\0');
    return sound;
}

void statement_clear(struct statement *statement)
{
    attributes_clear(&statement->names);
    attributes_clear(&statement->attributes);
}
