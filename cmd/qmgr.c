/* qmgr - creates, changes and shows queues, nodes and the server's settings. */
#include "cmd/common/printable.h"
#include "cmd/qmgr/execute.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define LINE_MAX_BYTES (1 << 20)

#define LANGUAGE \
    "COMMAND OBJECT [NAME[@SERVER],...] [ATTRIBUTE[.RESOURCE] [{= | += | -=} VALUE],...]\n" \
    "  create, delete  make or remove queues, nodes or resources\n" \
    "  set, unset      change attributes\n" \
    "  list            show attributes\n" \
    "  print           show the statements that would set them\n" \
    "  active          choose the objects that a statement without names means\n" \
    "  help, quit      show this, or stop\n" \
    "OBJECT is server, queue, node or resource. Any start of these words will do, as in: p s\n" \
    "@SERVER alone is all its queues or nodes; :PROPERTY is the nodes that have it.\n" \
    "; separates statements, # starts a comment, and \\ at the end continues a line.\n"

static const char help[] = "usage: qmgr [-a] [-c STATEMENTS] [-e] [-n] [-z] [SERVER]...\n"
                           "  -a  stop at the first failure\n"
                           "  -c  run these, and not standard input\n"
                           "  -e  echo each statement\n"
                           "  -n  only check the syntax\n"
                           "  -z  print no errors\n\n" LANGUAGE;

struct session {
    struct qmgr qmgr;
    bool abort, echo, check_only, prompt, numbered, ended;
    size_t lines_read;
};

static void run_statement(struct session *session, const char **line)
{
    struct statement statement;
    const bool sound = statement_read(&statement, line);

    if (session->echo && (!sound || statement.verb != VERB_NONE)) {
        char *text = need_memory(strndup(statement.text, statement.length));

        print_text("", text, "\n");
        free(text);
    }
    if (!sound)
        report_mistake(&session->qmgr, &statement);
    else if (statement.verb == VERB_QUIT)
        session->ended = true;
    else if (statement.verb == VERB_HELP)
        fputs(LANGUAGE, stdout);
    else if (statement.verb != VERB_NONE && !session->check_only)
        execute(&session->qmgr, &statement);
    session->ended |= session->abort && session->qmgr.command.status != 0;
    statement_clear(&statement);
}

/* Reads a line, with those that continue it, into LINE_MAX_BYTES. Returns false at the end. */
static bool read_line(struct session *session, FILE *input, char *line)
{
    size_t length = 0;
    int byte;

    while ((byte = getc(input)) != EOF) {
        if (byte == '\0' || length == LINE_MAX_BYTES - 1) {
            command_fail(&session->qmgr.command, 0, "line %zu %s", session->lines_read + 1,
                         byte ? "is longer than 1 MiB" : "has a NUL byte: this is not plain text");
            return false;
        }
        if (byte != '\n') {
            line[length++] = (char)byte;
            if (length == strlen(BYTE_ORDER_MARK) && memcmp(line, BYTE_ORDER_MARK, length) == 0)
                length = 0;
            continue;
        }
        session->lines_read++;
        length -= length > 0 && line[length - 1] == '\r';
        /* As in a shell, a line of comment cannot swallow the next. */
        if (length == 0 || line[length - 1] != '\\' || line[strspn(line, " \t")] == '#')
            break;
        length--;
    }
    line[length] = '\0';
    if (ferror(input))
        command_fail(&session->qmgr.command, 0, "cannot read the input: %s", strerror(errno));
    return !ferror(input) && (byte != EOF || length > 0);
}

static void run_input(struct session *session, FILE *input)
{
    char *const line = need_memory(malloc(LINE_MAX_BYTES));

    while (!session->ended) {
        const char *rest = line;

        if (session->prompt)
            fputs("Qmgr: ", stdout);
        /* A program at the other end of a pipe may wait for one answer before it goes on. */
        fflush(stdout);
        session->qmgr.line = session->numbered ? session->lines_read + 1 : 0;
        if (!read_line(session, input, line))
            break;
        while (*rest && !session->ended)
            run_statement(session, &rest);
    }
    free(line);
}

static void run_text(struct session *session, char *text)
{
    FILE *input = need_memory(fmemopen(text, strlen(text), "r"));

    run_input(session, input);
    fclose(input);
}

int main(int argc, char *argv[])
{
    struct session session = { .qmgr.command = {
                                   .name = "qmgr",
                                   .options = ":ac:enz",
                                   .usage = "Usage: qmgr [-a] [-c command] [-e] [-n] [-z] "
                                            "[server...]\n",
                                   .help = help,
                                   .refusal_status = 2,
                                   .outage_status = 3,
                               } };
    struct command *command = &session.qmgr.command;
    struct attribute_list *servers = &session.qmgr.active[MGR_OBJ_SERVER];
    char *text = NULL;

    for (int option; (option = command_next_option(command, argc, argv)) != -1;) {
        if (option == 'c' && text)
            command_usage(command, "give -c once, with ; between the statements");
        text = option == 'c' ? optarg : text;
        session.abort |= option == 'a';
        session.echo |= option == 'e';
        session.check_only |= option == 'n';
        command->quiet |= option == 'z';
    }
    for (int i = optind; i < argc || servers->count == 0; i++)
        need_memory(attributes_append(servers, i < argc ? argv[i] : "", NULL, ""));
    session.prompt = !text && isatty(STDIN_FILENO);
    session.numbered = !text && !session.prompt;
    if (text)
        run_text(&session, text);
    else
        run_input(&session, stdin);
    for (int kind = 0; kind <= MGR_OBJ_NODE; kind++)
        attributes_clear(&session.qmgr.active[kind]);
    return command_finish(command);
}
