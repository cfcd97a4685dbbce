/* with.c - runs a command with a private system. A second process, the keeper, owns the system: it
 * clears it away when its socket to this process closes, which even SIGKILL brings about. */
#include "cmd/options/live.h"
#include "cmd/pbsgrid/verbs.h"
#include "live/folder.h"
#include "live/mom_stop.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127
#define EXIT_SIGNALLED 128

struct plan {
    char **options; /* for pbs_server */
    int option_count;
    char **command;
    const char *folder;
    sigset_t awaited, original_mask;
};

static int report(const char *action, const char *object)
{
    fprintf(stderr, "pbsgrid: cannot %s %s: %s\n", action, object, g_strerror(errno));
    return EXIT_FAILURE;
}

/* The two processes exchange nothing but numbers. */
static void tell(int socket, int number)
{
    send(socket, &number, sizeof number, MSG_NOSIGNAL);
}

static bool hear(int socket, int *number)
{
    return recv(socket, number, sizeof *number, MSG_WAITALL) == sizeof *number;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status;
    (void)type;
    (void)place;
    return remove(path);
}

static int clear_away(const char *folder)
{
    struct error err;

    if (folder_stop_server(folder, &err) < 0)
        return verb_fail(&err);
    moms_stop(folder);
    if (nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS) < 0 && errno != ENOENT)
        return report("remove", folder);
    return EXIT_SUCCESS;
}

/* Tells the server's start-up status. It is then told whom to signal, and 0 once the command has
 * ended. */
static int keep(const struct plan *plan, int socket)
{
    int command = 0;

    setsid();
    /* The server becomes this process's child, for a container may have nobody else to reap it. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_NAME, "pbs_keeper");
    tell(socket, live_start_server(plan->options, plan->option_count, plan->folder));
    signal(SIGCHLD, SIG_IGN);
    while (hear(socket, &command))
        continue;
    if (command)
        kill(command, SIGTERM);

    const int status = clear_away(plan->folder);
    if (status == EXIT_SUCCESS)
        wait(NULL);
    return status;
}

static int set_environment(const char *folder)
{
    struct error err;
    g_autofree char *programs = live_program_folder(&err);
    const char *inherited = getenv("PATH");

    if (!programs)
        return verb_fail(&err);

    g_autofree char *path =
        g_strconcat(programs, ":", inherited ? inherited : "/usr/bin:/bin", NULL);
    const uint16_t port = folder_live_access(folder).port;
    g_autofree char *address = g_strdup_printf(LOOPBACK_NAME ":%u", port);
    if (setenv("PATH", path, 1) < 0 || setenv("PBSGRID_DIR", folder, 1) < 0 ||
        (port && setenv("PBS_DEFAULT", address, 1) < 0))
        return report("set", "the environment");
    return EXIT_SUCCESS;
}

static bool has_terminal(void)
{
    const int terminal = open("/dev/tty", O_RDONLY | O_CLOEXEC);

    return terminal >= 0 && close(terminal) == 0;
}

static G_NORETURN void become_command(const struct plan *plan, bool own_group)
{
    if (own_group)
        setpgid(0, 0);
    sigprocmask(SIG_SETMASK, &plan->original_mask, NULL);
    execvp(plan->command[0], plan->command);

    const int status = errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
    report("run", plan->command[0]);
    _exit(status);
}

static int await_command(const struct plan *plan, pid_t pid, pid_t target)
{
    int status = 0;
    siginfo_t received;

    while (waitpid(pid, &status, WNOHANG) == 0) {
        /* What a terminal sends has reached the command too. */
        if (sigwaitinfo(&plan->awaited, &received) > 0 && received.si_signo != SIGCHLD &&
            (received.si_code != SI_KERNEL || received.si_signo == SIGHUP))
            kill(target, received.si_signo);
    }
    return WIFSIGNALED(status) ? EXIT_SIGNALLED + WTERMSIG(status) : WEXITSTATUS(status);
}

/* In a group of its own, a signal reaches the command's children too; but it would lose a
 * terminal. */
static int run_command(const struct plan *plan, int socket)
{
    const bool own_group = !has_terminal();
    const int early = sigtimedwait(&plan->awaited, NULL, &(struct timespec){ 0 });

    if (early > 0 && early != SIGCHLD)
        return EXIT_SIGNALLED + early;
    if (set_environment(plan->folder) != EXIT_SUCCESS)
        return EXIT_FAILURE;

    const pid_t pid = fork();
    if (pid < 0)
        return report("run", plan->command[0]);
    if (pid == 0)
        become_command(plan, own_group);
    if (own_group)
        setpgid(pid, pid);

    const pid_t target = own_group ? -pid : pid;
    tell(socket, target);

    const int status = await_command(plan, pid, target);
    tell(socket, 0);
    return status;
}

static int run_with_keeper(const struct plan *plan)
{
    int ends[2];
    const pid_t keeper = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0 ? -1 : fork();
    int status = EXIT_FAILURE;

    if (keeper < 0) {
        report("start", "the system");
        clear_away(plan->folder);
        return EXIT_FAILURE;
    }
    if (keeper == 0) {
        close(ends[0]);
        _exit(keep(plan, ends[1]));
    }
    close(ends[1]);
    if (hear(ends[0], &status) && status == EXIT_SUCCESS)
        status = run_command(plan, ends[0]);
    close(ends[0]);
    waitpid(keeper, NULL, 0);
    return status;
}

static void block_signals(struct plan *plan)
{
    static const int signals[] = { SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM };

    signal(SIGCHLD, SIG_DFL);
    sigemptyset(&plan->awaited);
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
        sigaddset(&plan->awaited, signals[i]);
    sigprocmask(SIG_BLOCK, &plan->awaited, &plan->original_mask);
}

/* given is the words after the verb, which the parser must not rearrange. */
static int read_plan(struct plan *plan, int argc, char **argv, char **given, struct error *err)
{
    g_autoptr(GOptionContext) context = g_option_context_new("-- COMMAND...");
    g_auto(live_options_t) options = { 0 };

    g_option_context_set_summary(context, "Starts a private live system, runs the command, clears "
                                          "the system away, and returns the command's status.");
    if (live_options_parse(&options, context, &argc, &argv, err) < 0)
        return -1;
    if (options.dir)
        return error_set(err, ERR_USAGE, "with makes its own folder; for --dir use \"pbsgrid up\"");

    /* GLib leaves the "--" when a word after it starts with a hyphen. */
    const int command_length = argc - 1 - (argc > 1 && strcmp(argv[1], "--") == 0);
    if (command_length == 0)
        return error_set(err, ERR_USAGE, "with needs a command, as in: pbsgrid with -- qstat");
    plan->options = given;
    plan->option_count = (int)g_strv_length(given) - command_length;
    plan->command = given + plan->option_count;
    return 0;
}

int verb_with(int argc, char **argv)
{
    g_auto(GStrv) given = g_strdupv(argv + 1);
    g_autofree char *pattern = g_build_filename(g_get_tmp_dir(), "pbsgrid-XXXXXX", NULL);
    g_autofree char *folder = g_canonicalize_filename(pattern, NULL);
    struct plan plan = { 0 };
    struct error err;

    if (read_plan(&plan, argc, argv, given, &err) < 0)
        return verb_fail(&err);
    block_signals(&plan);
    plan.folder = g_mkdtemp(folder);
    return plan.folder ? run_with_keeper(&plan) : report("make a folder in", g_get_tmp_dir());
}
