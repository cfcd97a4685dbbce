#include "server/execute/spawn.h"

#include <glib.h>
#include <signal.h>
#include <spawn.h>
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
