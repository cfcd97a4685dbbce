/* with.c - runs a command with a private system. A second process, the keeper, owns the system: it
 * clears it away when its socket to this process closes, which even SIGKILL brings about. */
#include "cmd/options/live.h"
#include "cmd/pbsgrid/verbs.h"
#include "live/private_system.h"

#include <errno.h>
#include <fcntl.h>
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
    GPtrArray *options; /* for pbs_server */
    char **command;
    char *keep; /* may be NULL */
    struct private_system system;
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

/* Nothing is printed before all is done, for nobody may be reading. */
static int clear_away(const struct private_system *system)
{
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    struct error err;

    if (private_system_stop(system, &err) < 0)
        return verb_fail(&err);
    /* Daemons that have lost their folder cannot be told, and end by themselves. */
    while (wait(NULL) > 0)
        continue;
    signal(SIGCHLD, SIG_DFL);

    const int removed = private_system_remove(system, notes, &err);
    for (guint i = 0; i < notes->len; i++)
        fprintf(stderr, "pbsgrid: %s\n", (const char *)notes->pdata[i]);
    return removed < 0 ? verb_fail(&err) : EXIT_SUCCESS;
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
    tell(socket, live_start_server((char **)plan->options->pdata, (int)plan->options->len,
                                   plan->system.folder));
    signal(SIGCHLD, SIG_IGN);
    while (hear(socket, &command))
        continue;
    if (command)
        kill(command, SIGTERM);
    return clear_away(&plan->system);
}

static bool has_terminal(void)
{
    const int terminal = open("/dev/tty", O_RDONLY | O_CLOEXEC);

    return terminal >= 0 && close(terminal) == 0;
}

static G_NORETURN void become_command(const struct plan *plan, GStrv environment, bool own_group)
{
    if (own_group)
        setpgid(0, 0);
    sigprocmask(SIG_SETMASK, &plan->original_mask, NULL);
    environ = environment;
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

    struct error err;
    g_autofree char *programs = live_program_folder(&err);
    g_auto(GStrv) environment =
        programs ? private_system_environment(&plan->system, programs, &err) : NULL;
    if (!environment)
        return verb_fail(&err);

    const pid_t pid = fork();
    if (pid < 0)
        return report("run", plan->command[0]);
    if (pid == 0)
        become_command(plan, environment, own_group);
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
    int clearing = 0;

    if (keeper < 0) {
        report("start", "the system");
        clear_away(&plan->system);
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
    waitpid(keeper, &clearing, 0);
    return status == EXIT_SUCCESS && clearing != 0 ? EXIT_FAILURE : status;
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

static void choose_server_options(struct plan *plan, char **given)
{
    for (char **word = given; word < plan->command; word++) {
        if (strcmp(*word, "--keep") == 0)
            word++;
        else if (!g_str_has_prefix(*word, "--keep="))
            g_ptr_array_add(plan->options, *word);
    }
}

/* given is the words after the verb, which the parser must not rearrange. */
static int read_plan(struct plan *plan, int argc, char **argv, char **given, struct error *err)
{
    g_autoptr(GOptionContext) context = g_option_context_new("-- COMMAND...");
    g_auto(live_options_t) options = { .makes_folder = true };
    const GOptionEntry entries[] = {
        { "keep", 0, 0, G_OPTION_ARG_FILENAME, &plan->keep,
          "keep the system's logs and undelivered files in this folder", "DIR" },
        { 0 },
    };

    g_option_context_set_summary(
        context, "Starts a private live system, runs the command, clears the system "
                 "away, and returns the command's status.\nIt makes its own folder, so "
                 "it takes no --dir.");
    g_option_context_add_main_entries(context, entries, NULL);
    if (live_options_parse(&options, context, &argc, &argv, err) < 0)
        return -1;
    if (options.dir)
        return error_set(err, ERR_USAGE, "with makes its own folder; for --dir use \"pbsgrid up\"");
    if (plan->keep && !*plan->keep)
        return error_set(err, ERR_USAGE, "--keep is empty");

    /* GLib leaves the "--" when a word after it starts with a hyphen. */
    const int command_length = argc - 1 - (argc > 1 && strcmp(argv[1], "--") == 0);
    if (command_length == 0)
        return error_set(err, ERR_USAGE, "with needs a command, as in: pbsgrid with -- qstat");
    plan->command = given + g_strv_length(given) - command_length;
    choose_server_options(plan, given);
    return 0;
}

static int follow_plan(struct plan *plan)
{
    struct error err;

    block_signals(plan);
    if (private_system_make(&plan->system, plan->keep, &err) < 0)
        return verb_fail(&err);
    return run_with_keeper(plan);
}

int verb_with(int argc, char **argv)
{
    g_auto(GStrv) given = g_strdupv(argv + 1);
    g_autoptr(GPtrArray) options = g_ptr_array_new();
    struct plan plan = { .options = options };
    struct error err;
    const int status =
        read_plan(&plan, argc, argv, given, &err) < 0 ? verb_fail(&err) : follow_plan(&plan);

    private_system_clear(&plan.system);
    g_free(plan.keep);
    return status;
}
