/* pbsdsh - runs a program once for each slot of the job. All its nodes are this machine. */
#include "cmd/common/command.h"
#include "lib/base/units.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define EXIT_NOT_RUN 254

static const char usage[] = "Usage: pbsdsh [-c copies][-o][-s][-u][-v] program [args]...\n"
                            "       pbsdsh [-n nodenumber][-o][-s][-u][-v] program [args]...\n"
                            "       pbsdsh [-h hostname][-o][-v] program [args]...\n";
static const char help[] =
    "usage: pbsdsh [OPTION]... PROGRAM [ARGUMENT]...\n"
    "Runs the program on each slot in PBS_NODEFILE, with PBS_VNODENUM and PBS_NODENUM set.\n"
    "  -c N     only on the first N slots, going round if there are fewer\n"
    "  -n N     only on slot N, counted from 0\n"
    "  -h HOST  once, on that host\n"
    "  -u       once on each host\n"
    "  -s       one after another\n"
    "  -v       tell of each start and end\n"
    "  -o, -E   are what happens anyway: tasks share this output and environment\n";

struct slot {
    char *host;
    int node;
};

struct dsh {
    struct command command;
    int64_t copies, only; /* -1 if not given */
    const char *host;
    bool unique, serial, verbose;
    struct slot *slots;
    int slot_count;
    char **program;
};

static int64_t read_count(const struct dsh *dsh, int letter, int64_t least)
{
    int64_t number;

    if (parse_integer(optarg, least, INT32_MAX, &number, NULL) < 0)
        command_usage(&dsh->command, "pbsdsh: illegal -%c value", letter);
    return number;
}

static void read_options(struct dsh *dsh, int argc, char **argv)
{
    for (int letter; (letter = command_next_option(&dsh->command, argc, argv)) != -1;) {
        if (letter == 'c')
            dsh->copies = read_count(dsh, letter, 1);
        if (letter == 'n')
            dsh->only = read_count(dsh, letter, 0);
        if (letter == 'h')
            dsh->host = optarg;
        dsh->unique |= letter == 'u';
        dsh->serial |= letter == 's';
        dsh->verbose |= letter == 'v';
    }
    if (optind == argc || (dsh->copies >= 0) + (dsh->only >= 0) + (dsh->host != NULL) > 1)
        command_usage(&dsh->command, NULL);
    dsh->program = argv + optind;
}

/* A host's slots follow each other. */
static bool read_slots(struct dsh *dsh)
{
    const char *path = getenv("PBS_NODEFILE");
    FILE *file = path ? fopen(path, "re") : NULL;
    char host[256];

    while (file && fscanf(file, "%255s", host) == 1) {
        const struct slot *last = dsh->slot_count ? &dsh->slots[dsh->slot_count - 1] : NULL;
        const int node = last ? last->node + (strcmp(last->host, host) != 0) : 0;

        dsh->slots =
            need_memory(reallocarray(dsh->slots, (size_t)dsh->slot_count + 1, sizeof *dsh->slots));
        dsh->slots[dsh->slot_count++] = (struct slot){ need_memory(strdup(host)), node };
    }
    if (file)
        fclose(file);
    return dsh->slot_count > 0;
}

static bool is_chosen(const struct dsh *dsh, int slot)
{
    const bool first_of_host = slot == 0 || dsh->slots[slot].node != dsh->slots[slot - 1].node;

    if (dsh->host)
        return first_of_host && strcmp(dsh->slots[slot].host, dsh->host) == 0;
    return dsh->only >= 0 ? slot == dsh->only : first_of_host || !dsh->unique;
}

static void set_number(const char *name, int value)
{
    char text[16];

    snprintf(text, sizeof text, "%d", value);
    setenv(name, text, 1);
}

static pid_t start_task(const struct dsh *dsh, int task, int slot)
{
    if (dsh->verbose)
        command_say(&dsh->command, "pbsdsh: spawned task %d on %s", task, dsh->slots[slot].host);

    const pid_t pid = fork();
    if (pid != 0)
        return pid;
    set_number("PBS_VNODENUM", slot);
    set_number("PBS_NODENUM", dsh->slots[slot].node);
    set_number("PBS_TASKNUM", task + 2); /* the script is task 1 */
    close(STDIN_FILENO);
    if (open("/dev/null", O_RDONLY) == STDIN_FILENO)
        execvp(dsh->program[0], dsh->program);
    command_say(&dsh->command, "pbsdsh: cannot run %s: %s", dsh->program[0], strerror(errno));
    _exit(EXIT_NOT_RUN);
}

static void await_task(struct dsh *dsh, int task, pid_t pid)
{
    int status = W_EXITCODE(EXIT_NOT_RUN, 0);

    if (pid > 0)
        waitpid(pid, &status, 0);

    const int code = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    if (code != 0 || dsh->verbose)
        command_say(&dsh->command, "pbsdsh: task %d exit status %d", task, code);
    if (dsh->command.status == 0)
        dsh->command.status = code;
}

static void run_tasks(struct dsh *dsh)
{
    int chosen = 0;

    for (int slot = 0; slot < dsh->slot_count; slot++)
        chosen += is_chosen(dsh, slot);
    if (chosen == 0) {
        command_fail(&dsh->command, 0, "the job has no such %s", dsh->host ? "host" : "slot");
        return;
    }

    const int count = dsh->copies < 0 ? chosen : (int)dsh->copies;
    pid_t *tasks = need_memory(calloc((size_t)count, sizeof *tasks));
    for (int task = 0, slot = 0; task < count; slot = (slot + 1) % dsh->slot_count) {
        if (!is_chosen(dsh, slot))
            continue;
        tasks[task] = start_task(dsh, task, slot);
        if (dsh->serial)
            await_task(dsh, task, tasks[task]);
        task++;
    }
    for (int task = 0; task < count && !dsh->serial; task++)
        await_task(dsh, task, tasks[task]);
    free(tasks);
}

int main(int argc, char **argv)
{
    struct dsh dsh = { .command = { .name = "pbsdsh",
                                    .options = "+:c:Eh:n:osuv",
                                    .unsupported = "e",
                                    .usage = usage,
                                    .help = help },
                       .copies = -1,
                       .only = -1 };

    read_options(&dsh, argc, argv);
    if (read_slots(&dsh))
        run_tasks(&dsh);
    else
        command_fail(&dsh.command, 0, "not executing under PBS");
    for (int i = 0; i < dsh.slot_count; i++)
        free(dsh.slots[i].host);
    free(dsh.slots);
    return command_finish(&dsh.command);
}
