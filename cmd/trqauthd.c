/* trqauthd - lets Torque 6's own commands use a live system. The command returns once the daemon
 * accepts connections. */
#include "auth/auth_exchange.h"
#include "auth/auth_service.h"
#include "cmd/options/live.h"
#include "cmd/pbsgrid/verbs.h"
#include "daemon/daemon.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

/* Built into Torque's commands. */
#define DEFAULT_SOCKET "/tmp/trqauthd-unix"

static int fail(const char *action, const struct sockaddr_un *address, struct error *err)
{
    return error_set(err, ERR_SYSTEM, "cannot %s %s: %s", action, address->sun_path,
                     g_strerror(errno));
}

static int connect_to(const struct sockaddr_un *address)
{
    const int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

    if (fd < 0 || connect(fd, (const struct sockaddr *)address, sizeof *address) == 0)
        return fd;

    const int cause = errno;
    close(fd);
    errno = cause;
    return -1;
}

/* The daemon closes the connection once its socket is gone. */
static int stop_daemon(const struct sockaddr_un *address, struct error *err)
{
    g_autofree char *user = g_strdup_printf("%u", geteuid());
    char answer[256] = "";
    const int fd = connect_to(address);

    if (fd < 0)
        return fail("find a trqauthd at", address, err);
    if (dprintf(fd, "%d|%zu|%s|%d|", AUTH_STOP, strlen(user), user, getpid()) > 0)
        recv(fd, answer, sizeof answer - 1, MSG_WAITALL);
    close(fd);

    g_auto(GStrv) fields = g_strsplit(answer, "|", 0);
    if (g_str_has_prefix(answer, "0|"))
        return 0;
    return error_set(err, ERR_STATE, "%s",
                     g_strv_length(fields) > 2 ? fields[2] : "trqauthd did not answer");
}

/* Only the socket of a daemon that was killed is taken away. */
static int clear_path(const struct sockaddr_un *address, struct error *err)
{
    struct stat status;
    const int other = connect_to(address);

    if (other >= 0) {
        close(other);
        return error_set(err, ERR_STATE, "a trqauthd already answers at %s; -d stops it",
                         address->sun_path);
    }
    if (errno == ECONNREFUSED && lstat(address->sun_path, &status) == 0 &&
        S_ISSOCK(status.st_mode) && unlink(address->sun_path) < 0)
        return fail("replace", address, err);
    return 0;
}

/* Any user may ask; it is each server that decides whom it admits. */
static int listen_at(const struct sockaddr_un *address, struct error *err)
{
    const int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    umask(S_IXUSR | S_IXGRP | S_IXOTH);
    if (fd >= 0 && bind(fd, (const struct sockaddr *)address, sizeof *address) == 0 &&
        listen(fd, SOMAXCONN) == 0)
        return fd;
    fail("listen at", address, err);
    if (fd >= 0)
        close(fd);
    return -1;
}

static int start_daemon(const struct sockaddr_un *address, struct location *active, bool foreground,
                        struct error *err)
{
    g_autofree char *path = g_canonicalize_filename(address->sun_path, NULL);
    g_autofree char *folder = g_canonicalize_filename(active->folder, NULL);
    sigset_t all;

    if (clear_path(address, err) < 0)
        return -1;
    /* Until the service handles them, a signal would leave the socket behind. */
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    g_strlcpy(active->folder, folder, sizeof active->folder);
    closefrom(STDERR_FILENO + 1);

    const int fd = listen_at(address, err);
    if (fd < 0)
        return -1;
    if (!foreground && daemon(0, 0) < 0) {
        fail("become a daemon at", address, err);
        close(fd);
        return -1;
    }
    return auth_service_run(fd, path, active, err);
}

static int run(int argc, char **argv, struct error *err)
{
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_autofree char *path = NULL;
    gboolean foreground = false, stop = false, no_log = false;
    const GOptionEntry entries[] = {
        { "foreground", 'F', 0, G_OPTION_ARG_NONE, &foreground, "do not fork", NULL },
        { "debug", 'D', 0, G_OPTION_ARG_NONE, &foreground, "the same as -F", NULL },
        { "stop", 'd', 0, G_OPTION_ARG_NONE, &stop, "stop the running trqauthd", NULL },
        { "no-log", 'n', 0, G_OPTION_ARG_NONE, &no_log, "ignored: it never keeps a log", NULL },
        { "socket", 0, 0, G_OPTION_ARG_FILENAME, &path,
          "where it listens (default: " DEFAULT_SOCKET ")", "PATH" },
        { 0 },
    };
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    struct location active;

    g_set_prgname("trqauthd");
    g_option_context_set_summary(
        context, "Lets Torque 6's own commands use a live system that is up with --port.");
    if (live_parse_verb(context, entries, &argc, &argv, &active, err) < 0 ||
        live_no_operands(argc, argv, err) < 0)
        return -1;

    const size_t length =
        g_strlcpy(address.sun_path, path ? path : DEFAULT_SOCKET, sizeof address.sun_path);
    if (length == 0 || length >= sizeof address.sun_path)
        return error_set(err, ERR_USAGE, "--socket takes a path of 1 to %zu bytes",
                         sizeof address.sun_path - 1);
    return stop ? stop_daemon(&address, err) : start_daemon(&address, &active, foreground, err);
}

int main(int argc, char **argv)
{
    struct error err;

    daemon_prepare();
    if (run(argc, argv, &err) == 0)
        return EXIT_SUCCESS;
    fprintf(stderr, "trqauthd: %s\n", err.message);
    return err.code == ERR_USAGE ? EXIT_USAGE : EXIT_FAILURE;
}
