/* submit_filter.c - torque.cfg, for a qsub that comes by a port or by TLS. The filter runs here, so
 * that no client has to run what a server sends it. */
#include "batch/rules/account.h"
#include "lib/base/pbs_error.h"
#include "lib/script/script.h"
#include "lib/wire/qsub_settings.h"
#include "server/requests/exchange.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define STREAMS 3

static int read_settings(struct attribute_list *settings, struct error *err)
{
    g_autofree char *folder = g_get_current_dir();

    return qsub_settings_read(settings, folder, err);
}

/* SERVERHOST is for a qsub that has yet to choose its server. */
void add_qsub_settings(struct attribute_list *list)
{
    g_auto(attribute_list_t) settings = { 0 };
    struct error err;

    if (read_settings(&settings, &err) < 0) {
        list_add(list, QSUB_SETTINGS, QSUB_SETTINGS_FAULT, err.message);
        return;
    }
    attributes_remove(&settings, "SERVERHOST", NULL);
    for (size_t i = 0; i < settings.count; i++)
        list_add(list, QSUB_SETTINGS, settings.items[i].name, settings.items[i].value);
}

static GStrv list_words(const struct attribute_list *given, const char *program)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();

    g_strv_builder_add(words, program);
    for (size_t i = 0; i < given->count; i++)
        if (strcmp(given->items[i].name, FILTER_WORD) == 0)
            g_strv_builder_add(words, given->items[i].value);
    return g_strv_builder_end(words);
}

/* A server with root runs it as the user, who may be unable to reach it by its path. Only then does
 * it start in the folder that the user names. */
static G_NORETURN void become_filter(const struct exchange *exchange, const char *program,
                                     FILE *const *streams)
{
    const char *user = exchange->caller.name;
    const bool as_user = account_is_other(user);
    const int handle = fcntl(open(program, O_PATH | O_CLOEXEC), F_DUPFD, STREAMS);
    const rlim_t most = SCRIPT_MAX + 1;
    struct account account = { .home = (char *)g_get_home_dir() };
    struct error err;

    for (int i = 0; i < STREAMS; i++)
        if (dup2(fileno(streams[i]), i) < 0)
            _exit(FILTER_NOT_RUN);
    if (as_user &&
        (account_find(&account, user, NULL, &err) < 0 || account_become(&account, &err) < 0)) {
        dprintf(STDERR_FILENO, "qsub: cannot run %s: %s\n", program, err.message);
        _exit(FILTER_NOT_RUN);
    }

    char *const variables[] = { g_strconcat("HOME=", account.home, NULL),
                                g_strconcat("USER=", user, NULL),
                                g_strconcat("LOGNAME=", user, NULL),
                                "PATH=/usr/local/bin:/usr/bin:/bin", NULL };
    const char *path = access(program, F_OK) == 0 ? program : g_strdup_printf("/dev/fd/%d", handle);

    if (!(as_user || exchange->caller.uid == geteuid()) ||
        chdir(exchange_argument(exchange, FILTER_FOLDER)) < 0)
        if (chdir("/") < 0)
            _exit(FILTER_NOT_RUN);
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){ most, most });
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    execvpe(path, list_words(&exchange->request->attributes, program), variables);
    dprintf(STDERR_FILENO, "qsub: cannot run %s: %s\n", program, g_strerror(errno));
    _exit(FILTER_NOT_RUN);
}

static int run_filter(const struct exchange *exchange, const char *program, FILE *const *streams,
                      struct attribute_list *outcome, struct error *err)
{
    int status = 0;

    signal(SIGCHLD, SIG_DFL);

    const pid_t child = streams[0] && streams[1] && streams[2] ? fork() : -1;
    if (child == 0)
        become_filter(exchange, program, streams);
    if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0)
        return error_set(err, ERR_SYSTEM, "cannot run %s: %s", program, g_strerror(errno));
    rewind(streams[STDOUT_FILENO]);
    rewind(streams[STDERR_FILENO]);
    list_add_number(outcome, FILTER_STATUS, NULL, status);
    return filter_add_bytes(outcome, FILTER_SCRIPT, streams[STDOUT_FILENO]) &&
                   filter_add_bytes(outcome, FILTER_ERRORS, streams[STDERR_FILENO])
               ? 0
               : error_set(err, ERR_SYSTEM, "out of memory");
}

int answer_filter(struct exchange *exchange, struct error *err)
{
    g_auto(attribute_list_t) settings = { 0 };
    g_auto(attribute_list_t) outcome = { 0 };

    if (read_settings(&settings, err) < 0)
        return -1;

    const char *program = attributes_value(&settings, QSUB_FILTER, NULL);
    if (!program)
        return error_set_pbs(err, PBSE_BADSTATE, "the submit filter has just been removed");

    FILE *const streams[STREAMS] = {
        filter_open_bytes(&exchange->request->attributes, FILTER_SCRIPT),
        filter_open_bytes(&outcome, FILTER_SCRIPT), filter_open_bytes(&outcome, FILTER_ERRORS)
    };
    const int result = run_filter(exchange, program, streams, &outcome, err);

    for (int i = 0; i < STREAMS; i++)
        if (streams[i])
            fclose(streams[i]);
    if (result < 0)
        return -1;

    struct batch_status_writer writer =
        batch_status_begin(exchange->out, exchange->request->version);

    batch_status_add(&writer, BATCH_OBJECT_SERVER, exchange->system->setup.name, &outcome);
    return batch_status_end(&writer, err);
}
