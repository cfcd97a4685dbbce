/* pbs_tmrsh - stands in for ssh within a job, by starting the command as a task. */
#include "cmd/common/task_runs.h"

#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define USAGE "usage: pbs_tmrsh [-n] [-x] HOST COMMAND...\n"

static const char help[] =
    USAGE "Runs a shell command on one of the job's hosts, for programs that would call ssh.\n"
          "  -n, -x  are what happens anyway: the command has no input and no display of its own\n";

/* Callers write their command for the account's shell, which may be no shell at all. */
static char *choose_shell(void)
{
    const struct passwd *account = getpwuid(geteuid());

    return account && strstr(account->pw_shell, "csh") ? account->pw_shell : "/bin/sh";
}

static char *join(char *const *words)
{
    char *line = format_text("%s", *words);

    while (*++words) {
        char *longer = format_text("%s %s", line, *words);

        free(line);
        line = longer;
    }
    return line;
}

int main(int argc, char **argv)
{
    struct command command = {
        .name = "pbs_tmrsh", .options = "+:nx", .usage = USAGE, .help = help
    };

    while (command_next_option(&command, argc, argv) != -1)
        continue;
    if (argc - optind < 2)
        command_usage(&command, NULL);

    struct node_file job = node_file_of_job(&command);
    const int slot = node_file_find(&job, argv[optind]);
    char *program[] = { choose_shell(), "-c", join(argv + optind + 1), NULL };

    if (slot >= 0)
        task_run(&command,
                 &(struct task_run){ .job = &job, .slots = &slot, .count = 1, .program = program });
    else if (job.count > 0)
        command_fail(&command, 0, "the job has no host %s", argv[optind]);
    free(program[2]);
    node_file_clear(&job);
    return command_finish(&command);
}
