#include "server/execute/spawn.h"

#include "batch/rules/account.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <unistd.h>

int spawn(char *const *words, int input, const int *sockets, int count, struct error *err)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t defaults;
    pid_t pid;

    posix_spawn_file_actions_init(&actions);
    if (input >= 0)
        posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    for (int i = 0; i < count; i++)
        posix_spawn_file_actions_adddup2(&actions, sockets[i], SPAWN_FIRST_SOCKET + i);
    posix_spawn_file_actions_addclosefrom_np(&actions, SPAWN_FIRST_SOCKET + count);
    sigemptyset(&defaults);
    sigaddset(&defaults, SIGCHLD);
    sigaddset(&defaults, SIGTERM);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &defaults);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF);

    const int cause = posix_spawnp(&pid, words[0], &actions, &attributes, words, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return cause ? error_set(err, ERR_SYSTEM, "cannot run %s: %s", words[0], g_strerror(cause)) : 0;
}

static G_NORETURN void run_as(const struct account *account, const char *user, const char *program,
                              char *const *words, int input)
{
    char *const variables[] = { g_strconcat("HOME=", account->home, NULL),
                                g_strconcat("USER=", user, NULL),
                                g_strconcat("LOGNAME=", user, NULL),
                                "PATH=/usr/local/bin:/usr/bin:/bin:/usr/sbin", NULL };
    const int nowhere = open("/dev/null", O_WRONLY);

    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    if (nowhere < 0 || setsid() < 0 || dup2(input, STDIN_FILENO) < 0 ||
        dup2(nowhere, STDOUT_FILENO) < 0 || dup2(nowhere, STDERR_FILENO) < 0)
        _exit(EXIT_FAILURE);
    closefrom(STDERR_FILENO + 1);
    if (account_become(account, NULL) == 0)
        execve(program, words, variables);
    _exit(EXIT_FAILURE);
}

/* The user could stop the child, so the server does not wait to hear whether it has started. */
int spawn_as(const char *user, char *const *words, int input, struct error *err)
{
    if (!account_is_other(user))
        return spawn(words, input, NULL, 0, err);

    g_auto(account_t) account = { 0 };
    g_autofree char *program = g_find_program_in_path(words[0]);

    if (account_find(&account, user, NULL, err) < 0)
        return error_prefix(err, "cannot run %s: ", words[0]);
    if (!program || account_file_size(&account, program) < 0)
        return error_set(err, ERR_SYSTEM, "cannot run %s: %s finds no such program", words[0],
                         user);

    const pid_t child = fork();
    if (child == 0)
        run_as(&account, user, program, words, input);
    return child < 0 ? error_set(err, ERR_SYSTEM, "cannot run %s: %s", words[0], g_strerror(errno))
                     : 0;
}
