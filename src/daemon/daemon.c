#include "daemon/daemon.h"

#include "live/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* The daemon writes one byte here when it is ready. */
#define READY_FD 3

static struct inheritance inheritance = { RLIM_INFINITY, S_IWGRP | S_IWOTH };

void daemon_prepare(void)
{
    struct rlimit files;
    int fd;

    do
        fd = open("/dev/null", O_RDWR);
    while (fd >= 0 && fd <= STDERR_FILENO);
    if (fd >= 0)
        close(fd);
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        inheritance.file_limit = files.rlim_cur;
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
    }
    inheritance.umask = umask(0);
    umask(inheritance.umask);
    signal(SIGPIPE, SIG_IGN);
}

struct inheritance daemon_inheritance(void)
{
    return inheritance;
}

unsigned daemon_file_limit(void)
{
    return (unsigned)getdtablesize();
}

static int system_failure(const char *action, struct error *err)
{
    return error_set(err, ERR_SYSTEM, "cannot %s: %s", action, g_strerror(errno));
}

/* Sheds all that the caller passed on, except the standard streams. */
static int leave_caller(int ready, struct error *err)
{
    sigset_t none;

    if (setsid() < 0 || dup2(ready, READY_FD) < 0)
        return system_failure("become a daemon", err);
    closefrom(READY_FD + 1);
    umask(S_IRWXG | S_IRWXO);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGXFSZ, SIG_IGN);
    return 0;
}

static int replace_stream(int stream, const char *path, int flags)
{
    const int fd = open(path, flags, S_IRUSR | S_IWUSR);

    return fd < 0 || dup2(fd, stream) < 0 ? -1 : close(fd);
}

int daemon_announce_ready(struct error *err)
{
    if (replace_stream(STDIN_FILENO, "/dev/null", O_RDONLY) < 0 ||
        replace_stream(STDOUT_FILENO, "/dev/null", O_WRONLY) < 0 ||
        replace_stream(STDERR_FILENO, FOLDER_MESSAGES, O_WRONLY | O_CREAT | O_APPEND) < 0)
        return system_failure("open " FOLDER_MESSAGES, err);
    if (write(READY_FD, "", 1) < 0 && errno != EPIPE)
        return system_failure("report that it is ready", err);
    close(READY_FD);
    return 0;
}

static int await_daemon(pid_t pid, int ready, struct error *err)
{
    char byte;
    int status;

    if (read(ready, &byte, 1) == 1)
        return EXIT_SUCCESS;
    if (waitpid(pid, &status, 0) == pid && WIFEXITED(status))
        return WEXITSTATUS(status);
    return error_set(err, ERR_SYSTEM, "the daemon was killed while it started");
}

int daemon_start(bool *is_daemon, struct error *err)
{
    int ready[2];

    signal(SIGCHLD, SIG_DFL);

    const pid_t pid = pipe(ready) < 0 ? -1 : fork();
    *is_daemon = pid == 0;
    if (pid < 0)
        return system_failure("start a daemon", err);
    if (pid == 0)
        return leave_caller(ready[1], err);
    close(ready[1]);

    const int status = await_daemon(pid, ready[0], err);
    close(ready[0]);
    return status;
}
