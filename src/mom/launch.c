#include "mom/launch.h"

#include "lib/base/units.h"
#include "lib/wire/parts.h"
#include "live/login_path.h"
#include "mom/environment.h"
#include "mom/files.h"
#include "mom/interpreter.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define BASIC_PATH "/usr/local/bin:/usr/bin:/bin"

struct launch {
    const char *program;
    const char *const *words;
    GStrv environment;
    bool takes_terminal;
    int failure_status;
    const char *folder; /* NULL for the job's */
    bool searches_path;
};

static G_NORETURN void give_up(const struct launch *launch, const char *action, const char *object)
{
    dprintf(STDERR_FILENO, "PBS: cannot %s %s: %s\n", action, object, g_strerror(errno));
    _exit(launch->failure_status);
}

static void limit_files(rlim_t wanted)
{
    struct rlimit files;

    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){ MIN(wanted, files.rlim_max), files.rlim_max });
}

static void lower_limit(unsigned resource, int64_t wanted)
{
    struct rlimit limit;

    if (wanted > 0 && getrlimit(resource, &limit) == 0 && (rlim_t)wanted < limit.rlim_cur)
        setrlimit(resource, &(struct rlimit){ (rlim_t)wanted, (rlim_t)wanted });
}

/* -l pcput, file and nice. */
static void limit_process(const mom_job *job)
{
    lower_limit(RLIMIT_CPU, scale_up(job->process_cput, 1, SECOND));
    lower_limit(RLIMIT_FSIZE, job->file_size);
    if (job->nice > 0)
        setpriority(PRIO_PROCESS, 0, job->nice);
}

static G_NORETURN void become(const struct run *run, const struct launch *launch)
{
    const char *usual = run->job_folder ? run->job_folder : environment_start_folder(run);
    const char *folder = launch->folder ? launch->folder : usual;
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
    umask(run->job->umask < 0 ? run->job->usual_umask : (mode_t)run->job->umask);
    limit_files(run->job->file_limit);
    if (launch->failure_status == EXIT_NO_SHELL) /* so it is no hook */
        limit_process(run->job);
    if (chdir(folder) < 0)
        give_up(launch, "enter", folder);
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    environ = launch->environment;
    (launch->searches_path ? execvp : execv)(launch->program, (char *const *)launch->words);
    if (launch->searches_path || launch->failure_status != EXIT_NO_SHELL)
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

/* A script that goes to PBS_O_WORKDIR stays with its staged files, if it started there or this
 * machine has no such folder. */
static GStrv enter_job_folder(const struct run *run, GStrv environment)
{
    const char *start = environment_start_folder(run);

    if (!run->job_folder || run->job->sandboxed)
        return environment;
    if (is_same_file(run->job->work_folder, start) ||
        (run->setting->joined && !file_exists(run->job->work_folder)))
        environment = g_environ_setenv(environment, "PBS_O_WORKDIR", run->job_folder, true);
    return g_environ_setenv(environment, PART_STANDS_FOR, start, true);
}

static void complete(const struct run *run, GStrv *environment)
{
    g_autofree char *path = search_path(run, g_environ_getenv(*environment, "PATH"));

    *environment = g_environ_setenv(*environment, "PATH", path, true);
    *environment = enter_job_folder(run, login_path_apply(*environment, run->folder));
}

/* What reads a script without "#!". Csh and zsh leave that to sh, unless -S has asked for them. */
static const char *plain_reader(const struct run *run, const char *shell)
{
    return *run->job->shell ||
                   (shell_kind_of(shell) == SHELL_BOURNE && !g_str_has_suffix(shell, "zsh"))
               ? shell
               : "/bin/sh";
}

/* They are split as a shell would, and nothing is expanded. */
static void add_arguments(const struct run *run, GStrvBuilder *words)
{
    const char *arguments = run->job->arguments;
    g_auto(GStrv) split = NULL;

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
static char *login_command(const struct run *run, const char *shell, const char *script,
                           const char *given_path)
{
    const bool c_syntax = shell_kind_of(shell) == SHELL_C;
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
        interpreter_add_words(builder, script, plain_reader(run, shell), run->setting->programs);
        add_arguments(run, builder);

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
    g_autofree char *script = g_build_filename(run->folder, RUN_SCRIPT, NULL);

    if (shell_kind_of(shell) != SHELL_NONE) {
        g_autofree char *login_name = g_strconcat("-", name, NULL);
        g_autofree char *command = login_command(run, shell, script, given_path);

        g_strv_builder_add(words, run->job->skips_profile ? name : login_name);
        /* These two read a file of the user's even when they are no login shell. */
        if (run->job->skips_profile &&
            (shell_kind_of(shell) == SHELL_C || g_str_has_suffix(shell, "zsh")))
            g_strv_builder_add(words, "-f");
        g_strv_builder_add(words, "-c");
        g_strv_builder_add(words, command);
    } else {
        g_strv_builder_add(words, shell);
        if (!*run->job->terminal) {
            g_strv_builder_add(words, script);
            add_arguments(run, words);
        }
    }
    return g_strv_builder_end(words);
}

pid_t launch_part(const struct run *run, u_int rank)
{
    const char *shell = environment_shell(run);
    g_auto(GStrv) environment = environment_for(run, rank);
    g_auto(GStrv) words = shell_words(run, shell, g_environ_getenv(environment, "PATH"));

    complete(run, &environment);
    return start(run,
                 &(struct launch){ shell, (const char *const *)words, environment,
                                   *run->job->terminal != '\0', .failure_status = EXIT_NO_SHELL });
}

pid_t launch_hook(const struct run *run, const char *const *words, int failure_status)
{
    g_auto(GStrv) environment = g_strdupv(run->environment);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

    interpreter_add_words(builder, words[0], "/bin/sh", run->setting->programs);
    while (*++words)
        g_strv_builder_add(builder, *words);

    g_auto(GStrv) all = g_strv_builder_end(builder);
    complete(run, &environment);
    return start(run, &(struct launch){ all[0], (const char *const *)all, environment, false,
                                        .failure_status = failure_status });
}

GStrv launch_find_commands(const struct run *run, GStrv environment)
{
    g_autofree char *path = search_path(run, g_environ_getenv(environment, "PATH"));

    return g_environ_setenv(environment, "PATH", path, true);
}

GStrv launch_environment(const struct run *run, u_int rank)
{
    GStrv environment = environment_for(run, rank);

    complete(run, &environment);
    return environment;
}

void launch_become_task(const struct run *run, GStrv words, GStrv environment, const char *folder)
{
    become(run, &(struct launch){ .program = words[0],
                                  .words = (const char *const *)words,
                                  .environment = environment,
                                  .failure_status = EXIT_NO_SHELL,
                                  .folder = folder,
                                  .searches_path = true });
}
