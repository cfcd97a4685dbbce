#include "mom/launch.h"

#include "lib/script/job_values.h"
#include "mom/environment.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#define EXIT_NO_SHELL 254
#define EXIT_ABORT_JOB 1 /* from a prologue */
#define USUAL_UMASK 022
#define BASIC_PATH "/usr/local/bin:/usr/bin:/bin"

static const char bourne_shells[] = "sh ash dash bash ksh ksh93 mksh zsh";
static const char c_shells[] = "csh tcsh";

struct launch {
    const char *program;
    const char *const *words;
    GStrv environment;
    bool takes_terminal;
    int failure_status;
};

static G_NORETURN void give_up(const struct launch *launch, const char *action, const char *object)
{
    dprintf(STDERR_FILENO, "PBS: cannot %s %s: %s\n", action, object, g_strerror(errno));
    _exit(launch->failure_status);
}

static G_NORETURN void become(const struct run *run, const struct launch *launch)
{
    const char *asked = g_environ_getenv(launch->environment, "PBS_O_INITDIR");
    const char *folder = asked ? asked : run->setting->home;
    sigset_t none;

    setsid();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (dup2(run->input, STDIN_FILENO) < 0 ||
        dup2(run->streams[STREAM_OUTPUT], STDOUT_FILENO) < 0 ||
        dup2(run->streams[STREAM_ERROR], STDERR_FILENO) < 0)
        give_up(launch, "set up", "the streams");
    closefrom(STDERR_FILENO + 1);
    if (launch->takes_terminal && ioctl(STDIN_FILENO, TIOCSCTTY, 0) < 0)
        give_up(launch, "take", "the terminal");
    umask(run->job->umask < 0 ? USUAL_UMASK : (mode_t)run->job->umask);
    if (chdir(folder) < 0)
        give_up(launch, "enter", folder);
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    execve(launch->program, (char *const *)launch->words, launch->environment);
    if (launch->failure_status != EXIT_NO_SHELL)
        give_up(launch, "run", launch->program);
    dprintf(STDERR_FILENO, "PBS: exec of shell '%s' failed\n", launch->program);
    _exit(EXIT_NO_SHELL);
}

static pid_t start(const struct run *run, const struct launch *launch)
{
    const pid_t pid = fork();

    if (pid == 0)
        become(run, launch);
    return pid;
}

/* A PATH that the job was given keeps its order. */
static char *search_path(const struct run *run, const char *given)
{
    const char *programs = run->setting->programs;
    g_auto(GStrv) folders = given ? g_strsplit(given, ":", -1) : NULL;

    if (given && g_strv_contains((const char *const *)folders, programs))
        return g_strdup(given);
    return g_strconcat(programs, ":", given ? given : BASIC_PATH, NULL);
}

static void set_path(const struct run *run, GStrv *environment)
{
    g_autofree char *path = search_path(run, g_environ_getenv(*environment, "PATH"));

    *environment = g_environ_setenv(*environment, "PATH", path, true);
}

/* The script, then its arguments. They are split as a shell would, and nothing is expanded. */
static void add_script(const struct run *run, GStrvBuilder *words)
{
    const char *arguments = run->job->arguments;
    g_autofree char *script = g_build_filename(run->folder, RUN_SCRIPT, NULL);
    g_auto(GStrv) split = NULL;

    g_strv_builder_add(words, script);
    if (!g_shell_parse_argv(arguments, NULL, &split, NULL))
        split = g_strsplit(arguments, " ", -1);
    for (char **word = split; *word; word++)
        g_strv_builder_add(words, *word);
}

static void append_quoted(GString *line, const char *before, const char *word)
{
    g_autofree char *quoted = g_shell_quote(word);

    g_string_append(g_string_append(line, before), quoted);
}

/* What the login shell runs once its profile has had its way with PATH. It gives way to the script,
 * so that a signal which the script handles does not end the job. */
static char *login_command(const struct run *run, const char *shell, bool c_syntax,
                           const char *given_path)
{
    GString *line = g_string_new(NULL);
    g_autofree char *path = given_path ? search_path(run, given_path) : NULL;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

    append_quoted(line,
                  c_syntax ? "setenv PATH " : "export PATH=", path ? path : run->setting->programs);
    g_string_append(line, path ? "; " : ":\"${PATH}\"; ");
    if (*run->job->command) {
        g_string_append(line, run->job->command);
    } else if (*run->job->terminal) {
        append_quoted(line, "exec ", shell);
    } else {
        add_script(run, builder);

        g_auto(GStrv) words = g_strv_builder_end(builder);
        for (char **word = words; *word; word++)
            append_quoted(line, word == words ? "exec " : " ", *word);
    }
    return g_string_free(line, false);
}

static GStrv shell_words(const struct run *run, const char *shell, const char *given_path)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_autofree char *name = g_path_get_basename(shell);
    const bool c_syntax = word_listed(c_shells, name);

    if (c_syntax || word_listed(bourne_shells, name)) {
        g_autofree char *login_name = g_strconcat("-", name, NULL);
        g_autofree char *command = login_command(run, shell, c_syntax, given_path);

        g_strv_builder_add(words, login_name);
        g_strv_builder_add(words, "-c");
        g_strv_builder_add(words, command);
    } else {
        g_strv_builder_add(words, shell);
        if (!*run->job->terminal)
            add_script(run, words);
    }
    return g_strv_builder_end(words);
}

/* An account's shell may be one that refuses, or that cannot run PBS scripts. */
static const char *choose_shell(const struct run *run)
{
    g_autofree char *name = g_path_get_basename(run->setting->shell);

    if (*run->job->shell)
        return run->job->shell;
    return word_listed(bourne_shells, name) || word_listed(c_shells, name) ? run->setting->shell
                                                                           : "/bin/sh";
}

pid_t launch_part(const struct run *run, u_int rank)
{
    const char *shell = choose_shell(run);
    g_auto(GStrv) environment = environment_for(run, rank);
    g_auto(GStrv) words = shell_words(run, shell, g_environ_getenv(environment, "PATH"));

    set_path(run, &environment);
    return start(run, &(struct launch){ shell, (const char *const *)words, environment,
                                        *run->job->terminal != '\0', EXIT_NO_SHELL });
}

pid_t launch_hook(const struct run *run, const char *const *words)
{
    g_auto(GStrv) environment = g_strdupv(run->environment);

    set_path(run, &environment);
    return start(run, &(struct launch){ words[0], words, environment, false, EXIT_ABORT_JOB });
}
