#include "cmd/qsub/program.h"

#include "cmd/common/command.h"
#include "cmd/common/job_attributes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static bool is_binary(const char *path)
{
    struct stat status;
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
    char start[sizeof "\177ELF"] = "";
    const bool binary = file && fgets(start, sizeof start, file) && strcmp(start, "\177ELF") == 0;

    if (file)
        fclose(file);
    return binary;
}

bool program_is_given(struct job_request *request)
{
    if (request->program_words == 1 && command_dialect() == DIALECT_TORQUE &&
        !is_binary(*request->program)) {
        request->script = *request->program;
        request->program_words = 0;
    }
    return request->program_words > 0;
}

static void put_quoted(FILE *text, const char *before, const char *word)
{
    fprintf(text, "%s'", before);
    for (; *word; word++)
        fputs(*word == '\'' ? "'\\''" : (char[]){ *word, '\0' }, text);
    fputc('\'', text);
}

static void put_element(FILE *text, const char *name, const char *word)
{
    fprintf(text, "<jsdl-hpcpa:%s>", name);
    for (; *word; word++)
        fputs(*word == '<'   ? "&lt;"
              : *word == '>' ? "&gt;"
              : *word == '&' ? "&amp;"
                             : (char[]){ *word, '\0' },
              text);
    fprintf(text, "</jsdl-hpcpa:%s>", name);
}

/* As in PBS Pro, PATH is not searched, and a program that cannot be run gives 254. */
static void write_script(const struct job_request *request, struct script *script)
{
    *script = (struct script){ .label = "STDIN", .name = "STDIN" };

    FILE *text = need_memory(open_memstream(&script->text, &script->length));

    fputs("#!/bin/sh\nset --\n", text);
    put_quoted(text, strchr(*request->program, '/') ? "set -- " : "set -- ./", *request->program);
    for (size_t i = 1; i < request->program_words; i++)
        put_quoted(text, " ", request->program[i]);
    fputs("\n[ -f \"$1\" ] && [ -x \"$1\" ] && exec \"$@\"\n", text);
    if (command_is_openpbs()) {
        fputs("why='No such file or directory'; [ -e \"$1\" ] && why='Permission denied'\n", text);
        put_quoted(text, "printf 'pbs_mom, exec of %s failed with error: %s\\n' ",
                   *request->program);
        fputs(" \"$why\"", text);
    } else {
        fputs("printf 'PBS: cannot run %s: there is no such program, and PATH is not searched\\n' "
              "\"$1\"",
              text);
    }
    fputs(" >&2\nexit 254\n", text);
    if (fclose(text) != 0)
        need_memory(NULL);
}

void program_prepare(struct job_request *request, struct script *script)
{
    struct value value;

    write_script(request, script);
    value_open(&value);
    put_element(value.stream, "Executable", *request->program);
    value_close(&value, &request->attributes, "executable");
    value_open(&value);
    for (size_t i = 1; i < request->program_words; i++)
        put_element(value.stream, "Argument", request->program[i]);
    value_close(&value, &request->attributes, "argument_list");
}
