#include "cmd/qsub/openpbs.h"

#include "cmd/common/openpbs.h"
#include "lib/base/openpbs.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int openpbs_load_script(struct job_request *request, struct script *script, struct error *err)
{
    const char *path = request->script;

    if (script_load(script, path, err) == 0)
        return 0;
    if (script->text && strspn(script->text, " \t\r\n") == script->length) {
        free(script->text);
        script->text = format_text("\n");
        script->length = 1;
        return 0;
    }
    if (path && strcmp(path, "-") != 0 && access(path, R_OK) < 0)
        snprintf(request->complaint, sizeof request->complaint, "script file:: %s",
                 strerror(errno));
    return -1;
}

void openpbs_add_origin(struct value *list, const struct submit_origin *origin)
{
    static const char *const copied[] = { "PBS_O_HOME", "PBS_O_LANG", "PBS_O_LOGNAME",
                                          "PBS_O_PATH", "PBS_O_MAIL", "PBS_O_SHELL",
                                          "PBS_O_TZ" };

    for (size_t i = 0; i < sizeof copied / sizeof *copied; i++)
        value_add_variable(list, copied[i], getenv(copied[i] + strlen("PBS_O_")));
    value_add_variable(list, "PBS_O_INTERACTIVE_AUTH_METHOD", "resvport");
    value_add_variable(list, "PBS_O_INTERACTIVE_ENCRYPT_METHOD", "");
    value_add_variable(list, "PBS_O_WORKDIR", origin->folder);
    value_add_variable(list, "PBS_O_SYSTEM", "Linux");
}

static void report_directive(const struct command *command, const struct script *script,
                             int32_t line)
{
    const char *text = script->text;

    for (; line > 1 && *text; text++)
        line -= *text == '\n';
    text += strspn(text, " \t");
    text += strcspn(text, " \t\n");
    text += strspn(text, " \t");
    command_say(command, "qsub: directive error: %.*s ", (int)strcspn(text, "\n"), text);
}

int openpbs_report(const struct command *command, const struct job_request *request,
                   const struct script *script, const struct error *err)
{
    const bool usage = err->code == ERR_USAGE;

    if (*request->complaint)
        command_say(command, "qsub: %s", request->complaint);
    else if (request->error_line)
        command_say(command, "qsub: %s:%d: %s", script->label, request->error_line, err->message);
    else if (!usage)
        command_say(command, "qsub: %s", err->message);
    if (usage && request->error_line) {
        report_directive(command, script, request->error_line);
        return EXIT_FAILURE;
    }
    if (usage) {
        fputs(openpbs_command_find("qsub")->usage, stderr);
        return EXIT_USAGE;
    }
    return err->pbs_code ? openpbs_error_number(err->pbs_code) % 256 : EXIT_FAILURE;
}
