#include "cmd/qsub/site_config.h"

#include "cmd/common/command.h"
#include "lib/base/units.h"
#include "lib/script/site_settings.h"
#include "lib/wire/locate.h"
#include "lib/wire/ownership.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define FILTER_REJECTS 255
#define FILTER_NOT_RUN 127

/* Whoever wrote the file chooses what runs as this user, so it must pass as the program does. */
static int resolve_filter(struct attribute_list *config, const char *folder, const char *path,
                          struct error *err)
{
    const char *given = attributes_value(config, "SUBMITFILTER", NULL);

    if (!given)
        return 0;

    char *program = *given == '/' ? format_text("%s", given) : format_text("%s/%s", folder, given);
    const bool sound = ownership_check(path, folder, TRUST_TO_SERVE, err) == 0 &&
                       ownership_check_program(program, err) == 0;

    need_memory(attributes_set(config, "SUBMITFILTER", NULL, program));
    free(program);
    return sound ? 0 : error_prefix(err, "the submit filter was not run: ");
}

int site_config_read(struct attribute_list *config, const char *server, struct error *err)
{
    struct location location;

    if (locate_system(server, &location, NULL) < 0 || location.port)
        return 0;

    char *path = format_text("%s/torque.cfg", location.folder);
    const bool sound = access(path, F_OK) < 0 ||
                       (ownership_check(path, location.folder, TRUST_TO_READ, err) == 0 &&
                        site_settings_load(config, path, err) == 0 &&
                        resolve_filter(config, location.folder, path, err) == 0);

    free(path);
    return sound ? 0 : -1;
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
    if (WIFEXITED(status) && WEXITSTATUS(status) == FILTER_REJECTS)
        return error_set(err, ERR_STATE,
                         "Your job has been administratively rejected by the queueing system.");
    if (status != 0 && !(result < 0 && err->code == ERR_LIMIT))
        return error_set(err, ERR_STATE,
                         "submit filter returned an error code, aborting job submission.");
    return result < 0 ? error_prefix(err, "after the submit filter %s, ", program) : 0;
}
