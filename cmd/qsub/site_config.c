#include "cmd/qsub/site_config.h"

#include "lib/base/descriptors.h"
#include "lib/base/units.h"
#include "lib/wire/client.h"
#include "lib/wire/locate.h"
#include "lib/wire/qsub_settings.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define FILTER_REJECTS 255

int site_config_read(struct attribute_list *config, const char *server, struct error *err)
{
    struct location location;

    if (locate_system(server, &location, NULL) < 0 || location.port)
        return 0;
    return qsub_settings_read(config, location.folder, err);
}

/* Any other server ignores the extension, and gives the one attribute. */
int site_config_fetch(struct attribute_list *config, const struct command *command,
                      struct error *err)
{
    struct batch_status *server = pbs_statserver(
        command->connection, &(struct attrl){ .name = "server_state" }, QSUB_SETTINGS);

    if (!server && pbs_errno != PBSE_NONE)
        return error_set_pbs(err, pbs_errno, "submit error (%s)", command_cause(command));
    for (const struct attrl *item = server ? server->attribs : NULL; item; item = item->next)
        if (strcmp(item->name, QSUB_SETTINGS) == 0 && item->resource)
            need_memory(attributes_set(config, item->resource, NULL, item->value));
    pbs_statfree(server);

    const char *fault = attributes_value(config, QSUB_SETTINGS_FAULT, NULL);
    return fault ? error_set(err, ERR_STATE, "%s", fault) : 0;
}

bool site_config_is(const struct attribute_list *config, const char *name, bool value)
{
    const char *given = attributes_value(config, name, NULL);
    int64_t flag;

    return given && parse_flag(given, &flag, NULL) == 0 && flag == value;
}

/* The script is in a file, so that neither side waits for the other to read. */
static _Noreturn void become_filter(const char *program, char **words, const struct script *script,
                                    int output)
{
    FILE *input = fdopen(memfd_create("script", MFD_CLOEXEC), "w");

    words[0] = (char *)program;
    if (input && fwrite(script->text, 1, script->length, input) == script->length &&
        fflush(input) == 0 && lseek(fileno(input), 0, SEEK_SET) == 0 &&
        dup2(fileno(input), STDIN_FILENO) >= 0 && dup2(output, STDOUT_FILENO) >= 0)
        execvp(program, words);
    fprintf(stderr, "qsub: cannot run %s: %s\n", program, strerror(errno));
    _exit(FILTER_NOT_RUN);
}

/* result is that of reading what the filter printed. */
static int judge(const char *program, int status, int result, struct error *err)
{
    if (WIFEXITED(status) && WEXITSTATUS(status) == FILTER_REJECTS)
        return error_set(err, ERR_STATE,
                         "Your job has been administratively rejected by the queueing system.");
    if (status != 0 && !(result < 0 && err->code == ERR_LIMIT))
        return error_set(err, ERR_STATE,
                         "submit filter returned an error code, aborting job submission.");
    return result < 0 ? error_prefix(err, "after the submit filter %s, ", program) : 0;
}

int submit_filter_apply(const char *program, char **words, struct script *script, struct error *err)
{
    int ends[2];
    int status = 0;

    signal(SIGCHLD, SIG_DFL); /* if it is ignored, the verdict is lost */

    const pid_t child = pipe2(ends, O_CLOEXEC) < 0 ? -1 : fork();

    if (child < 0)
        return error_set(err, ERR_SYSTEM, "cannot run %s: %s", program, strerror(errno));
    if (child == 0)
        become_filter(program, words, script, ends[1]);
    close(ends[1]);

    FILE *output = need_memory(fdopen(ends[0], "r"));
    const int result = script_reread(script, output, err);

    fclose(output);
    waitpid(child, &status, 0);
    return judge(program, status, result, err);
}

static void describe_submission(struct attribute_list *list, char *const *words,
                                const struct script *script)
{
    FILE *text = need_memory(fmemopen(script->text, script->length, "r"));
    char *folder = getcwd(NULL, 0);

    while (*++words)
        need_memory(attributes_append(list, FILTER_WORD, NULL, *words));
    need_memory(attributes_append(list, FILTER_FOLDER, NULL, folder ? folder : ""));
    need_memory(filter_add_bytes(list, FILTER_SCRIPT, text) ? list : NULL);
    fclose(text);
    free(folder);
}

static int take_outcome(const char *program, const struct attribute_list *outcome,
                        struct script *script, struct error *err)
{
    const char *status = attributes_value(outcome, FILTER_STATUS, NULL);
    FILE *errors = need_memory(filter_open_bytes(outcome, FILTER_ERRORS));
    FILE *output = need_memory(filter_open_bytes(outcome, FILTER_SCRIPT));
    const int result = script_reread(script, output, err);

    copy_to_end(fileno(errors), STDERR_FILENO);
    fclose(errors);
    fclose(output);
    return judge(program, status ? (int)strtol(status, NULL, 10) : -1, result, err);
}

int submit_filter_ask(const char *server, const char *program, char **words, struct script *script,
                      struct error *err)
{
    struct client *client = client_connect(*server ? server : NULL, err);
    struct attribute_list submission = { 0 };
    struct batch_reply reply = { 0 };

    describe_submission(&submission, words, script);

    int result = client ? client_control(client, FILTER_COMMAND, &submission, &reply, err) : -1;
    if (result == 0)
        result = take_outcome(program,
                              reply.objects.count ? &reply.objects.items->attributes
                                                  : &(struct attribute_list){ 0 },
                              script, err);
    batch_reply_clear(&reply);
    attributes_clear(&submission);
    client_disconnect(client);
    return result;
}
