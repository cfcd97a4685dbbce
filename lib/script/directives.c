#include "lib/script/directives.h"

#include "lib/base/typography.h"

#include <stdlib.h>
#include <string.h>

#define BLANKS " \t\r\f\v"

struct scanner {
    const char *prefix;
    const char *at;
    int32_t line;
    /* The present directive's words. One byte more than the limit ends the last. */
    char bytes[DIRECTIVE_MAX_BYTES + 1];
    char *words[DIRECTIVE_MAX_BYTES + 1];
    size_t used, count;
    bool in_word;
};

static bool ends_line(char c)
{
    return c == '\n' || c == '\0';
}

static const char *skip_blanks(const char *text)
{
    return text + strspn(text, BLANKS);
}

/* What follows the prefix, or NULL if the line is no directive. #PBS_NAME=x is a comment. */
static const char *after_prefix(const char *line, const char *prefix)
{
    line = skip_blanks(line);
    if (strncmp(line, prefix, strlen(prefix)) != 0)
        return NULL;
    line += strlen(prefix);
    return ends_line(*line) || strchr(BLANKS "-", *line) || lookalike_at(line) ? line : NULL;
}

static void begin_word(struct scanner *scanner)
{
    if (!scanner->in_word)
        scanner->words[scanner->count++] = scanner->bytes + scanner->used;
    scanner->in_word = true;
}

static void end_word(struct scanner *scanner)
{
    if (scanner->in_word)
        scanner->bytes[scanner->used++] = '\0';
    scanner->in_word = false;
}

static void add_byte(struct scanner *scanner, char byte)
{
    begin_word(scanner);
    scanner->bytes[scanner->used++] = byte;
}

/* Passes a backslash that ends its line, and the next line's prefix if it repeats it. */
static bool join_next_line(struct scanner *scanner)
{
    if (*scanner->at != '\\')
        return false;

    const char *end = skip_blanks(scanner->at + 1);

    if (!ends_line(*end))
        return false;
    scanner->at = *end ? end + 1 : end;
    scanner->line += *end != '\0';

    const char *rest = after_prefix(scanner->at, scanner->prefix);

    if (rest)
        scanner->at = *skip_blanks(rest) == '-' ? rest : skip_blanks(rest);
    return true;
}

/* Takes one character outside quotes. Returns the quote that it opens, 0 for none, or -1. */
static int read_bare(struct scanner *scanner, struct error *err)
{
    const struct lookalike *found = lookalike_at(scanner->at);
    const char c = *scanner->at++;

    /* A dash may be part of a name or path; where it is not, its option says so. */
    if (found && found->plain != '-')
        return lookalike_refuse(found, err);
    if (c == '"' || c == '\'') {
        begin_word(scanner);
        return c;
    }
    if (c == '#' && !scanner->in_word)
        scanner->at = strchrnul(scanner->at, '\n');
    else if (strchr(BLANKS, c))
        end_word(scanner);
    else if (c == '\\')
        add_byte(scanner, *scanner->at++);
    else
        add_byte(scanner, c);
    return 0;
}

static int split_words(struct scanner *scanner, struct error *err)
{
    int quote = 0;

    scanner->used = scanner->count = 0;
    while (quote >= 0 && !ends_line(*scanner->at)) {
        if (scanner->used >= DIRECTIVE_MAX_BYTES)
            return error_set(err, ERR_LIMIT, "a directive may have at most %d bytes",
                             DIRECTIVE_MAX_BYTES);
        if (join_next_line(scanner))
            continue;
        if (!quote) {
            quote = read_bare(scanner, err);
        } else if (*scanner->at == quote) {
            quote = 0;
            scanner->at++;
        } else {
            add_byte(scanner, *scanner->at++);
        }
    }
    end_word(scanner);
    return quote > 0 ? error_set(err, ERR_INVALID, "unmatched %c: close the quote", quote) : quote;
}

static void next_line(struct scanner *scanner)
{
    scanner->at = strchrnul(scanner->at, '\n');
    scanner->at += *scanner->at != '\0';
    scanner->line++;
}

static bool is_command(const char *line)
{
    const char first = *skip_blanks(line);

    return *line != ':' && first != '#' && !ends_line(first);
}

static void warn_of_late_directives(struct job_request *request, struct scanner *scanner)
{
    const int32_t command = scanner->line;

    for (; *scanner->at; next_line(scanner))
        if (after_prefix(scanner->at, scanner->prefix))
            job_request_warn(request, scanner->line,
                             "directive ignored: it comes after the first command, on line %d",
                             command);
}

static int read_header(struct job_request *request, struct scanner *scanner, struct error *err)
{
    for (; *scanner->at; next_line(scanner)) {
        const char *rest = after_prefix(scanner->at, scanner->prefix);
        const struct lookalike *indent = lookalike_at(skip_blanks(scanner->at));
        const int32_t line = scanner->line;

        request->error_line = line;
        /* It would pass for a command, and silently end the directives. */
        if (indent && indent->plain == ' ')
            return lookalike_refuse(indent, err);
        if (!rest && is_command(scanner->at))
            break;
        if (!rest)
            continue;
        scanner->at = rest;
        if (split_words(scanner, err) < 0 ||
            job_request_read(request, scanner->words, scanner->count, line, err) < 0)
            return -1;
    }
    request->error_line = 0;
    warn_of_late_directives(request, scanner);
    return 0;
}

int directives_read(struct job_request *request, const char *text, struct error *err)
{
    const char *prefix = attributes_value(&request->settings, SETTING_PREFIX, NULL);

    if (prefix && !*prefix)
        return 0;

    struct scanner *scanner = calloc(1, sizeof *scanner);

    if (!scanner)
        return error_set(err, ERR_SYSTEM, "out of memory");
    scanner->prefix = prefix ? prefix : "#PBS";
    scanner->at = text;
    scanner->line = 1;

    const int result = read_header(request, scanner, err);

    free(scanner);
    return result;
}
