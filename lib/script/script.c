#include "lib/script/script.h"

#include "lib/base/plain_text.h"

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BYTE_ORDER_MARK "\ufeff"
/* Later bytes may be anything: some scripts carry an archive. */
#define TEXT_PROBE_BYTES 50

static int cannot_load(const struct script *script, struct error *err)
{
    return error_set(err, ERR_SYSTEM, "script file '%s' cannot be loaded - %s", script->label,
                     strerror(errno));
}

static int read_all(struct script *script, FILE *stream, struct error *err)
{
    /* Pages that are never written cost nothing. */
    char *text = malloc(SCRIPT_MAX_BYTES + 2);

    if (!text)
        return cannot_load(script, err);
    free(script->text);
    script->text = text;
    script->length = fread(text, 1, SCRIPT_MAX_BYTES + 1, stream);
    text[script->length] = '\0';
    if (ferror(stream))
        return cannot_load(script, err);
    if (script->length > SCRIPT_MAX_BYTES)
        return error_set(err, ERR_LIMIT, "script file '%s' is over the limit of %d MiB",
                         script->label, SCRIPT_MAX_BYTES >> 20);
    return 0;
}

/* The end of the first line that has a CR, among the comments and the first command; or NULL. Later
 * ones may be meant, as in a here-document. */
static const char *find_foreign_end(const char *text)
{
    for (;;) {
        const char *end = text + strcspn(text, "\r\n");

        if (*end == '\r')
            return end;
        if (!*end || !strchr("#\n", text[strspn(text, " \t")]))
            return NULL;
        text = end + 1;
    }
}

size_t script_normalise(char *text, size_t length)
{
    const size_t mark = strlen(BYTE_ORDER_MARK);
    const size_t start = strncmp(text, BYTE_ORDER_MARK, mark) == 0 ? mark : 0;
    const char *foreign = find_foreign_end(text + start);
    const bool returns_only =
        foreign && foreign == strpbrk(text, "\r\n") && foreign[strspn(foreign, "\r")] != '\n';
    size_t kept = 0;

    for (size_t i = start; i < length; i++) {
        while (foreign && text[i] == '\n' && kept > 0 && text[kept - 1] == '\r')
            kept--;
        if (returns_only && text[i] == '\r' && text[i + 1] != '\n')
            text[kept++] = '\n';
        else
            text[kept++] = text[i];
    }
    if (foreign && kept > 0 && text[kept - 1] == '\r')
        text[kept - 1] = '\n';
    text[kept] = '\0';
    return kept;
}

/* A payload after the commands may hold NULs. One in a comment would hide the directives below. */
static bool nul_hides_directive(const struct script *script, size_t nul)
{
    const char *newline = strrchr(script->text, '\n');

    return *(newline ? newline + 1 : script->text) == '#' &&
           memmem(script->text + nul, script->length - nul, "\n#PBS", strlen("\n#PBS"));
}

int script_reread(struct script *script, FILE *stream, struct error *err)
{
    const char *label = script->label;

    if (read_all(script, stream, err) < 0)
        return -1;

    const size_t text_length = strlen(script->text);

    if (text_length < script->length && text_length < TEXT_PROBE_BYTES)
        return error_set(err, ERR_INVALID, "script file '%s' is " NOT_TEXT, label);
    if (nul_hides_directive(script, text_length))
        return error_set(err, ERR_INVALID, "script file '%s' has a NUL byte among its directives",
                         label);
    script->length = script_normalise(script->text, script->length);
    if (strspn(script->text, " \t\r\n") == script->length)
        return error_set(err, ERR_INVALID, "script file '%s' is empty", label);
    return 0;
}

int script_load(struct script *script, const char *path, struct error *err)
{
    const bool piped = !path || strcmp(path, "-") == 0;
    const char *label = piped ? "STDIN" : path;
    const char *slash = strrchr(label, '/');

    *script = (struct script){ .label = label, .name = slash ? slash + 1 : label };

    FILE *stream = piped ? stdin : fopen(path, "re");

    if (!stream)
        return cannot_load(script, err);

    const int result = script_reread(script, stream, err);

    if (!piped)
        fclose(stream);
    return result;
}

void script_clear(struct script *script)
{
    free(script->text);
    *script = (struct script){ 0 };
}
